#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

static bool items_equal(const struct column *a, size_t i, const struct column *b, size_t j) {
    if (element_is_integer(a->element))
        return column_integer(a, i) == column_integer(b, j);
    if (a->element == ELEMENT_FLOAT32)
        return a->float32s[i] == b->float32s[j];
    return span_equal(item_bytes(a, i), item_bytes(b, j));
}

/* The other side is the second input, or else the config's one row. */
static bool run_equal(const struct op_call *call, struct error *err) {
    if (!op_allocate(call, call->outputs[0], call->rows, err))
        return false;
    for (size_t row = 0; row < call->rows; row++)
        call->outputs[0]->booleans[row] = call->config ? items_equal(call->inputs[0], row, call->config, 0)
                                                       : items_equal(call->inputs[0], row, call->inputs[1], row);
    return true;
}

static bool read_other_key(struct op_builder *builder, const char *key, struct op_column column, struct error *err) {
    struct op_column other;
    return op_read_as(builder, key, TAKES_ANY_ELEMENT | TAKES_SCALAR, &other, err) &&
           (op_column_unite(&column, other.type) ||
            fail(err, ERROR_INVALID_PARAMETER, "cannot compare %s with \"%s\", which is %s",
                 column_type_name(column.type).text, key, column_type_name(other.type).text));
}

static bool build_equal(struct op_builder *builder, const json_t *arguments, struct error *err) {
    const json_t *value = json_object_get(arguments, "value");
    const char *other_key = NULL;
    const struct column *constant = NULL;
    struct op_keys keys;
    struct op_column column;
    if (!json_get_string(arguments, "value_key", &other_key, err) || !op_keys(arguments, &keys, err) ||
        !op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SCALAR, &column, err))
        return false;
    if (json_is_absent(value) == !other_key)
        return fail(err, ERROR_INVALID_PARAMETER, "takes either a value or value_key");
    if (!other_key && !(constant = literal_column(builder, value, column.type, err)))
        return fail_in(err, "value, for \"%s\", which is %s", keys.in, column_type_name(column.type).text);
    return (!other_key || read_other_key(builder, other_key, column, err)) &&
           op_write(builder, keys.out, op_column_of(ELEMENT_BOOL, false), err) &&
           op_define(builder, (struct op){run_equal, constant, OP_SHARES_NOTHING});
}

const struct op_kind EQUAL_OP = {"equal", PARAMETERS("value", "value_key", KEY_PARAMETERS), 1, build_equal};
