/* The table of routes. */
#pragma once

#include "server/http/call.h"

/* From the method and path. Checks the API key too. A failure is in the call's refusal. */
MUST_USE bool route_find(struct call *call);

/* Gives a call that has been read its outcome, or hands it to the pool. */
void route_run(struct call *call);
