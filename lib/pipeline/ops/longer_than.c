#include "lib/base/utf8.h"
#include "lib/pipeline/ops/arguments.h"

static bool run_longer_than(const struct op_call *call, struct error *err) {
    const size_t *length = call->config;
    const struct column *input = call->inputs[0];
    if (!op_allocate(call, call->outputs[0], call->rows, err))
        return false;
    for (size_t row = 0; row < call->rows; row++)
        call->outputs[0]->booleans[row] =
            (input->offsets ? column_length(input, row) : utf8_count(input->strings[row])) > *length;
    return true;
}

static bool build_longer_than(struct op_builder *builder, const json_t *arguments, struct error *err) {
    size_t *length = op_config(builder, sizeof *length, err);
    struct op_keys keys;
    struct op_column column;
    if (!length || !json_require(arguments, "length", err) || !op_size(arguments, "length", length, err) ||
        !op_keys(arguments, &keys, err) || !op_read(builder, keys.in, &column, err))
        return false;
    if (!column.type.sequence && column.type.element != ELEMENT_STRING)
        return fail(err, ERROR_INVALID_PARAMETER, "takes a list or a string, and \"%s\" is %s", keys.in,
                    column_type_name(column.type).text);
    return op_write(builder, keys.out, op_column_of(ELEMENT_BOOL, false), err) &&
           op_define(builder, (struct op){run_longer_than, length, OP_SHARES_NOTHING});
}

const struct op_kind LONGER_THAN_OP = {"longer_than", PARAMETERS("length", KEY_PARAMETERS), 1, build_longer_than};
