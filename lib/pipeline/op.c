/* What an op calls while it runs. What it calls while it is built is in graph.c. */
#include "lib/pipeline/op.h"

#include "lib/base/size.h"

bool op_check_size(const struct op_call *call, size_t values, struct error *err) {
    const struct run_limit *limit = call->run->limit;
    return !limit || values <= limit->values ||
           fail(err, ERROR_TOO_LARGE,
                "the result would pass the output limit of %zu values; send fewer or shorter rows", limit->values);
}

bool op_charge(const struct op_call *call, size_t values, struct error *err) {
    struct run_limit *limit = call->run->limit;
    return op_check_size(call, values, err) &&
           (!limit || op_check_size(call, size_add(atomic_fetch_add(&limit->dense_values, values), values), err));
}

bool op_allocate(const struct op_call *call, struct column *output, size_t items, struct error *err) {
    size_t values = size_mul(items, output->width);
    if (!op_check_size(call, values, err))
        return false;
    output->values = arena_alloc(call->arena, values, element_size(output->element), err);
    return output->values;
}

size_t *op_allocate_offsets(const struct op_call *call, struct column *output, struct error *err) {
    size_t *offsets = arena_alloc(call->arena, output->rows + 1, sizeof *offsets, err);
    if (offsets)
        offsets[0] = 0;
    output->offsets = offsets;
    return offsets;
}

void op_blame_row(const struct op_call *call, size_t row) {
    call->run->blamed_row = row;
}
