#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/pipeline/ops/arguments.h"

#include <ctype.h>

enum { STRETCH = 256 };

typedef VECTOR(struct span) piece_list;

struct split {
    bool (*cut)(const struct op_call *call, struct span text, piece_list *pieces, struct error *err);
    struct span separator;
};

static bool reserve_pieces(const struct op_call *call, piece_list *pieces, size_t extra, struct error *err) {
    return op_check_size(call, pieces->count, err) && vector_reserve(call->arena, pieces, extra, err);
}

/* Lists where words start and end without a branch, since their lengths cannot be predicted. */
static bool cut_at_whitespace(const struct op_call *call, struct span text, piece_list *pieces, struct error *err) {
    static const bool WHITE[256] = {
        ['\t'] = true, ['\n'] = true, ['\v'] = true, ['\f'] = true, ['\r'] = true, [' '] = true};
    size_t edges[STRETCH + 3];
    size_t count = 0;
    bool white = true;
    for (size_t at = 0; at < text.size;) {
        for (size_t end = size_min(at + STRETCH, text.size); at < end; at++) {
            bool now = WHITE[(uint8_t)text.data[at]];
            edges[count] = at;
            count += now != white;
            white = now;
        }
        if (at == text.size && !white)
            edges[count++] = at;
        if (!reserve_pieces(call, pieces, count / 2, err))
            return false;
        for (size_t i = 0; i + 1 < count; i += 2)
            pieces->data[pieces->count++] = span_slice(text, edges[i], edges[i + 1]);
        if (count % 2)
            edges[0] = edges[count - 1];
        count %= 2;
    }
    return true;
}

static bool cut_characters(const struct op_call *call, struct span text, piece_list *pieces, struct error *err) {
    size_t count = utf8_count(text);
    if (!op_check_size(call, pieces->count + count, err) || !reserve_pieces(call, pieces, count, err))
        return false;
    for (size_t at = 0; at < text.size; at += utf8_length(text.data[at]))
        pieces->data[pieces->count++] = (struct span){text.data + at, utf8_length(text.data[at])};
    return true;
}

static bool cut_at_separator(const struct op_call *call, struct span text, piece_list *pieces, struct error *err) {
    struct span separator = ((const struct split *)call->config)->separator;
    for (;;) {
        const char *found = separator.size ? memmem(text.data, text.size, separator.data, separator.size) : NULL;
        size_t size = found ? (size_t)(found - text.data) : text.size;
        if (!reserve_pieces(call, pieces, 1, err))
            return false;
        pieces->data[pieces->count++] = span_slice(text, 0, size);
        if (!found)
            return true;
        text = span_slice(text, size + separator.size, text.size);
    }
}

static bool run_split(const struct op_call *call, struct error *err) {
    const struct split *split = call->config;
    const struct column *input = call->inputs[0];
    size_t *offsets = op_allocate_offsets(call, call->outputs[0], err);
    piece_list pieces = {0};
    if (!offsets || !vector_reserve(call->arena, &pieces, 0, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        for (size_t i = column_start(input, row); i < column_start(input, row + 1); i++)
            if (!split->cut(call, input->strings[i], &pieces, err))
                return false;
        offsets[row + 1] = pieces.count;
    }
    call->outputs[0]->strings = pieces.data;
    return true;
}

/* A separator may stand in the mode's place, unless it could be a mistyped mode. */
static bool is_plainly_a_separator(const json_t *mode) {
    for (size_t i = 0; i < json_string_length(mode); i++)
        if (isalpha((unsigned char)json_string_value(mode)[i]))
            return false;
    return json_is_string(mode);
}

static bool read_mode(const json_t *arguments, struct split *split, struct error *err) {
    static const char *const MODES[] = {"whitespace", "character", NULL};
    const json_t *mode = json_object_get(arguments, "split");
    if (!json_get_span(arguments, "sep", &split->separator, err))
        return false;
    if (split->separator.data && mode)
        return fail(err, ERROR_INVALID_PARAMETER, "takes a mode or sep, not both");
    if (is_plainly_a_separator(mode))
        split->separator = json_span(mode);
    if (split->separator.data || json_is_null(mode)) {
        split->cut = cut_at_separator;
        return split->separator.size || json_is_null(mode) ||
               fail(err, ERROR_INVALID_PARAMETER, "the separator is empty; split('character') cuts everywhere");
    }
    int index = 0;
    if (!json_get_choice(arguments, "split", MODES, &index, err))
        return fail(err, err->code, "%s; give a separator as sep=", err->message);
    split->cut = index ? cut_characters : cut_at_whitespace;
    return true;
}

static bool build_split(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct split *split = op_config(builder, sizeof *split, err);
    struct op_keys keys;
    struct op_column text;
    return split && read_mode(arguments, split, err) && op_keys(arguments, &keys, err) &&
           op_read_as(builder, keys.in, TAKES_STRING | TAKES_EITHER_SHAPE, &text, err) &&
           op_write(builder, keys.out, op_column_of(ELEMENT_STRING, true), err) &&
           op_define(builder, (struct op){run_split, split, OP_SHARES_TEXT});
}

const struct op_kind SPLIT_OP = {"split", PARAMETERS("split", "sep", KEY_PARAMETERS), 1, build_split};
