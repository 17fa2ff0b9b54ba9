/* Fills a template. A list of strings makes a list of results; any other value prints as tf.strings.format does. */
#include "lib/base/size.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/vocab/decimal.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { NUMBER_TEXT_MAX = 32 };

/* Input i goes after literal i. */
struct template {
    VECTOR(struct span) literals;
    bool makes_lists;
};

static struct span format_number(const struct column *column, size_t index, char text[NUMBER_TEXT_MAX]) {
    if (column->element == ELEMENT_BOOL)
        return column->booleans[index] ? SPAN("1") : SPAN("0");
    if (column->element != ELEMENT_FLOAT32)
        return decimal_format(column_integer(column, index), text);
    float value = column->float32s[index];
    if (fpclassify(value) == FP_SUBNORMAL)
        value = copysignf(0, value);
    snprintf(text, NUMBER_TEXT_MAX, "%.6g", value);
    if (strtof(text, NULL) != value)
        snprintf(text, NUMBER_TEXT_MAX, "%.9g", value);
    return span_of(text);
}

static bool is_string_list(const struct column *column) {
    return column->element == ELEMENT_STRING && column->offsets;
}

/* `item` says which string of a list. */
static bool append_field(struct arena *arena, byte_vector *text, const struct column *column, size_t row, size_t item,
                         struct error *err) {
    size_t start = column_start(column, row);
    if (column->element == ELEMENT_STRING)
        return bytes_append(arena, text, column->strings[start + (column->offsets ? item : 0)], err);
    if (column->offsets && !bytes_append(arena, text, SPAN("["), err))
        return false;
    for (size_t i = start; i < column_start(column, row + 1); i++) {
        char number[NUMBER_TEXT_MAX];
        if ((i > start && !bytes_append(arena, text, SPAN(" "), err)) ||
            !bytes_append(arena, text, format_number(column, i, number), err))
            return false;
    }
    return !column->offsets || bytes_append(arena, text, SPAN("]"), err);
}

static bool shape_like_lists(const struct op_call *call, struct column *output, struct error *err) {
    size_t *offsets = op_allocate_offsets(call, output, err);
    for (size_t row = 0; offsets && row < call->rows; row++) {
        size_t size = SIZE_MAX;
        for (size_t i = 0; i < call->input_count; i++) {
            if (!is_string_list(call->inputs[i]))
                continue;
            if (size != SIZE_MAX && size != column_row_size(call->inputs[i], row))
                return fail_row(call, row, err, ERROR_INVALID_INPUT,
                                "its lists must be equally long, and have %zu and %zu strings", size,
                                column_row_size(call->inputs[i], row));
            size = column_row_size(call->inputs[i], row);
        }
        offsets[row + 1] = offsets[row] + size;
    }
    return offsets;
}

/* The other fields of a row come again with each string of its lists. */
static bool charge_repeated_fields(const struct op_call *call, const struct column *output, struct error *err) {
    byte_vector fields = {0};
    size_t repeated = 0;
    for (size_t row = 0; row < call->rows; row++) {
        size_t results = column_row_size(output, row);
        if (results < 2)
            continue;
        fields.count = 0;
        for (size_t i = 0; i < call->input_count; i++)
            if (!is_string_list(call->inputs[i]) && !append_field(call->arena, &fields, call->inputs[i], row, 0, err))
                return false;
        repeated = size_add(repeated, size_mul(fields.count, results - 1));
    }
    return op_charge(call, repeated, err);
}

static bool run_strfmt(const struct op_call *call, struct error *err) {
    const struct template *template = call->config;
    struct column *output = call->outputs[0];
    byte_vector text = {0};
    if ((template->makes_lists &&
         !(shape_like_lists(call, output, err) && charge_repeated_fields(call, output, err))) ||
        !op_allocate(call, output, column_items(output), err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        for (size_t item = 0; item < column_row_size(output, row); item++) {
            size_t start = text.count;
            for (size_t i = 0; i < template->literals.count; i++)
                if (!bytes_append(call->arena, &text, template->literals.data[i], err) ||
                    (i < call->input_count && !append_field(call->arena, &text, call->inputs[i], row, item, err)))
                    return false;
            output->strings[column_start(output, row) + item].size = text.count - start;
        }
    }
    /* Only now has the text stopped moving. */
    for (size_t i = 0, start = 0; i < column_items(output); start += output->strings[i++].size)
        output->strings[i].data = text.data + start;
    return true;
}

static bool read_field(struct op_builder *builder, struct span name, struct template *template, struct error *err) {
    const char *key = arena_copy(op_arena(builder), name, err);
    struct op_column column;
    if (key && strpbrk(key, ":!{"))
        return fail(err, ERROR_INVALID_PARAMETER, "{%s}: a field is only a key, with no format or conversion", key);
    if (!key || !op_read_as(builder, key, TAKES_ANY_ELEMENT | TAKES_EITHER_SHAPE, &column, err))
        return false;
    template->makes_lists |= column.type.element == ELEMENT_STRING &&column.type.sequence;
    return true;
}

/* `source` has a NUL behind it. */
static bool parse_template(struct op_builder *builder, struct span source, struct template *template,
                           struct error *err) {
    struct arena *arena = op_arena(builder);
    byte_vector literal = {0};
    for (size_t at = 0; at < source.size; at++) {
        char byte = source.data[at];
        bool brace = byte == '{' || byte == '}';
        if (!brace || source.data[at + 1] == byte) {
            at += brace;
            if (!vector_push(arena, &literal, err, byte))
                return false;
            continue;
        }
        const char *close = byte == '{' ? memchr(source.data + at, '}', source.size - at) : NULL;
        if (!close)
            return fail(err, ERROR_INVALID_PARAMETER, "the template has a lone '%c'; write it twice to mean the brace",
                        byte);
        struct span name = span_slice(source, at + 1, (size_t)(close - source.data));
        at += name.size + 1;
        if (name.size == 0)
            continue;
        if (!read_field(builder, name, template, err) ||
            !vector_push(arena, &template->literals, err, bytes_span(&literal)))
            return false;
        literal = (byte_vector){0};
    }
    return vector_push(arena, &template->literals, err, bytes_span(&literal));
}

static bool build_strfmt(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct template *template = op_config(builder, sizeof *template, err);
    struct span source;
    const char *outkey = "text";
    return template && json_require(arguments, "template", err) && json_get_span(arguments, "template", &source, err) &&
           json_get_string(arguments, "outkey", &outkey, err) && parse_template(builder, source, template, err) &&
           op_write(builder, outkey, op_column_of(ELEMENT_STRING, template->makes_lists), err) &&
           op_define(builder, (struct op){run_strfmt, template, OP_SHARES_NOTHING});
}

const struct op_kind STRFMT_OP = {"strfmt", PARAMETERS("template", "outkey"), 2, build_strfmt};
