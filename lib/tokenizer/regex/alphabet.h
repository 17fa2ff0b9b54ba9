/* One byte for each group of characters that a pattern cannot tell apart. ASCII stands for itself.
 *
 * PCRE2 sees only these symbols. So its own Unicode tables, which are older, play no part, and any class is a bitmap.
 */
#pragma once

#include "lib/tokenizer/regex/syntax.h"

enum { SYMBOL_COUNT = 256, TABULATED_CHARACTERS = 0x10000 };

struct alphabet {
    uint8_t tabulated[TABULATED_CHARACTERS];
    code_set stretches; /* All characters past ASCII, cut wherever some set starts or ends. */
    uint8_t *stretch_symbols;
    uint32_t samples[SYMBOL_COUNT]; /* A character of each symbol. */
    size_t symbol_count;
};

MUST_USE bool alphabet_for_items(struct alphabet *alphabet, const regex_items *items, struct arena *arena,
                                 struct error *err);

static inline uint8_t alphabet_symbol(const struct alphabet *alphabet, uint32_t code_point) {
    return likely(code_point < TABULATED_CHARACTERS)
               ? alphabet->tabulated[code_point]
               : alphabet->stretch_symbols[code_set_seek(&alphabet->stretches, code_point)];
}
