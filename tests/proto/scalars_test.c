#include "proto/scalars.h"

#include "tests/support/exchange.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

TestSuite(scalars, .init = rig_open, .fini = rig_close);

static void expect_integer(int64_t value) {
    char actual[INTEGER_SIZE_MAX + PRINT_SLACK], expected[INTEGER_SIZE_MAX + 1];
    *put_integer(actual, value) = '\0';
    snprintf(expected, sizeof expected, "%" PRId64, value);
    cr_assert_str_eq(actual, expected);
    put_any_entry(actual, digit_table(GROUP_TABLE_SIZE), value)[-1] = '\0';
    cr_assert_str_eq(actual, expected);
}

Test(scalars, integers_print_as_printf_prints_them) {
    expect_integer(INT64_MIN);
    expect_integer(INT64_MAX);
    for (int64_t power = 1; power <= INT64_MAX / 10; power *= 10)
        for (int64_t step = -1; step <= 1; step++) {
            expect_integer(power + step);
            expect_integer(-power + step);
        }
}

Test(scalars, the_table_holds_every_integer_it_promises) {
    const uint64_t *table = digit_table(DIGIT_TABLE_LIMIT);
    size_t wrong = 0;
    for (int value = -1; value <= DIGIT_TABLE_LIMIT; value++) {
        char actual[16], expected[16];
        *put_entry(actual, table[value]) = '\0';
        snprintf(expected, sizeof expected, "%d,", value);
        wrong += strcmp(actual, expected) != 0;
    }
    cr_assert_eq(wrong, 0);
}

Test(scalars, floats_read_back_unchanged_and_fit_their_room) {
    uint64_t seed = 2;
    size_t wrong = 0;
    for (size_t i = 0; i < 200000; i++) {
        uint32_t bits = (uint32_t)wire_random(&seed);
        char text[FLOAT_SIZE_MAX + PRINT_SLACK];
        float value;
        memcpy(&value, &bits, sizeof value);
        *put_float(text, value) = '\0';
        wrong += isfinite(value) && ((float)strtod(text, NULL) != value || strlen(text) > FLOAT_SIZE_MAX);
    }
    cr_assert_eq(wrong, 0);
    char text[FLOAT_SIZE_MAX + PRINT_SLACK];
    *put_float(text, 0.1F) = '\0';
    cr_expect_str_eq(text, "0.1");
    *put_float(text, -3) = '\0';
    cr_expect_str_eq(text, "-3.0");
}

Test(scalars, jansson_reads_strings_back) {
    uint64_t seed = 3;
    for (size_t round = 0; round < 2000; round++) {
        char text[40], printed[6 * sizeof text + 2 + PRINT_SLACK];
        struct span string = {text, wire_random(&seed) % sizeof text};
        for (size_t i = 0; i < string.size; i++)
            text[i] = (char)(wire_random(&seed) % 6 ? 'a' : wire_random(&seed) % 128);
        struct span json = {printed, (size_t)(put_string(printed, string) - printed)};
        cr_assert_eq(json.size, string_size(string));
        json_t *value = json_parse(&rig.arena, json, 0, &rig.err);
        cr_assert(value && span_equal(json_span(value), string));

        char listed[sizeof printed];
        string.data = arena_copy(&rig.arena, string, &rig.err);
        cr_assert_eq(put_strings(listed, &string, 1) - listed, json.size + 1);
        cr_assert(strings_size(&string, 1) == json.size + 1 && memcmp(listed, printed, json.size) == 0);
    }
}
