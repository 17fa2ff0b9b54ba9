/* The context of one range of one request. Ranges run on several threads at once, each with its own. */
#pragma once

#include "lib/base/vector.h"
#include "lib/pipeline/column.h"

struct parameters;
struct word_caches;

struct run_counts {
    size_t rows, tokens, unknown_tokens, truncated_rows;
};

struct named_column {
    const char *name;
    struct column column;
};

struct traced_step {
    const char *text; /* As in the plan. */
    size_t depth;     /* How many `cond` steps enclose it. */
    size_t rows;      /* How many it was given. */
    uint64_t nanoseconds;
    const struct named_column *columns; /* What it wrote. */
    size_t column_count;
};

typedef VECTOR(struct traced_step) run_trace;

/* Bounds what ops may make. All the ranges of a request share one. */
struct run_limit {
    size_t values;              /* In one column. */
    atomic_size_t dense_values; /* What `op_charge` has counted. Starts at 0. */
};

struct run {
    /* The caller sets these, and leaves the rest zero. */
    struct arena *arena;        /* Holds the results. */
    struct word_caches *caches; /* The calling thread's, or NULL. */
    const struct parameters *parameters;
    struct run_limit *limit; /* NULL for none. */
    size_t first_row;        /* The range, within the batch. */
    size_t rows;
    size_t row_base;  /* The number that errors give to the batch's first row. */
    run_trace *trace; /* If not NULL, gets each step that runs. It grows in `arena`. */

    struct run_counts counts; /* Ops add to these. */

    size_t blamed_row; /* After a failure: the range's row at fault, or SIZE_MAX if none is. */
};
