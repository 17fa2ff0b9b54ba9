#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"
#include "lib/vocab/vocabulary.h"

static bool run_translate(const struct op_call *call, struct error *err) {
    const struct vocabulary *pairs = call->config;
    const struct column *input = call->inputs[0];
    size_t count = column_items(input);
    int32_t *ids = arena_alloc(call->arena, count, sizeof *ids, err);
    if (!ids || !rows_allocate_like(call, input, call->outputs[0], err))
        return false;
    string_table_find_all(&pairs->table, input->strings, count, ids);
    for (size_t i = 0; i < count; i++)
        call->outputs[0]->strings[i] = ids[i] < 0 ? input->strings[i] : pairs->targets[ids[i]];
    return true;
}

static bool build_translate(struct op_builder *builder, const json_t *arguments, struct error *err) {
    const struct vocabulary *pairs = op_vocabulary(builder, "vocabulary", true, err);
    struct op_keys keys;
    struct op_column column;
    return pairs && op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_EITHER_SHAPE, &column, err) &&
           op_write(builder, keys.out, column, err) &&
           op_define(builder, (struct op){run_translate, pairs, OP_SHARES_TEXT});
}

const struct op_kind TRANSLATE_OP = {"translate", PARAMETERS("vocabulary", KEY_PARAMETERS), 1, build_translate};
