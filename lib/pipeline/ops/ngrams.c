/* A row's tokens are joined once, and every n-gram is a span of that text. */
#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"

struct widths {
    size_t first, last;
};

struct ngrams {
    VECTOR(struct widths) ranges;
};

static size_t count_ngrams(const struct ngrams *ngrams, size_t tokens) {
    size_t count = 0;
    for (const struct widths *range = ngrams->ranges.data; range < ngrams->ranges.data + ngrams->ranges.count; range++)
        for (size_t width = range->first; width <= size_min(range->last, tokens); width++)
            count = size_add(count, tokens - width + 1);
    return count;
}

/* Writes every token with a space behind it, and returns where each starts and where the last one's space ends. */
static const char **join_tokens(const struct op_call *call, struct error *err) {
    const struct column *input = call->inputs[0];
    size_t count = column_items(input);
    char *text = arena_alloc(call->arena, size_add(column_text_size(input), count + TEXT_SLACK), 1, err);
    const char **starts = text ? arena_alloc(call->arena, count + 1, sizeof *starts, err) : NULL;
    if (!starts)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        starts[i] = text;
        text = text_append(text, input->strings[i]);
        *text++ = ' ';
    }
    starts[count] = text;
    return starts;
}

static bool run_ngrams(const struct op_call *call, struct error *err) {
    const struct ngrams *ngrams = call->config;
    const struct column *input = call->inputs[0];
    struct column *output = call->outputs[0];
    size_t *offsets = op_allocate_offsets(call, output, err);
    if (!offsets)
        return false;
    for (size_t row = 0; row < call->rows; row++)
        offsets[row + 1] = size_add(offsets[row], count_ngrams(ngrams, column_row_size(input, row)));
    const char **starts = op_allocate(call, output, offsets[call->rows], err) ? join_tokens(call, err) : NULL;
    if (!starts)
        return false;
    struct span *next = output->strings;
    for (size_t row = 0; row < call->rows; row++) {
        const char **start = starts + input->offsets[row];
        size_t tokens = column_row_size(input, row);
        for (size_t r = 0; r < ngrams->ranges.count; r++)
            for (size_t width = ngrams->ranges.data[r].first; width <= size_min(ngrams->ranges.data[r].last, tokens);
                 width++)
                for (size_t i = 0; i + width <= tokens; i++)
                    *next++ = (struct span){start[i], (size_t)(start[i + width] - start[i]) - 1};
    }
    return true;
}

/* A number means every width up to it, and a tuple means those widths. */
static bool read_widths(const json_t *value, struct ngrams *ngrams, struct arena *arena, struct error *err) {
    bool listed = json_array_size(value) > 0;
    for (size_t i = 0; i < (listed ? json_array_size(value) : 1); i++) {
        int64_t width = 1;
        if (!json_is_null(value) &&
            !json_as_integer(listed ? json_array_get(value, i) : value, 1, INT32_MAX, &width, err))
            return fail_in(err, "ngrams");
        if (!vector_push(arena, &ngrams->ranges, err, (struct widths){listed ? (size_t)width : 1, (size_t)width}))
            return false;
    }
    return true;
}

static bool build_ngrams(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct ngrams *ngrams = op_config(builder, sizeof *ngrams, err);
    struct op_keys keys;
    struct op_column tokens;
    return ngrams && read_widths(json_object_get(arguments, "ngrams"), ngrams, op_arena(builder), err) &&
           op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_SEQUENCE, &tokens, err) &&
           op_write(builder, keys.out, tokens, err) &&
           op_define(builder, (struct op){run_ngrams, ngrams, OP_SHARES_NOTHING});
}

const struct op_kind NGRAMS_OP = {"ngrams", PARAMETERS("ngrams", KEY_PARAMETERS), 1, build_ngrams};
