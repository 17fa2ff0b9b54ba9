/* Moves rows and items between columns, whatever their element type. */
#pragma once

#include "lib/pipeline/op.h"

static inline size_t column_item_size(const struct column *column) {
    return column->width * element_size(column->element);
}

/* The bytes of all its strings. */
size_t column_text_size(const struct column *column);

enum { TEXT_SLACK = 16 };

/* Copies a string that lies in an arena, and returns the copy's end. It may write TEXT_SLACK bytes past that. */
static inline char *text_append(char *text, struct span string) {
    if (likely(string.size <= TEXT_SLACK))
        memcpy(text, string.data, TEXT_SLACK);
    else
        memcpy(text, string.data, string.size);
    return text + string.size;
}

/* The element of `to` holds that of `from`. */
void items_copy(const struct column *to, size_t at, const struct column *from, size_t start, size_t count);

void items_fill(const struct column *to, size_t at, union value value, size_t count);

/* The value at an index of a column of width 1. */
union value item_value(const struct column *column, size_t index);

/* The bytes that tell a value from every other. */
struct span item_bytes(const struct column *column, size_t index);

/* The row that holds an item. */
size_t row_of_item(const struct column *column, size_t index);

/* Gives `output` the offsets and lengths of `input`, and room for its items. */
MUST_USE bool rows_allocate_like(const struct op_call *call, const struct column *input, struct column *output,
                                 struct error *err);

/* Gives `output` lengths, which the caller sets. */
MUST_USE size_t *rows_allocate_lengths(const struct op_call *call, struct column *output, struct error *err);

struct picked_row {
    const struct column *column;
    size_t row;
};

/* Fills `output` with one picked row for each of its own. */
MUST_USE bool rows_collect(const struct op_call *call, const struct picked_row *picks, bool sequence,
                           struct column *output, struct error *err);

/* Fills `output` with the first row of `input`. */
MUST_USE bool rows_repeat(const struct op_call *call, const struct column *input, struct column *output,
                          struct error *err);

/* The op whose config is a one-row column for each output. */
MUST_USE bool repeat_constants(const struct op_call *call, struct error *err);

/* For a column of int32. */
size_t rows_count_equal(const struct column *column, int32_t wanted);
