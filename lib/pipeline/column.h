/* The one data type. Ops read and write whole columns, whose memory belongs to an arena. */
#pragma once

#include "lib/base/arena.h"

#include <stdint.h>

enum element { ELEMENT_STRING, ELEMENT_BOOL, ELEMENT_INT32, ELEMENT_INT64, ELEMENT_FLOAT32 };

union value {
    struct span string;
    bool boolean;
    int32_t int32;
    int64_t int64;
    float float32;
};

/* What is known of a column before any data arrives. */
struct column_type {
    enum element element;
    bool sequence; /* `T[]`: the column has offsets. */
    bool optional; /* `T?`: an input that a request may leave out. */
    size_t width;
};

struct column {
    enum element element;
    bool absent;         /* An optional input that was left out. No other field counts. */
    const bool *missing; /* The rows that left an optional input out (they hold some value), or NULL for none. */
    size_t rows;
    const size_t *offsets; /* Row r holds items offsets[r] to offsets[r + 1], from 0; NULL means one item a row. */
    size_t width;          /* Values an item: 2 for offsets, the vocabulary's size for one-hot, otherwise 1. */
    const size_t *lengths; /* Each row's length before `tolen` padded it, or NULL. */
    union value pad;
    union {
        void *values;
        struct span *strings; /* Valid UTF-8, in an arena. */
        bool *booleans;
        int32_t *int32s;
        int64_t *int64s;
        float *float32s;
    };
};

static inline size_t element_size(enum element element) {
    static const uint8_t SIZES[] = {[ELEMENT_STRING] = sizeof(struct span),
                                    [ELEMENT_BOOL] = sizeof(bool),
                                    [ELEMENT_INT32] = sizeof(int32_t),
                                    [ELEMENT_INT64] = sizeof(int64_t),
                                    [ELEMENT_FLOAT32] = sizeof(float)};
    return SIZES[element];
}

/* "string", "bool", "int32", "int64" and "float32", and then NULL. */
extern const char *const ELEMENT_NAMES[];
const char *element_name(enum element element);

static inline bool element_is_integer(enum element element) {
    return element == ELEMENT_INT32 || element == ELEMENT_INT64;
}

/* Whether every value of `other` is one of `element` too. */
static inline bool element_holds(enum element element, enum element other) {
    return element == other || (element == ELEMENT_INT64 && other == ELEMENT_INT32);
}

/* A type as a configuration spells it, such as "string[]" or "bool?": `column_type_name(type).text`. */
struct type_name {
    char text[40];
};
struct type_name column_type_name(struct column_type type);
MUST_USE bool column_type_parse(const char *name, struct column_type *type, struct error *err);

/* The first item of a row. `row` may be the row count. */
static inline size_t column_start(const struct column *column, size_t row) {
    return column->offsets ? column->offsets[row] : row;
}

static inline size_t column_items(const struct column *column) {
    return column_start(column, column->rows);
}

/* The items that a row holds. */
static inline size_t column_row_size(const struct column *column, size_t row) {
    return column->offsets ? column->offsets[row + 1] - column->offsets[row] : 1;
}

/* What `lengths` reports: a row's items, less any padding. */
static inline size_t column_length(const struct column *column, size_t row) {
    return column->lengths ? column->lengths[row] : column_row_size(column, row);
}

/* A value of an int32 or int64 column. */
static inline int64_t column_integer(const struct column *column, size_t index) {
    return column->element == ELEMENT_INT32 ? column->int32s[index] : column->int64s[index];
}
