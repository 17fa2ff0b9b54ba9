#include "tests/support/json_oracle.h"

#include "lib/base/json.h"
#include "lib/base/saved_text.h"
#include "proto/reader.h"

enum { DEPTH = READER_DEPTH_MAX };

static json_t *value_of(const struct reader *reader, enum token token) {
    switch (token) {
    case TOKEN_OBJECT:
        return json_object();
    case TOKEN_ARRAY:
        return json_array();
    case TOKEN_STRING:
        return json_stringn(reader->text.data, reader->text.size);
    case TOKEN_INTEGER:
        return json_integer(reader->integer);
    case TOKEN_REAL:
        return json_real(reader_real(reader));
    default:
        return token == TOKEN_NULL ? json_null() : json_boolean(token == TOKEN_TRUE);
    }
}

static void take_shortcuts(struct reader *reader, json_t *array) {
    struct span strings[40];
    int64_t integers[3];
    for (size_t i = 0, count = reader_more_strings(reader, strings, COUNT_OF(strings)); i < count; i++)
        json_array_append_new(array, json_stringn(strings[i].data, strings[i].size));
    for (size_t i = 0, count = reader_more_integers(reader, integers, COUNT_OF(integers)); i < count; i++)
        json_array_append_new(array, json_integer(integers[i]));
}

/* NULL if the reader refuses the text. What follows the text looks like more of it, and must not count. */
static json_t *read_tree(struct span text, const struct cpu *cpu, struct arena *arena, struct error *err) {
    char *copy = arena_printf(arena, err, "%*s0\",1,\"\\u0041\"]}", (int)text.size, "");
    memcpy(copy, text.data, text.size);
    struct reader reader;
    if (!reader_open(&reader, copy, text.size, DEPTH, cpu, err))
        return NULL;
    json_t *open[DEPTH + 1] = {json_array()};
    struct span key = {0};
    for (enum token token; (token = reader_next(&reader)) != TOKEN_END;) {
        if (token == TOKEN_ERROR)
            return NULL;
        if (token == TOKEN_KEY)
            key = reader.text;
        if (token == TOKEN_KEY || token == TOKEN_CLOSE)
            continue;
        bool opens = token == TOKEN_ARRAY || token == TOKEN_OBJECT;
        json_t *value = value_of(&reader, token), *parent = open[reader.depth - opens];
        if (json_is_object(parent))
            json_object_setn_new(parent, key.data, key.size, value);
        else
            json_array_append_new(parent, value);
        if (opens)
            open[reader.depth] = value;
        else if (reader.depth > 0 && json_is_array(parent))
            take_shortcuts(&reader, parent);
    }
    return json_array_get(open[0], 0);
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static bool nests_deeper(json_t *value, size_t depth) {
    bool deeper = depth == 0 && (json_is_array(value) || json_is_object(value));
    for (size_t i = 0; !deeper && i < json_array_size(value); i++)
        deeper = nests_deeper(json_array_get(value, i), depth - 1);
    for (void *member = json_object_iter(value); !deeper && member; member = json_object_iter_next(value, member))
        deeper = nests_deeper(json_object_iter_value(member), depth - 1);
    return deeper;
}

bool reader_agrees_with_jansson(struct span text, struct arena *arena, struct error *err) {
    struct json_scope scope;
    json_begin(&scope, arena);
    json_error_t problem;
    struct span bare = without_bom(text);
    json_t *expected = json_loadb(bare.data, bare.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    bool beyond_jansson = !expected && (json_error_code(&problem) == json_error_numeric_overflow ||
                                        json_error_code(&problem) == json_error_null_byte_in_key);
    /* jansson overlooks a NUL after a number or a literal, but RFC 8259 allows none anywhere. */
    if (memchr(text.data, '\0', text.size) || nests_deeper(expected, DEPTH))
        expected = NULL;
    bool agrees = true;
    for (size_t i = 0; cpu_at(i); i++) {
        json_t *actual = read_tree(text, cpu_at(i), arena, err);
        agrees &= beyond_jansson || (expected ? json_equal(actual, expected) : !actual);
    }
    return json_end(&scope, err) && agrees;
}
