/* The only code that exists once per CPU family: primitives that classify bytes. Shared code decides what they mean.
 * All may read up to ARENA_PADDING bytes past their text. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/span.h"

#include <stdint.h>

enum { BLOCK_SIZE = 64 };

/* The mask of a block's first `count` bytes. */
static inline uint64_t first_bits(size_t count) {
    return count < BLOCK_SIZE ? (1ULL << count) - 1 : ~0ULL;
}

/* All zeros is the empty set. */
struct byte_set {
    uint8_t rows[2][16];  /* Bit h of rows[t][l] stands for the byte t << 7 | h << 4 | l. */
    uint8_t members[256]; /* The same, for scalar code. */
};

/* Adds `first` to `last`. */
void byte_set_add(struct byte_set *set, uint8_t first, uint8_t last);

/* The ASCII classes that splitters need. Bit i describes byte i of a block. */
struct byte_classes {
    uint64_t upper, lower, digit;
    uint64_t space;   /* U+0020 alone. */
    uint64_t white;   /* U+0009 to U+000D, and U+0020. */
    uint64_t newline; /* CR and LF. */
    uint64_t apostrophe, underscore;
    uint64_t control; /* Below U+0020, and U+007F. */
    uint64_t non_ascii;
};

struct cpu {
    const char *name;
    bool (*available)(void);

    /* The offset of the first byte of `text` that is in `set`, or its size. */
    size_t (*find)(struct span text, const struct byte_set *set);

    /* Bit i tells whether byte i of the block is in `set`. */
    uint64_t (*match)(const char *block, const struct byte_set *set);

    void (*classify)(const char *block, struct byte_classes *classes);

    /* Writes `base` plus the index of each set bit and returns how many. `out` has room for BLOCK_SIZE. */
    size_t (*list_bits)(uint64_t bits, uint32_t base, uint32_t *out);

    bool (*is_utf8)(struct span text);
};

/* The primitives of that name, as TOKSERVE_CPU gives it, or for NULL the fastest that this machine runs. */
MUST_USE const struct cpu *cpu_select(const char *name, struct error *err);

/* Those that this machine runs, by index, and then NULL. */
const struct cpu *cpu_at(size_t index);
