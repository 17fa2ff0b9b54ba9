#include "lib/pipeline/fit.h"
#include "lib/pipeline/ops/arguments.h"

static bool read_pad_key(struct op_builder *builder, const char *key, struct column_type padded, struct error *err) {
    struct op_column pad;
    if (!op_read_as(builder, key, TAKES_ANY_ELEMENT | TAKES_EITHER_SHAPE, &pad, err))
        return false;
    return (padded.width == 1 && element_holds(padded.element, pad.type.element)) ||
           fail(err, ERROR_INVALID_PARAMETER, "cannot pad %s with \"%s\", which is %s", column_type_name(padded).text,
                key, column_type_name(pad.type).text);
}

static bool build_tolen(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct fit *fit = op_config(builder, sizeof *fit, err);
    const json_t *pad_value = json_object_get(arguments, "pad_value");
    const char *pad_key = "";
    struct op_keys keys;
    struct op_column column;
    if (!fit || (!json_object_get(arguments, "length") && !json_require(arguments, "length", err)) ||
        !op_size(arguments, "length", &fit->length, err) ||
        !json_get_bool(arguments, "sticky_end", &fit->sticky_end, err) ||
        !json_get_string(arguments, "pad_key", &pad_key, err) || !op_keys_big_vision(arguments, &keys, err) ||
        !op_read_as(builder, keys.in, TAKES_ANY_ELEMENT | TAKES_SEQUENCE | TAKES_WIDE, &column, err) ||
        (*pad_key && !read_pad_key(builder, pad_key, column.type, err)))
        return false;
    if (!json_is_absent(pad_value) && !literal_value(pad_value, column.type.element, &column.pad, err))
        return fail_in(err, "pad_value");
    fit->pads = fit->length > 0;
    if (!fit->pads)
        fit->length = SIZE_MAX;
    return op_write(builder, keys.out, column, err) && op_define(builder, (struct op){run_fit, fit, OP_SHARES_TEXT});
}

const struct op_kind TOLEN_OP = {"tolen", PARAMETERS("length", "sticky_end", "pad_value", "pad_key", KEY_PARAMETERS), 1,
                                 build_tolen};
