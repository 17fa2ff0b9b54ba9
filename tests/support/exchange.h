/* Sends requests through an exchange, with no server. It builds on the rig of tokenizer.h, and its way to write JSON.
 */
#pragma once

#include "lib/pipeline/pipeline.h"
#include "proto/exchange.h"
#include "tests/support/tokenizer.h"

/* `model` is a fixture's name or NULL, and `settings` is the pipeline's configuration or NULL. It is called "p". */
const struct pipeline *wire_pipeline(const char *model, const char *settings);

struct answer {
    struct reply reply; /* Without its pieces. */
    struct span body;
    enum error_code code;
    const char *message;
};

/* Turns ' into " and ` into '. */
struct span wire_text(const char *text);

/* The same, with `middle` `count` times between the two ends. */
struct span wire_repeat(const char *first, const char *middle, size_t count, const char *last);

/* Runs each phase's tasks last to first, as a pool might. */
struct answer wire_send(struct request request, struct span body);
struct answer wire_send_in(size_t memory_limit, struct request request, struct span body);
struct answer wire_post(const struct pipeline *pipeline, enum protocol protocol, const char *body);

/* NULL if absent. */
const char *wire_header(struct answer answer, const char *name);

/* The body of a reply that must have succeeded. */
json_t *wire_json(struct answer answer);

void expect_same_json(const json_t *actual, const json_t *expected);
void expect_outputs(const struct pipeline *pipeline, const char *body, const char *outputs);
void expect_answer_error(struct answer answer, enum error_code code, const char *words);
void expect_request_error(const struct pipeline *pipeline, const char *body, enum error_code code, const char *words);

/* A seeded generator, for property tests. */
uint64_t wire_random(uint64_t *state);
