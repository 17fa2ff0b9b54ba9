#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

#include <inttypes.h>

/* The index is the second input, or else the config. */
static bool run_getidx(const struct op_call *call, struct error *err) {
    const int64_t *constant = call->config;
    const struct column *input = call->inputs[0];
    if (!op_allocate(call, call->outputs[0], call->rows, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        int64_t index = call->input_count > 1 ? column_integer(call->inputs[1], row) : *constant;
        int64_t size = (int64_t)column_row_size(input, row);
        if (index < -size || index >= size)
            return fail_row(call, row, err, ERROR_INVALID_INPUT, "index %" PRId64 " is outside a list of %" PRId64,
                            index, size);
        items_copy(call->outputs[0], row, input, input->offsets[row] + (size_t)(index < 0 ? index + size : index), 1);
    }
    return true;
}

static bool read_index(struct op_builder *builder, const json_t *arguments, int64_t *constant, struct error *err) {
    const json_t *keyed = json_object_get(arguments, "index_key");
    const json_t *fixed = json_object_get(arguments, "index");
    struct op_column indexes;
    if (json_is_absent(keyed) == json_is_absent(fixed))
        return fail(err, ERROR_INVALID_PARAMETER, "takes either index_key or a constant index");
    if (json_is_string(keyed))
        return op_read_as(builder, json_string_value(keyed), TAKES_INTEGER | TAKES_SCALAR, &indexes, err);
    return json_as_integer(json_is_absent(keyed) ? fixed : keyed, INT64_MIN, INT64_MAX, constant, err) ||
           fail_in(err, "index");
}

static bool build_getidx(struct op_builder *builder, const json_t *arguments, struct error *err) {
    int64_t *constant = op_config(builder, sizeof *constant, err);
    struct op_keys keys;
    struct op_column column;
    if (!constant || !op_keys(arguments, &keys, err) ||
        !op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SEQUENCE | TAKES_WIDE, &column, err) ||
        !read_index(builder, arguments, constant, err))
        return false;
    column.type.sequence = false;
    return op_write(builder, keys.out, column, err) &&
           op_define(builder, (struct op){run_getidx, constant, OP_SHARES_TEXT});
}

const struct op_kind GETIDX_OP = {"getidx", PARAMETERS("inkey", "index_key", "outkey", "index", "key"), 3,
                                  build_getidx};
