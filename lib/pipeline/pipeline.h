/* A pipeline turns a batch of input columns into output columns. It is immutable, and shared by all threads. */
#pragma once

#include "lib/base/hash.h"
#include "lib/pipeline/run.h"

#include <jansson.h>

struct loaded_tokenizer;
struct vocabulary;

/* A set of outputs has bit i for `outputs[i]`. */
enum { PIPELINE_OUTPUTS_MAX = 64 };

struct pipeline_port {
    const char *name;
    struct column_type type;
};

/* One entry of `predictor`. */
struct predictor_tensor {
    const char *name;
    const char *from; /* An output, or a name that the view adds, such as `lengths`. */
    bool casts;
    enum element element; /* If it casts. */
};

enum step_fate {
    STEP_RUNS,
    STEP_FOLDED,  /* Its results are constants, computed at load. */
    STEP_FUSED,   /* An earlier step does its work. */
    STEP_DROPPED, /* No output needs it. */
    STEP_RENAMES, /* It only names columns, like `copy`, so there is nothing to run. */
};

/* "runs", "folded", "fused", "dropped" or "renames". */
const char *step_fate_name(enum step_fate fate);

struct plan_line {
    const char *text; /* The step as it was written. */
    size_t depth;     /* How many `cond` steps enclose it. */
    enum step_fate fate;
    uint64_t serves; /* The outputs that it runs for. */
};

struct pipeline {
    const char *name;
    const struct loaded_tokenizer *model; /* NULL if there are only steps. */
    const struct pipeline_port *inputs;
    size_t input_count;
    /* Those that steps compute. Lengths, masks and `lod` follow from them, in the view. */
    const struct pipeline_port *outputs;
    size_t output_count;
    const char *const *default_outputs; /* In order. They may include names that the view adds. */
    size_t default_output_count;
    const struct parameters *parameters; /* The defaults. */
    const struct predictor_tensor *predictor;
    size_t predictor_count;
    const struct plan_line *plan;
    size_t plan_size;
    char fingerprint[DIGEST_TEXT_SIZE];
    const struct program *program;
};

struct named_tokenizer {
    const char *name;
    const struct loaded_tokenizer *loaded;
};

struct named_vocabulary {
    const char *name;
    const struct vocabulary *vocabulary; /* From lib/vocab/vocabulary.h. */
};

struct pipeline_description {
    const char *name;
    /* The pipeline's object in the configuration, or NULL for a bare model. `inputs`, `steps`, `outputs`, `parameters`,
     * `predictor` and `planner` are read and checked here. Other keys, known or not, are the caller's. */
    const json_t *settings;
    const struct loaded_tokenizer *model; /* Or NULL. */
    const struct named_tokenizer *tokenizers;
    size_t tokenizer_count;
    const struct named_vocabulary *vocabularies;
    size_t vocabulary_count;
};

/* The pipeline lives in `arena`, which must stay where it is. It borrows the model, tokenizers and vocabularies, and
 * nothing else of the description. Errors do not name the pipeline. */
MUST_USE const struct pipeline *pipeline_build(const struct pipeline_description *description, struct arena *arena,
                                               struct error *err);

/* Whether its results depend on this loaded tokenizer or vocabulary. */
bool pipeline_uses(const struct pipeline *pipeline, const void *resource);

/* The index of an input or output, or -1. */
int pipeline_find_port(const struct pipeline_port *ports, size_t count, struct span name);

/* Runs the range `run->first_row`, `run->rows` of a batch. `inputs` has a column for each of the pipeline's, of its
 * type (a model without steps also takes words for its text); one that has a single row stands for every row. `outputs`
 * has room for each of the pipeline's, and gets the `wanted` ones, which hold only the range and may point into the
 * inputs. If several rows are at fault, the error names the lowest. */
MUST_USE bool pipeline_run(const struct pipeline *pipeline, const struct column *inputs, uint64_t wanted,
                           struct run *run, struct column *outputs, struct error *err);
