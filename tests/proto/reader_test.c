/* jansson is the oracle: on any text, the reader agrees with it on whether it is JSON, and on what it says. */
#include "proto/input.h"

#include "lib/base/utf8.h"
#include "tests/support/exchange.h"
#include "tests/support/json_oracle.h"

#include <inttypes.h>
#include <stdio.h>

TestSuite(reader, .init = rig_open, .fini = rig_close);

static void compare_with_oracle(struct span text) {
    cr_assert(reader_agrees_with_jansson(text, &rig.arena, &rig.err), "%.*s", (int)text.size, text.data);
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
    compare_with_oracle(wire_text(text));
    cr_expect(strstr(rig.err.message, message), "%s", rig.err.message);
}

Test(reader, names_the_place_and_the_cause) {
    expect_malformed("\xFF\xFE[", "the text is UTF-16");
    expect_malformed("['ab\\n\\ud800']", "byte 6: a lone surrogate");
    expect_malformed("['ab\xFF']", "byte 4: invalid UTF-8");
    expect_malformed("['a\nb']", "byte 3: a control character");
    expect_malformed("{'a': [1}", "byte 8: expected ',' or ']'");
    expect_malformed("['a", "byte 3: the text ends too early");
}
