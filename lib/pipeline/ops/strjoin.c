#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

static bool run_strjoin(const struct op_call *call, struct error *err) {
    const struct span *glue = call->config;
    const struct column *input = call->inputs[0];
    size_t size = size_add(column_text_size(input), size_mul(column_items(input), glue->size));
    char *text = arena_alloc(call->arena, size_add(size, TEXT_SLACK), 1, err);
    if (!text || !op_allocate(call, call->outputs[0], call->rows, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        const char *start = text;
        for (size_t i = column_start(input, row); i < column_start(input, row + 1); i++)
            text = text_append(i > column_start(input, row) ? text_append(text, *glue) : text, input->strings[i]);
        call->outputs[0]->strings[row] = (struct span){start, (size_t)(text - start)};
    }
    return true;
}

static bool build_strjoin(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct span *glue = op_config(builder, sizeof *glue, err);
    struct op_keys keys;
    struct op_column strings;
    return glue && json_require(arguments, "glue", err) && json_get_span(arguments, "glue", glue, err) &&
           op_keys_big_vision(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_EITHER_SHAPE, &strings, err) &&
           op_write(builder, keys.out, op_column_of(ELEMENT_STRING, false), err) &&
           op_define(builder, (struct op){run_strjoin, glue, OP_SHARES_NOTHING});
}

const struct op_kind STRJOIN_OP = {"strjoin", PARAMETERS("glue", KEY_PARAMETERS), 1, build_strjoin};
