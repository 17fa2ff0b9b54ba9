/* Drives a call's exchange. Light phases run on the loop, where a hand-off would cost more than the work. At the first
 * heavy one the connection is suspended, and the call waits its turn for libuv's pool.
 *
 * A running call keeps at most one task queued for each worker, so calls take turns by the task. All the bookkeeping
 * happens on the call's loop, so none of it needs a lock. */
#pragma once

#include "server/http/call.h"

/* Sizes libuv's pool, so it comes before any thread starts. */
MUST_USE bool work_prepare(struct service *service, struct arena *arena, struct error *err);
void work_release(struct service *service);

/* Sheds a call before its large body is read, unless the queue would now take it. A failure is in its refusal. */
MUST_USE bool work_expect(struct call *call, size_t body_size);
void work_stop_expecting(struct call *call);

/* Gives the call an outcome, or suspends its connection until it has one. */
void work_start(struct call *call, enum protocol protocol);

/* Sheds the calls that have waited too long, and starts those whose turn has come. */
void work_advance_queues(struct loop *loop);
