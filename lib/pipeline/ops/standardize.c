/* Keras's standardization and big_vision's `lower`. Both touch only ASCII. */
#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

#include <ctype.h>

enum rule { RULE_BOTH, RULE_LOWER, RULE_STRIP, RULE_NONE };

static const char *const RULE_NAMES[] = {"lower_and_strip_punctuation", "lower", "strip_punctuation", NULL};

struct byte_map {
    char becomes[256];
    bool stays[256];
};

static bool run_byte_map(const struct op_call *call, struct error *err) {
    const struct byte_map *map = call->config;
    const struct column *input = call->inputs[0];
    struct column *output = call->outputs[0];
    char *text = arena_alloc(call->arena, column_text_size(input), 1, err);
    if (!text || !rows_allocate_like(call, input, output, err))
        return false;
    for (size_t i = 0, count = column_items(input); i < count; i++) {
        struct span string = input->strings[i];
        size_t size = 0;
        for (size_t at = 0; at < string.size; at++) {
            uint8_t byte = (uint8_t)string.data[at];
            text[size] = map->becomes[byte];
            size += map->stays[byte];
        }
        output->strings[i] = (struct span){text, size};
        text += size;
    }
    return true;
}

static bool build_byte_map(struct op_builder *builder, int rule, struct op_keys keys, struct error *err) {
    struct byte_map *map = op_config(builder, sizeof *map, err);
    struct op_column column;
    if (!map || !op_read_as(builder, keys.in, TAKES_STRING | TAKES_EITHER_SHAPE, &column, err))
        return false;
    for (int byte = 0; byte < 256; byte++) {
        map->becomes[byte] = (char)(isascii(byte) && (rule == RULE_BOTH || rule == RULE_LOWER) ? tolower(byte) : byte);
        map->stays[byte] = !(isascii(byte) && (rule == RULE_BOTH || rule == RULE_STRIP) && ispunct(byte));
    }
    return op_write(builder, keys.out, column, err) &&
           op_define(builder, (struct op){run_byte_map, map, OP_SHARES_NOTHING});
}

static bool build_standardize(struct op_builder *builder, const json_t *arguments, struct error *err) {
    int rule = json_is_null(json_object_get(arguments, "standardize")) ? RULE_NONE : RULE_BOTH;
    struct op_keys keys;
    return json_get_choice(arguments, "standardize", RULE_NAMES, &rule, err) && op_keys(arguments, &keys, err) &&
           build_byte_map(builder, rule, keys, err);
}

static bool build_lower(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct op_keys keys;
    if (!op_keys_big_vision(arguments, &keys, err))
        return false;
    if (json_is_absent(json_object_get(arguments, "key")) && json_is_absent(json_object_get(arguments, "outkey")))
        keys.out = "text";
    return build_byte_map(builder, RULE_LOWER, keys, err);
}

const struct op_kind STANDARDIZE_OP = {"standardize", PARAMETERS("standardize", KEY_PARAMETERS), 1, build_standardize};
const struct op_kind LOWER_OP = {"lower", PARAMETERS(KEY_PARAMETERS), 0, build_lower};
