#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

struct add_token {
    union value token;
    bool begin;
};

static bool run_add_token(const struct op_call *call, struct error *err) {
    const struct add_token *config = call->config;
    const struct column *input = call->inputs[0];
    struct column *output = call->outputs[0];
    size_t *offsets = op_allocate_offsets(call, output, err);
    size_t *lengths = NULL;
    if (!offsets || !op_allocate(call, output, column_items(input) + call->rows, err) ||
        (input->lengths && !(lengths = rows_allocate_lengths(call, output, err))))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        size_t size = column_row_size(input, row);
        items_copy(output, offsets[row] + config->begin, input, input->offsets[row], size);
        items_fill(output, offsets[row] + (config->begin ? 0 : size), config->token, 1);
        offsets[row + 1] = offsets[row] + size + 1;
        if (lengths)
            lengths[row] = input->lengths[row] + 1;
    }
    return true;
}

static bool build_add_token(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct add_token *config = op_config(builder, sizeof *config, err);
    struct op_keys keys;
    struct op_column column;
    if (!config || !json_require(arguments, "token", err) || !op_keys(arguments, &keys, err) ||
        !op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SEQUENCE, &column, err))
        return false;
    if (!literal_value(json_object_get(arguments, "token"), column.type.element, &config->token, err))
        return fail_in(err, "token, for \"%s\", which is %s", keys.in, column_type_name(column.type).text);
    config->begin = true;
    return json_get_bool(arguments, "begin", &config->begin, err) && op_write(builder, keys.out, column, err) &&
           op_define(builder, (struct op){run_add_token, config, OP_SHARES_TEXT});
}

const struct op_kind ADD_TOKEN_OP = {"add_token", PARAMETERS("token", "begin", KEY_PARAMETERS), 2, build_add_token};
