/* Builds pipelines of steps and runs requests through them, in process. In the JSON that these functions take, single
 * quotes stand for double ones. Give the suite `.fini = steps_release`.
 *
 * Steps can name the tokenizers 'bytes' (ByT5: a byte's id is its value + 3), 'unigram' and 'bpe' (the fixtures). */
#pragma once

#include "lib/pipeline/pipeline.h"
#include "tests/support/command.h"

struct example {
    const char *types; /* The pipeline's `inputs`. */
    const char *steps;
    const char *inputs;
    /* An object of the outputs to ask for and their values, or else a part of the error from loading or running. */
    const char *expected;
    const char *parameters; /* By default, rows are ragged. */
};

/* Checks each with the planner on and off. */
#define EXPECT_EXAMPLES(...) expect_examples((const struct example[]){__VA_ARGS__, {0}})
void expect_examples(const struct example *examples);

/* Writes the file `name`, and lets steps name its vocabulary so. NULL if it does not load. */
const struct vocabulary *steps_try_vocabulary(const char *name, const char *settings, const char *content,
                                              struct error *err);
void steps_vocabulary(const char *name, const char *settings, const char *content);

json_t *steps_json(const char *text);

/* Adds `steps` to the settings. NULL if it does not load. */
const struct pipeline *steps_try_build(json_t *settings, const char *steps, struct arena *arena, struct error *err);
const struct pipeline *steps_build(const char *settings, const char *steps);

/* The reply's outputs, or its error's message. The request's memory counts against `memory`. */
json_t *steps_request(const struct pipeline *pipeline, const json_t *request, struct memory *memory);

struct arena *steps_arena(void);
const char *steps_print(const json_t *value);
void steps_release(void);
