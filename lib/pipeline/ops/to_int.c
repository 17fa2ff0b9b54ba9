#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"
#include "lib/vocab/decimal.h"

static bool run_to_int(const struct op_call *call, struct error *err) {
    const struct column *input = call->inputs[0];
    if (!rows_allocate_like(call, input, call->outputs[0], err))
        return false;
    for (size_t i = 0; i < column_items(input); i++)
        if (!decimal_parse(input->strings[i], &call->outputs[0]->int64s[i]))
            return fail_row(call, row_of_item(input, i), err, ERROR_INVALID_INPUT, "\"%.*s\" is not a 64-bit integer",
                            SPAN_ARGS(input->strings[i]));
    return true;
}

static bool build_to_int(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct op_keys keys;
    struct op_column text;
    return op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_EITHER_SHAPE, &text, err) &&
           op_write(builder, keys.out, op_column_of(ELEMENT_INT64, text.type.sequence), err) &&
           op_define(builder, (struct op){run_to_int, NULL, OP_SHARES_NOTHING});
}

const struct op_kind TO_INT_OP = {"to_int", PARAMETERS(KEY_PARAMETERS), 0, build_to_int};
