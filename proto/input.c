#include "proto/input.h"

#include "lib/base/size.h"

#include <math.h>

/* Values taken between two checks of room. */
enum { RUN_MAX = 256 };

static const _Alignas(union value) char PADDED_NOTHING[ARENA_PADDING];

bool check_row_limit(size_t rows, size_t limit, struct error *err) {
    return !limit || rows <= limit ||
           fail(err, ERROR_TOO_LARGE, "the batch has more than %zu rows, the limit (--max-rows). Send smaller batches",
                limit);
}

void *input_extend(struct input *input, size_t count, struct arena *arena, struct error *err) {
    size_t size = size_mul(count, element_size(input->element));
    if (!vector_reserve(arena, &input->values, size, err))
        return NULL;
    input->count += count;
    input->values.count += size;
    return input->values.data + input->values.count - size;
}

static void retract(struct input *input, size_t count) {
    input->count -= count;
    input->values.count -= count * element_size(input->element);
}

size_t input_leading_missing(const struct input *input) {
    size_t rows = 0;
    while (rows < input->missing.count && input->missing.data[rows])
        rows++;
    return rows;
}

bool input_start_rows(struct input *input, struct arena *arena, struct error *err) {
    if (input->nested)
        return true;
    input->nested = true;
    retract(input, input->missing.count);
    for (size_t i = 0; i <= input->missing.count; i++)
        if (!vector_push(arena, &input->offsets, err, 0))
            return false;
    return true;
}

bool input_end_row(struct input *input, struct arena *arena, struct error *err) {
    return vector_push(arena, &input->offsets, err, input->count);
}

static bool mark_present_up_to(struct input *input, size_t rows, struct arena *arena, struct error *err) {
    while (input->missing.count < rows)
        if (!vector_push(arena, &input->missing, err, false))
            return false;
    return true;
}

bool input_add_missing(struct input *input, struct arena *arena, struct error *err) {
    if (!mark_present_up_to(input, input_rows(input), arena, err) || !vector_push(arena, &input->missing, err, true))
        return false;
    if (input->nested)
        return input_end_row(input, arena, err);
    void *value = input_extend(input, 1, arena, err);
    union value empty = input->element == ELEMENT_STRING ? (union value){{PADDED_NOTHING}} : (union value){0};
    return value && memcpy(value, &empty, element_size(input->element));
}

static bool convert(enum element element, struct reader *reader, enum token token, void *value) {
    switch (element) {
    case ELEMENT_STRING:
        *(struct span *)value = reader->text;
        return token == TOKEN_STRING || fail_token(reader, token, "a string");
    case ELEMENT_BOOL:
        *(bool *)value = token == TOKEN_TRUE;
        return token == TOKEN_TRUE || token == TOKEN_FALSE || fail_token(reader, token, "true or false");
    case ELEMENT_INT32:
        *(int32_t *)value = (int32_t)reader->integer;
        return (token == TOKEN_INTEGER && reader->integer == (int32_t)reader->integer) ||
               fail_token(reader, token, "an int32");
    case ELEMENT_INT64:
        *(int64_t *)value = reader->integer;
        return token == TOKEN_INTEGER || fail_token(reader, token, "an int64");
    default:
        *(float *)value = token == TOKEN_INTEGER ? (float)reader->integer
                          : token == TOKEN_REAL  ? (float)reader_real(reader)
                                                 : NAN;
        return isfinite(*(float *)value) || fail_token(reader, token, "a float32");
    }
}

static bool add_value(struct input *input, struct reader *reader, enum token token, struct arena *arena) {
    void *value = input_extend(input, 1, arena, reader->err);
    if (!value || convert(input->element, reader, token, value))
        return value;
    retract(input, 1);
    return false;
}

/* Takes as many of the values that follow as the reader's shortcuts can. */
static bool add_run(struct input *input, struct reader *reader, struct arena *arena) {
    if (input->element != ELEMENT_STRING && !element_is_integer(input->element))
        return true;
    if (!reader_has_more(reader))
        return true;
    void *values = input_extend(input, RUN_MAX, arena, reader->err);
    if (!values)
        return false;
    int64_t wide[RUN_MAX];
    size_t count = input->element == ELEMENT_STRING
                       ? reader_more_strings(reader, values, RUN_MAX)
                       : reader_more_integers(reader, input->element == ELEMENT_INT64 ? values : wide, RUN_MAX);
    for (size_t i = 0; input->element == ELEMENT_INT32 && i < count; i++)
        ((int32_t *)values)[i] = (int32_t)wide[i];
    retract(input, RUN_MAX - count);
    return true;
}

/* Adds the place to an error of meaning. One of syntax has its byte. */
static bool fail_at(struct reader *reader, const char *unit, size_t index) {
    return reader->err->code == ERROR_INVALID_INPUT && fail_in(reader->err, "%s %zu", unit, index);
}

bool input_read_row(struct input *input, struct reader *reader, enum token token, struct arena *arena) {
    if (token == TOKEN_NULL && input->optional)
        return input_add_missing(input, arena, reader->err);
    if (!input->nested)
        return add_value(input, reader, token, arena);
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array");
    for (size_t first = input->count; (token = reader_next(reader)) != TOKEN_CLOSE;) {
        if (!add_value(input, reader, token, arena))
            return fail_at(reader, "item", input->count - first);
        if (!add_run(input, reader, arena))
            return false;
    }
    return input_end_row(input, arena, reader->err);
}

bool input_read(struct input *input, struct reader *reader, enum token token, size_t row_limit, bool is_list,
                struct arena *arena) {
    input->given = true;
    input->bare = token != TOKEN_ARRAY;
    if (input->bare)
        return add_value(input, reader, token, arena);
    while ((token = reader_next(reader)) != TOKEN_CLOSE) {
        bool opens_list = token == TOKEN_ARRAY || (token == TOKEN_NULL && is_list);
        if (opens_list && !input->nested && input_leading_missing(input) == input->count &&
            !input_start_rows(input, arena, reader->err))
            return false;
        if (!input_read_row(input, reader, token, arena))
            return fail_at(reader, "row", input_rows(input));
        if (!input->nested && !add_run(input, reader, arena))
            return false;
        if ((input->nested || !is_list) && !check_row_limit(input_rows(input), row_limit, reader->err))
            return false;
    }
    return true;
}

bool input_read_flat(struct input *input, struct reader *reader, enum token token, struct arena *arena) {
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array");
    for (size_t depth = reader->depth; reader->depth >= depth;) {
        token = reader_next(reader);
        if (token == TOKEN_ARRAY || token == TOKEN_CLOSE)
            continue;
        if (!add_value(input, reader, token, arena))
            return fail_at(reader, "element", input->count);
        if (!add_run(input, reader, arena))
            return false;
    }
    return true;
}

bool input_finish(struct input *input, struct column *column, struct arena *arena, struct error *err) {
    if (input->missing.count > 0 && !mark_present_up_to(input, input_rows(input), arena, err))
        return false;
    *column = (struct column){
        .element = input->element,
        .absent = !input->given,
        .missing = input->missing.data,
        .rows = input_rows(input),
        .offsets = input->nested ? input->offsets.data : NULL,
        .width = 1,
        .values = input->values.data ? input->values.data : (void *)PADDED_NOTHING,
    };
    return true;
}
