/* An op is built once, when its arguments and the types of its columns are checked, and run often, on whole columns.
 * A new op is a file in ops/ and a row in ops/table.c. */
#pragma once

#include "lib/pipeline/run.h"

struct op_builder;
struct vocabulary;

/* One run of one op. */
struct op_call {
    const void *config; /* What `op_define` was given. */
    struct run *run;
    struct arena *arena; /* For the outputs, and for scratch. */
    size_t rows;
    const struct column *const *inputs; /* In the order of the `op_read` calls. */
    /* In the order of the `op_write` calls, with `element`, `width`, `pad` and `rows` set. NULL where nobody asked for
     * one, but never all of them. */
    struct column *const *outputs;
    size_t input_count, output_count;
};

typedef bool op_function(const struct op_call *call, struct error *err);

/* What an op's outputs may point to besides its own arena and its config. The planner reuses the rest. */
enum op_sharing {
    OP_SHARES_ANYTHING, /* Any part of its inputs. */
    OP_SHARES_TEXT,     /* The bytes of its inputs' strings; it writes no text of its own. */
    OP_SHARES_NOTHING,
};

struct op {
    op_function *run;
    const void *config;
    enum op_sharing sharing;
    bool uses_parameters;   /* Its results depend on the request's parameters, so it is never folded into a constant. */
    bool takes_single_rows; /* An input that stands for every row may reach it as that one row. */

    /* For fusing. An op that turns integers into their ids in a vocabulary names it. An op that can do that to its own
     * one output gives a config that does, or leaves `fused` alone. */
    const struct vocabulary *id_lookup;
    bool (*absorb_lookup)(const void *config, const struct vocabulary *vocabulary, const void **fused,
                          struct arena *arena, struct error *err);
};

/* What the builder knows of a key. */
struct op_column {
    struct column_type type;
    union value pad;
};

/* The pipeline's own arena, for the op's config. */
struct arena *op_arena(struct op_builder *builder);

bool op_has_key(const struct op_builder *builder, const char *key);

/* Makes the column now under `key` the next input. `op_read` refuses an optional one. */
MUST_USE bool op_read(struct op_builder *builder, const char *key, struct op_column *column, struct error *err);
MUST_USE bool op_read_optional(struct op_builder *builder, const char *key, struct op_column *column,
                               struct error *err);

/* Says that the latest input serves only these outputs (bit i for the i-th `op_write`). When nobody asks for any of
 * them it is not computed, and the op gets NULL for it. */
void op_read_only_for(struct op_builder *builder, uint64_t outputs);

/* Makes a new column the next output. It goes under `key` once the op is built. */
MUST_USE bool op_write(struct op_builder *builder, const char *key, struct op_column column, struct error *err);

/* Ends a build function. Always true. */
bool op_define(struct op_builder *builder, struct op op);

/* Refuses, as ERROR_TOO_LARGE, a column of more values than a reply may hold. */
MUST_USE bool op_check_size(const struct op_call *call, size_t values, struct error *err);

/* The same for what makes much of little, such as one-hot vectors: all that a request makes so counts together, in
 * whichever range. */
MUST_USE bool op_charge(const struct op_call *call, size_t values, struct error *err);

/* Gives `output` room for this many items, after `op_check_size`. */
MUST_USE bool op_allocate(const struct op_call *call, struct column *output, size_t items, struct error *err);

/* Gives `output` offsets for `output->rows` rows, of which only the first, 0, is set. */
MUST_USE size_t *op_allocate_offsets(const struct op_call *call, struct column *output, struct error *err);

/* `return fail_row(call, row, err, ERROR_INVALID_INPUT, "...")` has the run put "row N: " before the message, with the
 * number that the row has in the request. */
#define fail_row(call, row, err, ...) (error_set(err, __VA_ARGS__), op_blame_row(call, row), false)
void op_blame_row(const struct op_call *call, size_t row);
