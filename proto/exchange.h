/* One request's way from its bytes to its reply's bytes, in phases: read, run ranges of rows, measure, print.
 * It knows no sockets or threads. Whoever drives it writes
 *
 *     for (size_t tasks; (tasks = exchange_advance(exchange)) > 0;)
 *         for (size_t i = 0; i < tasks; i++)
 *             exchange_work(exchange, i, caches);
 *
 * and may spread the inner loop over threads, in any order: the reply is the same, and an error names the lowest row.
 */
#pragma once

#include "lib/tokenizer/tokenizer.h"

struct pipeline;
struct exchange;

enum protocol {
    PROTOCOL_JSON,         /* POST /v1/pipelines/NAME */
    PROTOCOL_DECODE,       /* POST /v1/pipelines/NAME/decode */
    PROTOCOL_EXPLAIN,      /* POST /v1/pipelines/NAME/explain */
    PROTOCOL_EXPLAIN_TEXT, /* The same as aligned text, for Accept: text/plain. */
    PROTOCOL_OIP,          /* POST /v2/models/NAME/infer */
    PROTOCOL_LINES,        /* Each line is a row's text. The reply is JSON Lines: an object of outputs a row. */
    PROTOCOL_JSON_LINES,   /* Each line is an object of a row's inputs, or the first input's value. The same reply. */
};

/* 0 means no limit. */
struct exchange_limits {
    size_t rows;
    size_t depth;  /* Of JSON. */
    size_t body;   /* Bytes after inflating. */
    size_t output; /* Bytes of the reply. */
};

/* All that it points to outlives the exchange. */
struct request {
    const struct pipeline *pipeline;
    const struct cpu *cpu;
    enum protocol protocol;
    struct exchange_limits limits;
    char *body; /* In an arena, and overwritten by reading. May be NULL if empty. */
    size_t body_size;
    const char *content_encoding; /* The header, or NULL. */
    const char *json_size;        /* The Inference-Header-Content-Length header, or NULL. */

    /* For lines. `options` is a JSON request without inputs, such as {"parameters": {...}, "outputs": [...]}, or empty.
     * Rows are not padded to each other. Errors name lines, counted from `lines_before` + 1. */
    struct span options;
    size_t lines_before;
};

struct reply_header {
    const char *name, *value;
};

struct reply_counts {
    size_t rows, tokens, unknown_tokens, truncated_rows;
    size_t padding; /* Places that pad the tokens. */
};

enum { MAX_REPLY_HEADERS = 3 };

struct reply {
    unsigned status;
    const char *content_type;
    struct reply_header headers[MAX_REPLY_HEADERS];
    size_t header_count;
    const struct span *pieces; /* The body, in order. A small one is one piece. */
    size_t piece_count, size;
    struct reply_counts counts;
    const struct error *error; /* What the body reports, or NULL. Its message may quote the request. */
};

/* Cheap: reads nothing yet. The exchange and its reply live in `arena`, which is the exchange's alone until the last
 * phase is over. Releasing the arena frees all, and may happen whenever no task runs. */
MUST_USE struct exchange *exchange_open(const struct request *request, struct arena *arena, struct error *err);

/* Starts the next phase, once every task of the last has returned, and gives its number of tasks. 0 means that the
 * reply is ready, which may be an error's. It may free the ranges' memory, which is slow for a large request. */
size_t exchange_advance(struct exchange *exchange);

/* Whether all tasks of this phase together cost less than handing them to another thread is worth. */
bool exchange_is_light(const struct exchange *exchange);

/* A task takes about 2 ms, but for reading and for a very long row. `caches` is the calling thread's, or NULL. */
void exchange_work(struct exchange *exchange, size_t task, struct word_caches *caches);

/* Does every remaining phase on this thread. */
const struct reply *exchange_finish(struct exchange *exchange, struct word_caches *caches);

const struct reply *exchange_reply(const struct exchange *exchange);
