/* Each variant against a plain byte-by-byte statement of what it should do. */
#include "lib/base/utf8.h"
#include "lib/unicode/cpu.h"

#include <criterion/criterion.h>
#include <ctype.h>
#include <stdlib.h>

enum { ROUNDS = 3000, TEXT_SIZE = 200 };

static size_t below(unsigned short state[3], size_t limit) {
    return (size_t)nrand48(state) % limit;
}

static void fill(unsigned short state[3], char *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        bytes[i] = (char)below(state, 256);
}

static void check_classes(const struct cpu *cpu, const char *block) {
    struct byte_classes classes;
    cpu->classify(block, &classes);
    struct byte_classes expected = {0};
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        uint8_t byte = (uint8_t)block[i];
        expected.upper |= (uint64_t)(isupper(byte) != 0) << i;
        expected.lower |= (uint64_t)(islower(byte) != 0) << i;
        expected.digit |= (uint64_t)(isdigit(byte) != 0) << i;
        expected.space |= (uint64_t)(byte == ' ') << i;
        expected.white |= (uint64_t)(isspace(byte) != 0) << i;
        expected.newline |= (uint64_t)(byte == '\r' || byte == '\n') << i;
        expected.apostrophe |= (uint64_t)(byte == '\'') << i;
        expected.underscore |= (uint64_t)(byte == '_') << i;
        expected.control |= (uint64_t)(iscntrl(byte) != 0) << i;
        expected.non_ascii |= (uint64_t)(byte >= 0x80) << i;
    }
    cr_assert_arr_eq(&classes, &expected, sizeof classes, "%s", cpu->name);
}

static void check_set(const struct cpu *cpu, struct span text, uint8_t first, uint8_t last) {
    struct byte_set set = {0};
    byte_set_add(&set, first, last);
    uint64_t expected = 0;
    size_t found = text.size;
    for (size_t i = TEXT_SIZE; i-- > 0;) {
        uint8_t byte = (uint8_t)text.data[i];
        bool member = first <= byte && byte <= last;
        expected = expected << 1 | member;
        found = member && i < text.size ? i : found;
    }
    cr_assert_eq(cpu->match(text.data, &set), expected, "%s", cpu->name);
    cr_assert_eq(cpu->find(text, &set), found, "%s", cpu->name);

    uint32_t positions[BLOCK_SIZE];
    uint64_t listed = 0;
    for (size_t i = cpu->list_bits(expected, 7, positions); i-- > 0;)
        listed |= 1ULL << (positions[i] - 7);
    cr_assert_eq(listed, expected, "%s", cpu->name);
}

Test(cpu, classes_and_sets) {
    unsigned short state[3] = {1, 2, 3};
    char bytes[TEXT_SIZE + BLOCK_SIZE];
    for (size_t round = 0; round < ROUNDS; round++) {
        fill(state, bytes, sizeof bytes);
        size_t first = below(state, 140);
        size_t last = first + below(state, round % 2 ? 2 : 100);
        struct span text = {bytes, below(state, TEXT_SIZE)};
        for (size_t i = 0; cpu_at(i); i++) {
            check_classes(cpu_at(i), bytes);
            check_set(cpu_at(i), text, (uint8_t)first, (uint8_t)last);
        }
    }
}

Test(cpu, utf8_with_one_byte_changed_or_cut_short) {
    static const uint32_t EDGES[] = {'a', 0x80, 0x7FF, 0x800, 0xD7FF, 0xE000, 0xFFFF, 0x10000, 0x10FFFF};
    unsigned short state[3] = {4, 5, 6};
    char bytes[TEXT_SIZE + BLOCK_SIZE];
    size_t valid = 0;
    for (size_t round = 0; round < 10 * ROUNDS; round++) {
        fill(state, bytes, sizeof bytes);
        for (size_t at = 0; at < TEXT_SIZE;)
            at += utf8_encode(EDGES[below(state, COUNT_OF(EDGES))], bytes + at);
        bytes[below(state, TEXT_SIZE)] = (char)below(state, 256);
        struct span text = {bytes, below(state, TEXT_SIZE)};
        bool expected = utf8_valid_prefix(text) == text.size;
        valid += expected;
        for (size_t i = 0; cpu_at(i); i++)
            cr_assert_eq(cpu_at(i)->is_utf8(text), expected, "%s, round %zu", cpu_at(i)->name, round);
    }
    cr_assert_gt(valid, ROUNDS);
}

Test(cpu, ill_formed_sequences_of_the_standard) {
    static const char *const ILL_FORMED[] = {"\xC0\x80",         "\xE0\x9F\xBF",     "\xED\xA0\x80", "\xF0\x8F\xBF\xBF",
                                             "\xF4\x90\x80\x80", "\xF5\x80\x80\x80", "\x80",         "\xE2\x82"};
    for (size_t i = 0; i < COUNT_OF(ILL_FORMED); i++)
        cr_assert_eq(utf8_valid_prefix(span_of(ILL_FORMED[i])), 0);
}

Test(cpu, an_unknown_variant_is_named) {
    struct error err;
    cr_assert_null(cpu_select("sse9", &err));
    cr_assert_not_null(strstr(err.message, "sse9"));
}
