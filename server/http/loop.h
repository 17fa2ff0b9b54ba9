/* An event loop: one thread, which drives a libmicrohttpd daemon that has no listener of its own. */
#pragma once

#include "server/http/service.h"
#include "server/metrics.h"

#include <microhttpd.h>
#include <sys/queue.h>

/* Large requests wait apart from medium ones, so that they never hold those up. */
enum lane_name { LANE_MEDIUM, LANE_LARGE, LANE_COUNT };

struct lane {
    TAILQ_HEAD(, call) waiting;
    size_t length, running;
    size_t expected; /* Calls whose bodies are still arriving. */
    bool is_overloaded;
};

/* Other threads may read `sockets` and `tally`, and use the inbox. The rest is the loop's own. */
struct loop {
    struct service *service;
    atomic_size_t sockets;
    struct tally tally;
    int inbox[2]; /* A pipe of sockets and messages. */

    uv_thread_t thread;
    uv_loop_t uv;
    uv_poll_t inbox_poll, daemon_poll;
    uv_idle_t more_to_do;
    uv_timer_t sweep;
    struct MHD_Daemon *daemon;
    uint64_t round_started; /* When the daemon last began to go through its ready connections. */
    size_t closes;

    TAILQ_HEAD(, connection) connections; /* The longest stalled comes first. */
    struct lane lanes[LANE_COUNT];
    struct memory small_requests;
    struct word_caches caches;
};

enum loop_message { LOOP_MAKE_ROOM = -1, LOOP_SWEEP = -2, LOOP_STOP = -3 };

MUST_USE bool loop_start(struct loop *loop, struct service *service, struct error *err);

/* Waits for the thread. No request may be in flight. */
void loop_stop(struct loop *loop);

/* For any thread. */
void loop_give(struct loop *loop, int fd);
void loop_tell(struct loop *loop, enum loop_message message);

/* For the loop's thread: has the daemon run soon, as it must after a connection is resumed. */
void loop_nudge(struct loop *loop);
void loop_note_close(struct loop *loop);

/* Closes a libuv loop that has stopped running, with all its handles. */
void close_uv_loop(uv_loop_t *uv);
