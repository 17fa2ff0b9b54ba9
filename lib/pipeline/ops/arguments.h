/* What build functions share: reading keys, types, literals, and the names of tokenizers and vocabularies. */
#pragma once

#include "lib/pipeline/ops/table.h"

/* The types that an op takes: any of the elements, in any of the shapes. */
enum {
    TAKES_STRING = 1 << ELEMENT_STRING,
    TAKES_BOOL = 1 << ELEMENT_BOOL,
    TAKES_INTEGER = 1 << ELEMENT_INT32 | 1 << ELEMENT_INT64,
    TAKES_ANY_ELEMENT = TAKES_STRING | TAKES_BOOL | TAKES_INTEGER | 1 << ELEMENT_FLOAT32,
    TAKES_SCALAR = 1 << 8,
    TAKES_SEQUENCE = 1 << 9,
    TAKES_WIDE = 1 << 10, /* Also items of several values. */
    TAKES_EITHER_SHAPE = TAKES_SCALAR | TAKES_SEQUENCE,
};

/* `op_read`, and a check of the type. */
MUST_USE bool op_read_as(struct op_builder *builder, const char *key, unsigned takes, struct op_column *column,
                         struct error *err);

struct op_keys {
    const char *in, *out;
};

/* `inkey` and `outkey` override `key`. With none, the input is "text"; the output is the input's key. */
MUST_USE bool op_keys(const json_t *arguments, struct op_keys *keys, struct error *err);

/* The same for big_vision's InKeyOutKey ops, where `key` overrides the other two. */
MUST_USE bool op_keys_big_vision(const json_t *arguments, struct op_keys *keys, struct error *err);

MUST_USE bool op_required_key(const json_t *arguments, const char *name, const char **key, struct error *err);

/* An element of a list of keys. */
MUST_USE bool op_listed_key(const json_t *list, size_t index, const char **key, struct error *err);

/* A count from 0 to INT32_MAX. If it is absent, `size` is left alone. */
MUST_USE bool op_size(const json_t *arguments, const char *name, size_t *size, struct error *err);

static inline struct op_column op_column_of(enum element element, bool sequence) {
    return (struct op_column){.type = {.element = element, .sequence = sequence, .width = 1}};
}

/* Makes `column` able to hold values of `other` too, if widening its integers is all that takes. */
bool op_column_unite(struct op_column *column, struct column_type other);

/* A zeroed config in the pipeline's arena. */
MUST_USE void *op_config(struct op_builder *builder, size_t size, struct error *err);

/* The element that holds a literal, or all of a list. */
enum element literal_element(const json_t *literal);
MUST_USE bool literal_value(const json_t *literal, enum element element, union value *value, struct error *err);

/* One row, which holds the literal or the list's elements. */
MUST_USE const struct column *literal_column(struct op_builder *builder, const json_t *literal, struct column_type type,
                                             struct error *err);

/* These take the name from an argument. Its content then counts in the fingerprint, and its name does not. */
MUST_USE const struct loaded_tokenizer *op_tokenizer(struct op_builder *builder, const char *argument,
                                                     struct error *err);

/* `pairs` says whether the op needs a from-to vocabulary or cannot use one. */
MUST_USE const struct vocabulary *op_vocabulary(struct op_builder *builder, const char *argument, bool pairs,
                                                struct error *err);

const struct parameters *op_default_parameters(const struct op_builder *builder);
