/* What the threads of a running server share.
 *
 * The main thread accepts sockets (listener.h) and deals them to event loops (loop.h). A loop keeps its connections
 * within their deadlines (connection.h), reads each request (call.h), finds its route (routes.h), does the work or
 * hands it to the pool (work.h), and answers (response.h). */
#pragma once

#include "server/budget.h"
#include "server/reload.h"
#include "server/settings.h"

#include <uv.h>

enum service_phase {
    PHASE_SERVING,
    PHASE_DRAINING, /* Readiness fails and replies close their connections, but accepting goes on. */
    PHASE_CLOSING,  /* The listeners are closed, and so is each connection that falls idle. */
};

/* Word caches for the pool. A task takes the first free set, so no more are filled than tasks ever ran at once. */
struct cache_slot {
    atomic_bool taken;
    struct word_caches caches;
};

struct service {
    struct settings settings;
    struct budget budget;
    struct reloader *reloader;
    struct loop *loops; /* One for each worker. */
    struct cache_slot *cache_slots;
    _Atomic enum service_phase phase;

    atomic_size_t sockets;       /* Accepted, and not yet closed. */
    atomic_size_t seats;         /* Those of them that count toward --max-connections. The rest are refused. */
    atomic_bool seat_wanted;     /* The first loop with a stalled connection takes this and closes it. */
    atomic_bool watching_closes; /* Whether the main thread wants `socket_closed`. */
    uv_async_t socket_closed;

    atomic_size_t queued;
    atomic_size_t evictions;
};
