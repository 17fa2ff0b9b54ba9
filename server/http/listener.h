/* The listening sockets. The main thread accepts from them, and deals each socket to the least-loaded loop. */
#pragma once

#include "server/address.h"
#include "server/http/service.h"

struct listener {
    struct address address; /* With the real port. */
    int fd;
    uv_poll_t poll;
};

struct listeners {
    struct service *service;
    struct listener *each;
    size_t count;
    bool started;
    uv_timer_t retry;
    uint64_t full_since, full_at; /* The first and the latest time that a newcomer found no seat. */
};

/* Binding comes before the models load, so that a taken port is reported at once. Close even if this fails. */
MUST_USE bool listeners_bind(struct listeners *listeners, struct service *service, struct arena *arena,
                             struct error *err);
MUST_USE bool listeners_start(struct listeners *listeners, uv_loop_t *main_loop, struct error *err);

/* Call when a socket has closed. */
void listeners_resume(struct listeners *listeners);

/* Deals what the system has already accepted, then stops listening. Calling it again does nothing. */
void listeners_close(struct listeners *listeners);
