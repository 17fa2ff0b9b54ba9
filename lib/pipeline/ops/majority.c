#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

#include <stdlib.h>

/* Brings equal values together, earliest first. */
static int compare_items(const void *a, const void *b, void *column) {
    size_t left = *(const size_t *)a;
    size_t right = *(const size_t *)b;
    struct span left_bytes = item_bytes(column, left);
    struct span right_bytes = item_bytes(column, right);
    if (left_bytes.size != right_bytes.size)
        return left_bytes.size < right_bytes.size ? -1 : 1;
    int order = memcmp(left_bytes.data, right_bytes.data, left_bytes.size);
    return order ? order : (left > right) - (left < right);
}

/* Of equally frequent values, the one that appears first. */
static size_t most_frequent(const struct column *column, size_t *items, size_t count) {
    qsort_r(items, count, sizeof *items, compare_items, (void *)column);
    size_t best = items[0];
    size_t best_count = 0;
    for (size_t start = 0, end = 0; start < count; start = end) {
        while (end < count && span_equal(item_bytes(column, items[start]), item_bytes(column, items[end])))
            end++;
        if (end - start > best_count || (end - start == best_count && items[start] < best)) {
            best = items[start];
            best_count = end - start;
        }
    }
    return best;
}

static bool run_majority(const struct op_call *call, struct error *err) {
    const struct column *input = call->inputs[0];
    size_t *items = arena_alloc(call->arena, column_items(input), sizeof *items, err);
    if (!items || !op_allocate(call, call->outputs[0], call->rows, err))
        return false;
    for (size_t i = 0; i < column_items(input); i++)
        items[i] = i;
    for (size_t row = 0; row < call->rows; row++) {
        size_t count = column_row_size(input, row);
        if (count == 0)
            return fail_row(call, row, err, ERROR_INVALID_INPUT, "the list is empty; setdefault can fill it first");
        items_copy(call->outputs[0], row, input, most_frequent(input, items + input->offsets[row], count), 1);
    }
    return true;
}

static bool build_majority(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct op_keys keys;
    struct op_column column;
    if (!op_keys_big_vision(arguments, &keys, err) ||
        !op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SEQUENCE, &column, err))
        return false;
    column.type.sequence = false;
    return op_write(builder, keys.out, column, err) &&
           op_define(builder, (struct op){run_majority, NULL, OP_SHARES_TEXT});
}

const struct op_kind MAJORITY_OP = {"majority", PARAMETERS(KEY_PARAMETERS), 0, build_majority};
