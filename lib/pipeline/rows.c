#include "lib/pipeline/rows.h"

#include "lib/base/size.h"

size_t column_text_size(const struct column *column) {
    size_t size = 0;
    for (size_t i = 0, count = column_items(column); i < count; i++)
        size = size_add(size, column->strings[i].size);
    return size;
}

void items_copy(const struct column *to, size_t at, const struct column *from, size_t start, size_t count) {
    if (to->element != from->element) {
        for (size_t i = 0; i < count * to->width; i++)
            to->int64s[at * to->width + i] = from->int32s[start * to->width + i];
    } else if (count) {
        size_t size = column_item_size(to);
        memcpy((char *)to->values + at * size, (const char *)from->values + start * size, count * size);
    }
}

static ALWAYS_INLINE void fill(void *values, size_t start, size_t end, const union value *value, size_t size) {
    for (size_t i = start; i < end; i++)
        memcpy((char *)values + i * size, value, size);
}

void items_fill(const struct column *to, size_t at, union value value, size_t count) {
    size_t start = at * to->width;
    size_t end = start + count * to->width;
    if (to->element == ELEMENT_STRING)
        fill(to->values, start, end, &value, sizeof value.string);
    else if (to->element == ELEMENT_BOOL)
        fill(to->values, start, end, &value, sizeof value.boolean);
    else if (to->element == ELEMENT_INT64)
        fill(to->values, start, end, &value, sizeof value.int64);
    else
        fill(to->values, start, end, &value, sizeof value.int32);
}

union value item_value(const struct column *column, size_t index) {
    union value value = {0};
    size_t size = element_size(column->element);
    memcpy(&value, (const char *)column->values + index * size, size);
    return value;
}

struct span item_bytes(const struct column *column, size_t index) {
    if (column->element == ELEMENT_STRING)
        return column->strings[index];
    size_t size = column_item_size(column);
    return (struct span){(const char *)column->values + index * size, size};
}

size_t row_of_item(const struct column *column, size_t index) {
    size_t row = 0;
    while (column_start(column, row + 1) <= index)
        row++;
    return row;
}

size_t *rows_allocate_lengths(const struct op_call *call, struct column *output, struct error *err) {
    size_t *lengths = arena_alloc(call->arena, output->rows, sizeof *lengths, err);
    output->lengths = lengths;
    return lengths;
}

bool rows_allocate_like(const struct op_call *call, const struct column *input, struct column *output,
                        struct error *err) {
    if (input->offsets) {
        size_t *offsets = op_allocate_offsets(call, output, err);
        if (!offsets)
            return false;
        memcpy(offsets, input->offsets, (input->rows + 1) * sizeof *offsets);
    }
    if (input->lengths) {
        size_t *lengths = rows_allocate_lengths(call, output, err);
        if (!lengths)
            return false;
        memcpy(lengths, input->lengths, input->rows * sizeof *lengths);
    }
    return op_allocate(call, output, column_items(input), err);
}

/* Carries over what only some columns have: lengths and missing rows. */
static bool collect_notes(const struct op_call *call, const struct picked_row *picks, struct column *output,
                          struct error *err) {
    bool any_padded = false;
    bool any_missing = false;
    for (size_t row = 0; row < output->rows; row++) {
        any_padded |= picks[row].column->lengths != NULL;
        any_missing |= picks[row].column->missing && picks[row].column->missing[picks[row].row];
    }
    size_t *lengths = NULL;
    bool *missing = NULL;
    if ((any_padded && !(lengths = rows_allocate_lengths(call, output, err))) ||
        (any_missing && !(missing = arena_alloc(call->arena, output->rows, sizeof *missing, err))))
        return false;
    for (size_t row = 0; lengths && row < output->rows; row++)
        lengths[row] = column_length(picks[row].column, picks[row].row);
    for (size_t row = 0; missing && row < output->rows; row++)
        missing[row] = picks[row].column->missing && picks[row].column->missing[picks[row].row];
    output->missing = missing;
    return true;
}

bool rows_collect(const struct op_call *call, const struct picked_row *picks, bool sequence, struct column *output,
                  struct error *err) {
    if (sequence) {
        size_t *offsets = op_allocate_offsets(call, output, err);
        if (!offsets)
            return false;
        for (size_t row = 0; row < output->rows; row++)
            offsets[row + 1] = size_add(offsets[row], column_row_size(picks[row].column, picks[row].row));
    }
    if (!op_allocate(call, output, column_items(output), err))
        return false;
    for (size_t row = 0; row < output->rows; row++)
        items_copy(output, column_start(output, row), picks[row].column,
                   column_start(picks[row].column, picks[row].row), column_row_size(output, row));
    return collect_notes(call, picks, output, err);
}

bool rows_repeat(const struct op_call *call, const struct column *input, struct column *output, struct error *err) {
    struct picked_row *picks = arena_alloc(call->arena, output->rows, sizeof *picks, err);
    if (!picks)
        return false;
    for (size_t row = 0; row < output->rows; row++)
        picks[row] = (struct picked_row){input, 0};
    return rows_collect(call, picks, input->offsets, output, err);
}

bool repeat_constants(const struct op_call *call, struct error *err) {
    const struct column *constants = call->config;
    for (size_t i = 0; i < call->output_count; i++)
        if (call->outputs[i] && !rows_repeat(call, &constants[i], call->outputs[i], err))
            return false;
    return true;
}

size_t rows_count_equal(const struct column *column, int32_t wanted) {
    enum { BLOCK = 16 }; /* A fixed trip count lets the compiler use vectors. */
    const int32_t *values = column->int32s;
    size_t count = column_items(column), found = 0, at = 0;
    for (; at + BLOCK <= count; at += BLOCK) {
        uint32_t in_block = 0;
        for (size_t i = 0; i < BLOCK; i++)
            in_block += values[at + i] == wanted;
        found += in_block;
    }
    for (; at < count; at++)
        found += values[at] == wanted;
    return found;
}
