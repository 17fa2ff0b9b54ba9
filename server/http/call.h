/* One request, from its first line to its reply's last byte. */
#pragma once

#include "server/http/connection.h"
#include "server/http/headers.h"

/* A call's way through the pool. */
struct job {
    struct exchange *exchange;
    struct task *tasks; /* One for each worker. */
    size_t task_count;  /* In this phase. */
    size_t next_task, running;
    atomic_size_t unfinished;
    size_t coming; /* The tasks of the next phase, once none is unfinished. */
    enum lane_name lane;
    struct lane *expected_by; /* While its body arrives. */
    TAILQ_ENTRY(call) link;
    uint64_t queued_at;
    bool abandoned;
};

struct call {
    struct service *service;
    struct connection *connection;
    struct memory memory;
    struct arena arena;
    uint64_t started_at, waited;

    const char *method, *path; /* NULL until the headers are in. */
    struct headers headers;
    const struct route *route;
    struct span name;    /* The path's segment that names a pipeline, still escaped. */
    const char *allowed; /* The methods that the path takes, after a 405. */

    size_t declared, received;
    byte_vector body;

    const struct registry *registry;
    const struct registry_entry *entry;
    struct job job;

    /* The outcome is the refusal if it has a code, and otherwise the reply. */
    const struct reply *reply;
    size_t next_piece, piece_offset; /* How far the reply has been sent. */
    unsigned status;                 /* 0 until it is answered. */
    struct error refusal;
};

/* libmicrohttpd's callbacks: for the first line; for the headers, each part of the body and its end; and at the end. */
void *call_begin(void *unused, const char *uri, struct MHD_Connection *mhd);
enum MHD_Result call_continue(void *unused, struct MHD_Connection *mhd, const char *path, const char *method,
                              const char *version, const char *bytes, size_t *size, void **context);
void call_end(void *unused, struct MHD_Connection *mhd, void **context, enum MHD_RequestTerminationCode reason);

/* Answers a request that has not arrived in time. */
void call_time_out(struct call *call);

static inline bool call_has_outcome(const struct call *call) {
    return call->reply || call->refusal.code;
}

static inline bool call_is_large(const struct call *call) {
    return call->memory.parent == &call->service->budget.large;
}

/* Moves the call out of the share for small requests, if there is room for it with `more` bytes. */
MUST_USE bool call_grow_large(struct call *call, size_t more);
