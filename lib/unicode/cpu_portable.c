/* Primitives in the compiler's generic vectors, which every target has in some form. */
#include "lib/base/utf8.h"
#include "lib/unicode/cpu_variants.h"

#include <endian.h>

typedef uint8_t lanes __attribute__((vector_size(16)));

/* A bit from each of eight bytes that are 0 or 1. The product gathers them in its top byte. */
static uint64_t gather_bits(uint64_t flags) {
    return le64toh(flags) * 0x0102040810204080U >> 56;
}

static ALWAYS_INLINE uint64_t in_range(const char *block, uint8_t first, uint8_t last) {
    uint64_t bits = 0;
#pragma GCC unroll 4
    for (size_t at = 0; at < BLOCK_SIZE; at += sizeof(lanes)) {
        lanes bytes;
        memcpy(&bytes, block + at, sizeof bytes);
        lanes flags = (lanes)((lanes)(bytes - first) <= (uint8_t)(last - first)) & 1;
        uint64_t halves[2];
        memcpy(halves, &flags, sizeof halves);
        bits |= (gather_bits(halves[0]) | gather_bits(halves[1]) << 8) << at;
    }
    return bits;
}

static void classify(const char *block, struct byte_classes *classes) {
    classify_by_ranges(block, classes, in_range);
}

static uint64_t match(const char *block, const struct byte_set *set) {
    uint64_t bits = 0;
#pragma GCC unroll 16
    for (size_t i = 0; i < BLOCK_SIZE; i++)
        bits = bits * 2 + set->members[(uint8_t)block[BLOCK_SIZE - 1 - i]];
    return bits;
}

static size_t find(struct span text, const struct byte_set *set) {
    const uint8_t *bytes = (const uint8_t *)text.data;
    const uint8_t *members = set->members;
    size_t at = 0;
    while (at + 4 <= text.size &&
           !(members[bytes[at]] | members[bytes[at + 1]] | members[bytes[at + 2]] | members[bytes[at + 3]]))
        at += 4;
    while (at < text.size && !members[bytes[at]])
        at++;
    return at;
}

static bool is_utf8(struct span text) {
    return utf8_valid_prefix(text) == text.size;
}

const struct cpu CPU_PORTABLE = {"portable", always_available, find, match, classify, list_bits_unrolled, is_utf8};
