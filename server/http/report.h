/* The text of /metrics. */
#pragma once

#include "server/http/service.h"

MUST_USE bool report_metrics(struct service *service, const struct registry *registry, struct arena *arena,
                             struct span *text, struct error *err);
