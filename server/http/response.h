/* Sends a call's outcome. */
#pragma once

#include "server/http/call.h"

/* For the access handler, on its first or last call. */
enum MHD_Result respond(struct call *call);

/* Sends the refusal at a moment when libmicrohttpd will not, in the midst of a request, and leaves the connection
 * lingering. */
void respond_early(struct call *call);
