/* The state of a pipeline that is being built. Of the ops, only `cond`, those that rename keys and
 * `ops/arguments.c` look inside. */
#pragma once

#include "lib/pipeline/builder.h"
#include "lib/pipeline/program.h"

struct binding {
    const char *key;
    size_t value;
};

typedef VECTOR(struct binding) key_list;

struct builder {
    const struct pipeline_description *description;
    const struct parameters *parameters;
    struct arena *arena;
    struct program *program;
    key_list keys;
    size_t scope;
    struct digest digest;
    VECTOR(struct pipeline_port) outputs;
    VECTOR(const char *) default_outputs;
};

struct written_column {
    const char *key; /* NULL for one that no step can name. */
    struct op_column column;
};

struct op_builder {
    struct builder *builder;
    json_t *arguments; /* What is left in them after the build goes into the fingerprint. */
    struct node node;
    VECTOR(struct written_column) written;
};

/* The value under `key`, or NO_INDEX. */
size_t keys_find(const key_list *keys, const char *key);
MUST_USE bool builder_find(const struct builder *builder, const char *key, size_t *value, struct error *err);
MUST_USE bool builder_bind(struct builder *builder, const char *key, size_t value, struct error *err);
MUST_USE bool builder_add_input(struct builder *builder, struct pipeline_port input, struct error *err);

/* Notes that results depend on a tokenizer or a vocabulary. */
MUST_USE bool builder_use(struct builder *builder, const void *resource, struct digest digest, struct error *err);

/* Starts a node, with a line in the plan unless `text` is NULL. */
MUST_USE bool op_begin(struct builder *builder, const char *text, struct op_builder *op, struct error *err);

/* Makes a value the next input, with only the rows of the current scope. */
MUST_USE bool op_read_value(struct op_builder *op, size_t value, struct error *err);

/* The same, with whatever rows it has. */
MUST_USE bool op_read_unselected(struct op_builder *op, size_t value, struct error *err);

/* Appends the node, if `op_define` was called, and puts its outputs under their keys. */
MUST_USE bool op_finish(struct op_builder *op, struct error *err);

/* `steps` is a pipeline string or an array of them, which errors call `name`. */
MUST_USE bool builder_add_steps(struct builder *builder, const char *name, const json_t *steps, struct error *err);
