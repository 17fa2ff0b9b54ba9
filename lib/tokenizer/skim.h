/* Steps from one byte of a set to the next, classifying each block of the text once. */
#pragma once

#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/unicode/cpu.h"
#include "lib/unicode/unicode.h"

struct skimmer {
    const struct cpu *cpu;
    const struct byte_set *set;
    struct span text;
    size_t block;
    uint64_t members; /* Of the block. */
};

static ALWAYS_INLINE struct skimmer skim_start(const struct cpu *cpu, const struct byte_set *set, struct span text) {
    return (struct skimmer){cpu, set, text, 0, cpu->match(text.data, set)};
}

/* The first member at or after `at`, or the text's size. */
static ALWAYS_INLINE size_t skim(struct skimmer *skimmer, size_t at) {
    for (; at < skimmer->text.size; at = skimmer->block + BLOCK_SIZE) {
        if (unlikely(at - skimmer->block >= BLOCK_SIZE)) {
            skimmer->block = at;
            skimmer->members = skimmer->cpu->match(skimmer->text.data + at, skimmer->set);
        }
        uint64_t ahead = skimmer->members >> (at - skimmer->block);
        if (likely(ahead))
            return size_min(at + (size_t)__builtin_ctzll(ahead), skimmer->text.size);
    }
    return skimmer->text.size;
}

struct character {
    size_t start, end;
    uint32_t code_point, traits;
};

/* The bytes that may start a character with one of `traits`. */
static inline struct byte_set bytes_with_traits(uint32_t traits) {
    struct byte_set set = {0};
    for (uint8_t byte = 0; byte < 0x80; byte++)
        if (ascii_traits(byte) & traits)
            byte_set_add(&set, byte, byte);
    byte_set_add(&set, 0x80, 0xFF);
    return set;
}

/* Moves `found` on from its end to the next character with one of `traits`, if there is one. The skimmer's set is
 * `bytes_with_traits`. */
static ALWAYS_INLINE bool skim_traits(struct skimmer *skimmer, uint32_t traits, struct character *found) {
    while ((found->end = found->start = skim(skimmer, found->end)) < skimmer->text.size) {
        found->code_point = utf8_next(skimmer->text.data, &found->end);
        found->traits = unicode_traits(found->code_point);
        if (found->traits & traits)
            return true;
    }
    return false;
}

/* The offset of the first two neighbours that are both in `set`, or the text's size. */
static inline size_t find_pair(const struct cpu *cpu, struct span text, const struct byte_set *set) {
    for (size_t at = 0; at + 1 < text.size; at += BLOCK_SIZE - 1) {
        uint64_t members = cpu->match(text.data + at, set) & first_bits(text.size - at);
        if (members & members >> 1)
            return at + (size_t)__builtin_ctzll(members & members >> 1);
    }
    return text.size;
}
