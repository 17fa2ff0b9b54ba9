/* What the files of primitives share. */
#pragma once

#include "lib/base/size.h"
#include "lib/unicode/cpu.h"

extern const struct cpu CPU_PORTABLE, CPU_AVX2, CPU_NEON;

static inline bool always_available(void) {
    return true;
}

/* These are inlined into each variant, and so compiled with its instructions. */

static ALWAYS_INLINE size_t find_by_blocks(struct span text, const struct byte_set *set,
                                           uint64_t (*match)(const char *, const struct byte_set *)) {
    for (size_t at = 0; at < text.size; at += BLOCK_SIZE) {
        uint64_t hits = match(text.data + at, set);
        if (hits)
            return size_min(at + (size_t)__builtin_ctzll(hits), text.size);
    }
    return text.size;
}

/* Sixteen at a time, whatever the count, so that the loop's branch is predictable. */
static inline size_t list_bits_unrolled(uint64_t bits, uint32_t base, uint32_t *out) {
    size_t count = (size_t)__builtin_popcountll(bits);
    do {
#pragma GCC unroll 16
        for (size_t i = 0; i < 16; i++) {
            out[i] = base + (uint32_t)__builtin_ctzll(bits | 1ULL << 63); /* Any value will do for no bits. */
            bits &= bits - 1;
        }
        out += 16;
    } while (bits);
    return count;
}

static ALWAYS_INLINE void classify_by_ranges(const char *block, struct byte_classes *classes,
                                             uint64_t (*in_range)(const char *, uint8_t, uint8_t)) {
    uint64_t space = in_range(block, ' ', ' ');
    *classes = (struct byte_classes){
        .upper = in_range(block, 'A', 'Z'),
        .lower = in_range(block, 'a', 'z'),
        .digit = in_range(block, '0', '9'),
        .space = space,
        .white = space | in_range(block, '\t', '\r'),
        .newline = in_range(block, '\n', '\n') | in_range(block, '\r', '\r'),
        .apostrophe = in_range(block, '\'', '\''),
        .underscore = in_range(block, '_', '_'),
        .control = in_range(block, 0, 0x1F) | in_range(block, 0x7F, 0x7F),
        .non_ascii = in_range(block, 0x80, 0xFF),
    };
}

/* Lead bytes say where continuation bytes must be, and four of them narrow the byte that follows. A block that ends
 * inside a character is followed by one that starts at that character. */
static ALWAYS_INLINE bool is_utf8_by_ranges(struct span text, uint64_t (*in_range)(const char *, uint8_t, uint8_t)) {
    for (size_t at = 0; at < text.size;) {
        const char *block = text.data + at;
        uint64_t inside = first_bits(text.size - at);
        uint64_t non_ascii = in_range(block, 0x80, 0xFF) & inside;
        if (!non_ascii) {
            at += BLOCK_SIZE;
            continue;
        }
        uint64_t leads = in_range(block, 0xC2, 0xF4) & inside;
        uint64_t long_leads = in_range(block, 0xE0, 0xF4) & inside;
        uint64_t longest_leads = in_range(block, 0xF0, 0xF4) & inside;
        uint64_t below_90 = in_range(block, 0x80, 0x8F);
        uint64_t below_a0 = in_range(block, 0x80, 0x9F);
        uint64_t continuations = in_range(block, 0x80, 0xBF) & inside;
        uint64_t wrong = (continuations ^ (leads << 1 | long_leads << 2 | longest_leads << 3)) |
                         (non_ascii & ~(leads | continuations));
        wrong |=
            inside & ((in_range(block, 0xE0, 0xE0) << 1 & below_a0) | (in_range(block, 0xED, 0xED) << 1 & ~below_a0) |
                      (in_range(block, 0xF0, 0xF0) << 1 & below_90) | (in_range(block, 0xF4, 0xF4) << 1 & ~below_90));
        if (wrong)
            return false;
        uint64_t unfinished = (leads & ~0ULL << 63) | (long_leads & ~0ULL << 62) | (longest_leads & ~0ULL << 61);
        at += unfinished ? (size_t)__builtin_ctzll(unfinished) : BLOCK_SIZE;
    }
    return true;
}
