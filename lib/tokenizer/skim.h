/* Steps from one byte of a set to the next, classifying each block of the text once. The sets hold first bytes of
 * characters, so that whole scripts are passed over without being decoded. */
#pragma once

#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/unicode/cpu.h"
#include "lib/unicode/unicode.h"

enum { PLANE_SIZE = 0x10000 };

struct skimmer {
    const struct cpu *cpu;
    const struct byte_set *set;
    struct span text;
    size_t block;
    uint64_t members; /* Of the block, less those that have been passed. */
};

static ALWAYS_INLINE void skim_block(struct skimmer *skimmer, size_t block) {
    skimmer->block = block;
    skimmer->members =
        skimmer->cpu->match(skimmer->text.data + block, skimmer->set) & first_bits(skimmer->text.size - block);
}

static ALWAYS_INLINE struct skimmer skim_start(const struct cpu *cpu, const struct byte_set *set, struct span text) {
    struct skimmer skimmer = {cpu, set, text};
    skim_block(&skimmer, 0);
    return skimmer;
}

/* Gives the offset of the next member, if there is one. */
static ALWAYS_INLINE bool skim(struct skimmer *skimmer, size_t *at) {
    while (!skimmer->members) {
        if (skimmer->block + BLOCK_SIZE >= skimmer->text.size)
            return false;
        skim_block(skimmer, skimmer->block + BLOCK_SIZE);
    }
    *at = skimmer->block + (size_t)__builtin_ctzll(skimmer->members);
    skimmer->members &= skimmer->members - 1;
    return true;
}

/* Passes all members before `at`, which is no earlier than the last one given. */
static ALWAYS_INLINE void skim_past(struct skimmer *skimmer, size_t at) {
    if (likely(at - skimmer->block < BLOCK_SIZE))
        skimmer->members &= ~first_bits(at - skimmer->block);
    else
        skim_block(skimmer, at);
}

struct character {
    size_t start, end;
    uint32_t code_point, traits;
};

void byte_set_add_start(struct byte_set *set, uint32_t code_point);

/* The next character that may start with another byte. */
static inline uint32_t next_start(uint32_t code_point) {
    return (code_point < 0x80 ? code_point : code_point | 0x3F) + 1;
}

/* The bytes that may start a character with one of `traits`, and one with none. */
struct byte_set bytes_with_traits(uint32_t traits);
struct byte_set bytes_without_traits(uint32_t traits);

/* Gives the next character with one of `traits`, if there is one. The skimmer's set is `bytes_with_traits`. */
static ALWAYS_INLINE bool skim_traits(struct skimmer *skimmer, uint32_t traits, struct character *found) {
    while (skim(skimmer, &found->start)) {
        found->end = found->start;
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
