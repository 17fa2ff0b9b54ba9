/* The steps of a pipeline as one flat list of nodes, each of which reads values and makes new ones. Keys are only names
 * that the builder gives to values, so no value ever changes.
 *
 * A `cond` needs no nesting. One node selects the rows of a branch; the branch's nodes, which make a scope, run on
 * those rows alone, or are skipped at once if there are none; a last node merges the branches' values. */
#pragma once

#include "lib/pipeline/op.h"
#include "lib/pipeline/pipeline.h"

#define NO_INDEX SIZE_MAX

enum { OUTERMOST_SCOPE = 0 };

struct program_value {
    struct op_column column;
    const char *key; /* The one that it was first put under, or NULL. */
    size_t node;     /* NO_INDEX for an input. */
    size_t scope;
    size_t origin;        /* The value whose rows it selects for a branch; otherwise itself. */
    bool needs_every_row; /* An input of one row must be repeated for its readers. */
    struct column blank;  /* Of its type, with no rows yet. */
    uint64_t serves;      /* The pipeline's outputs that need it. */
    size_t slot;          /* Where a run keeps its column. */
};

struct operand {
    size_t value;
    uint64_t only_for; /* Of the node's outputs. */
    uint64_t serves;
    size_t slot; /* The value's. */
};

struct node {
    struct op op;
    VECTOR(struct operand) inputs;
    size_t first_output, output_count; /* Its values are adjacent. */
    size_t scope;
    size_t line;          /* In the plan, or NO_INDEX. */
    bool configured;      /* The configuration wrote it, so errors name it. */
    size_t folded_charge; /* What a row cost with `op_charge` before the node was folded, and so still costs. */
    uint64_t serves;
    size_t storage; /* Which scratch arena holds its outputs; NO_INDEX for the run's own. */
};

struct scope {
    size_t parent, depth;
    size_t selection; /* The value that lists which of the parent's rows it has. */
    size_t end;       /* The node after its last. */
};

/* The pipeline's inputs are the first values. */
struct program {
    VECTOR(struct program_value) values;
    VECTOR(struct node) nodes;
    VECTOR(struct scope) scopes;
    VECTOR(struct plan_line) plan;
    VECTOR(size_t) results;         /* The value of each of the pipeline's outputs. */
    VECTOR(const void *) resources; /* The tokenizers and vocabularies that it uses. */
    size_t slot_count, storage_count, most_inputs, most_outputs;
};

/* Decides what runs for which output, and where columns are kept. Without `optimize`, everything runs and is kept. */
MUST_USE bool program_plan(struct program *program, bool optimize, struct arena *arena, struct error *err);
