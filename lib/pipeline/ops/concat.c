/* Joins lists end to end. `masked_concat` also makes masks, which say what list each item came from. */
#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

/* Mask i is output i + 1, and has a value for each input. */
typedef VECTOR(const struct column *) mask_list;

static bool allocate_joined(const struct op_call *call, struct column *output, struct error *err) {
    size_t *offsets = op_allocate_offsets(call, output, err);
    size_t *lengths = NULL;
    for (size_t i = 0; offsets && !lengths && i < call->input_count; i++)
        if (call->inputs[i]->lengths && !(lengths = rows_allocate_lengths(call, output, err)))
            return false;
    for (size_t row = 0; offsets && row < call->rows; row++) {
        size_t length = 0;
        offsets[row + 1] = offsets[row];
        for (size_t i = 0; i < call->input_count; i++) {
            offsets[row + 1] += column_row_size(call->inputs[i], row);
            length += column_length(call->inputs[i], row);
        }
        if (lengths)
            lengths[row] = length;
    }
    return offsets && op_allocate(call, output, offsets[call->rows], err);
}

static void fill_joined(const struct op_call *call, const struct column *mask, const struct column *output) {
    for (size_t row = 0, at = 0; row < call->rows; row++) {
        for (size_t i = 0; i < call->input_count; i++) {
            size_t size = column_row_size(call->inputs[i], row);
            if (mask)
                items_fill(output, at, item_value(mask, i), size);
            else
                items_copy(output, at, call->inputs[i], call->inputs[i]->offsets[row], size);
            at += size;
        }
    }
}

static bool run_concat(const struct op_call *call, struct error *err) {
    const mask_list *masks = call->config;
    for (size_t i = 0; i < call->output_count; i++) {
        if (!call->outputs[i])
            continue;
        if (!allocate_joined(call, call->outputs[i], err))
            return false;
        fill_joined(call, i ? masks->data[i - 1] : NULL, call->outputs[i]);
    }
    return true;
}

/* Reads the listed keys and writes their join, by default to the first of them. */
static bool join_keys(struct op_builder *builder, const json_t *keys, const char *outkey, struct error *err) {
    if (json_array_size(keys) == 0)
        return fail(err, ERROR_INVALID_PARAMETER, "takes a list of keys first, such as ['a', 'b']");
    struct op_column joined = {0};
    for (size_t i = 0; i < json_array_size(keys); i++) {
        const char *key;
        struct op_column part;
        if (!op_listed_key(keys, i, &key, err) ||
            !op_read_as(builder, key, TAKES_ANY_ELEMENT | TAKES_SEQUENCE | TAKES_WIDE, &part, err))
            return false;
        if (i == 0)
            joined = part;
        else if (!op_column_unite(&joined, part.type))
            return fail(err, ERROR_INVALID_PARAMETER, "cannot join %s with \"%s\", which is %s",
                        column_type_name(joined.type).text, key, column_type_name(part.type).text);
        outkey = outkey ? outkey : key;
    }
    return op_write(builder, outkey, joined, err);
}

static bool build_concat(struct op_builder *builder, const json_t *arguments, struct error *err) {
    const char *outkey = NULL;
    int64_t axis;
    return json_get_string(arguments, "outkey", &outkey, err) &&
           json_get_integer(arguments, "axis", -1, 0, &axis, err) &&
           join_keys(builder, json_object_get(arguments, "inkeys"), outkey, err) &&
           op_define(builder, (struct op){run_concat, NULL, OP_SHARES_TEXT});
}

static bool add_mask(struct op_builder *builder, const char *name, const json_t *values, size_t key_count,
                     mask_list *masks, struct error *err) {
    if (json_array_size(values) != key_count)
        return fail(err, ERROR_INVALID_PARAMETER, "a mask is a list with a value for each of the %zu keys", key_count);
    struct op_column column = op_column_of(literal_element(values), true);
    const struct column *mask = literal_column(builder, values, column.type, err);
    return mask && vector_push(op_arena(builder), masks, err, mask) && op_write(builder, name, column, err);
}

static bool build_masked_concat(struct op_builder *builder, const json_t *arguments, struct error *err) {
    mask_list *masks = op_config(builder, sizeof *masks, err);
    const json_t *keys = json_object_get(arguments, "keys");
    const char *outkey = "text";
    if (!masks || !json_get_string(arguments, "outkey", &outkey, err) || !join_keys(builder, keys, outkey, err))
        return false;
    const char *name;
    json_t *values;
    json_object_foreach((json_t *)arguments, name, values) {
        if (strcmp(name, "keys") != 0 && strcmp(name, "outkey") != 0 &&
            !add_mask(builder, name, values, json_array_size(keys), masks, err))
            return fail_in(err, "%s", name);
    }
    return op_define(builder, (struct op){run_concat, masks, OP_SHARES_TEXT});
}

const struct op_kind CONCAT_OP = {"concat", PARAMETERS("inkeys", "outkey", "axis"), 3, build_concat};
const struct op_kind MASKED_CONCAT_OP = {"masked_concat", PARAMETERS("keys", "outkey"), 2, build_masked_concat,
                                         .takes_any_keyword = true};
