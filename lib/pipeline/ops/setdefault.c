#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

static bool run_setdefault(const struct op_call *call, struct error *err) {
    const struct column *fallback = call->config;
    const struct column *input = call->inputs[0];
    struct picked_row *picks = arena_alloc(call->arena, call->rows, sizeof *picks, err);
    if (!picks)
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        bool lacking = input->absent || (input->missing && input->missing[row]) || column_row_size(input, row) == 0;
        picks[row] = lacking ? (struct picked_row){fallback, 0} : (struct picked_row){input, row};
    }
    return rows_collect(call, picks, fallback->offsets, call->outputs[0], err);
}

static bool build_setdefault(struct op_builder *builder, const json_t *arguments, struct error *err) {
    const json_t *value = json_object_get(arguments, "value");
    const char *key;
    if (!op_required_key(arguments, "key", &key, err) || !json_require(arguments, "value", err))
        return false;
    bool exists = op_has_key(builder, key);
    struct op_column column = op_column_of(literal_element(value), json_is_array(value));
    if (exists && !op_read_optional(builder, key, &column, err))
        return false;
    if (column.type.width > 1)
        return fail(err, ERROR_INVALID_PARAMETER, "takes plain values, and \"%s\" holds vectors", key);
    const struct column *fallback = literal_column(builder, value, column.type, err);
    if (!fallback)
        return fail_in(err, "value, for \"%s\", which is %s", key, column_type_name(column.type).text);
    column.type.optional = false;
    return op_write(builder, key, column, err) &&
           op_define(builder, (struct op){exists ? run_setdefault : repeat_constants, fallback, OP_SHARES_TEXT});
}

const struct op_kind SETDEFAULT_OP = {"setdefault", PARAMETERS("key", "value"), 2, build_setdefault};
