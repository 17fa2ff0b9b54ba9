/* jansson is the oracle: on any text, the reader agrees with it on whether it is JSON, and on what it says. */
#include "proto/input.h"

#include "lib/base/utf8.h"
#include "tests/support/exchange.h"

#include <inttypes.h>
#include <stdio.h>

TestSuite(reader, .init = rig_open, .fini = rig_close);

enum { DEPTH = 64 };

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
static json_t *read_tree(struct span text, const struct cpu *cpu) {
    char *copy = arena_printf(&rig.arena, &rig.err, "%*s0\",1,\"\\u0041\"]}", (int)text.size, "");
    memcpy(copy, text.data, text.size);
    struct reader reader;
    if (!reader_open(&reader, copy, text.size, DEPTH, cpu, &rig.err))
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

static void compare_with_oracle(struct span text) {
    struct json_scope scope;
    json_begin(&scope, &rig.arena);
    json_error_t problem;
    json_t *expected = json_loadb(text.data, text.size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    bool beyond_jansson = !expected && (json_error_code(&problem) == json_error_numeric_overflow ||
                                        json_error_code(&problem) == json_error_null_byte_in_key);
    for (size_t i = 0; cpu_at(i) && !beyond_jansson; i++) {
        json_t *actual = read_tree(text, cpu_at(i));
        cr_assert(expected ? json_equal(actual, expected) : !actual, "%s on %.*s", cpu_at(i)->name, (int)text.size,
                  text.data);
    }
    cr_assert(json_end(&scope, &rig.err));
}

static json_t *random_string(uint64_t *seed) {
    static const uint32_t RANGES[][2] = {{0, 0x30},     {'a', 26},       {'\\', 1},
                                         {0x80, 0x780}, {0x800, 0xD000}, {0xE000, 0x102000}};
    char text[200 * UTF8_MAX];
    size_t size = 0, kind = 1;
    for (size_t left = wire_random(seed) % 2 ? wire_random(seed) % 200 : wire_random(seed) % 5; left > 0; left--) {
        if (wire_random(seed) % 8 == 0)
            kind = wire_random(seed) % COUNT_OF(RANGES);
        size += utf8_encode(RANGES[kind][0] + (uint32_t)(wire_random(seed) % RANGES[kind][1]), text + size);
    }
    return json_stringn(text, size);
}

static json_t *random_scalar(uint64_t *seed, size_t kind) {
    if (kind < 2)
        return random_string(seed);
    int64_t number = (int64_t)(wire_random(seed) >> wire_random(seed) % 41);
    if (kind < 4)
        return json_integer(wire_random(seed) % 9 ? number : -number);
    return number % 3 == 0 ? json_real((double)number / 7) : number % 3 == 1 ? json_boolean(number & 1) : json_null();
}

static struct span random_document(uint64_t *seed) {
    static const size_t STYLES[] = {JSON_COMPACT, JSON_ENSURE_ASCII, JSON_INDENT(1) | JSON_ESCAPE_SLASH};
    struct json_scope scope;
    json_begin(&scope, &rig.arena);
    json_t *rows = json_array();
    for (size_t i = wire_random(seed) % 4; i > 0; i--) {
        json_t *row = json_array();
        for (size_t j = wire_random(seed) % 12, kind = wire_random(seed) % 5; j > 0; j--)
            json_array_append_new(row, random_scalar(seed, kind));
        json_array_append_new(rows, row);
    }
    json_t *document =
        json_pack("{so s{so}}", "rows", rows, "\u00e9\n", "", random_scalar(seed, wire_random(seed) % 5));
    struct span text;
    cr_assert(json_end(&scope, &rig.err));
    cr_assert(json_print(&rig.arena, document, STYLES[wire_random(seed) % COUNT_OF(STYLES)], &text, &rig.err));
    return text;
}

Test(reader, agrees_with_jansson_on_random_documents_and_their_mutations) {
    static const char DAMAGE[] = "\"\\,:[]{}0.eE-ud \n\x01\xC3\x80";
    uint64_t seed = 1;
    for (size_t round = 0; round < 600; round++) {
        struct span text = random_document(&seed);
        compare_with_oracle(text);
        compare_with_oracle(span_slice(text, 0, wire_random(&seed) % text.size));
        for (size_t i = 0; i < 8; i++) {
            char *damaged = arena_copy(&rig.arena, text, &rig.err);
            damaged[wire_random(&seed) % text.size] = DAMAGE[wire_random(&seed) % (sizeof DAMAGE - 1)];
            compare_with_oracle((struct span){damaged, text.size});
        }
        arena_release(&rig.arena);
    }
}

Test(reader, agrees_with_jansson_at_the_edges_of_the_grammar) {
    static const char *const TEXTS[] = {"",
                                        " ",
                                        "0",
                                        "-0",
                                        "-",
                                        "01",
                                        "1.",
                                        "1.e1",
                                        ".5",
                                        "1e",
                                        "1e+",
                                        "1E-2",
                                        "+1",
                                        "[1,]",
                                        "[,1]",
                                        "[1 2]",
                                        "{'a'}",
                                        "{'a':}",
                                        "{'a':1,}",
                                        "{1:1}",
                                        "[}",
                                        "[]]",
                                        "tru",
                                        "truex",
                                        "NaN",
                                        "9223372036854775807",
                                        "-9223372036854775808",
                                        "[1,2,03,4,5,6,7,8,9]",
                                        "[1, 2,3, 4.5, 1234567, 12345678, 0, 0, 0, 0]",
                                        "'\\ud83d\\ude00'",
                                        "'\\ud83d'",
                                        "'\\ude00\\ud83d'",
                                        "'\\ud83d\\u0041'",
                                        "'\\u12'",
                                        "'\\u12g4'",
                                        "'\\x'",
                                        "'\\",
                                        "'\\u0000'",
                                        "'\xED\xA0\x80'",
                                        "'\xC0\x80'"};
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        compare_with_oracle(wire_text(TEXTS[i]));
}

static void expect_malformed(const char *text, const char *message) {
    struct json_scope scope;
    json_begin(&scope, &rig.arena);
    cr_expect_null(read_tree(wire_text(text), rig.cpu));
    cr_expect(strstr(rig.err.message, message), "%s", rig.err.message);
    cr_assert(json_end(&scope, &rig.err));
}

Test(reader, names_the_place_and_the_cause) {
    expect_malformed("['ab\\n\\ud800']", "byte 6: a lone surrogate");
    expect_malformed("['ab\xFF']", "byte 4: invalid UTF-8");
    expect_malformed("['a\nb']", "byte 3: a control character");
    expect_malformed("{'a': [1}", "byte 8: expected ',' or ']'");
    expect_malformed("['a", "byte 3: the text ends too early");
}
