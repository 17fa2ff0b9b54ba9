/* Character properties as the reference libraries see them, which is through several Unicode versions at once. */
#pragma once

#include <stdint.h>

enum unicode_trait {
    /* Unicode 16, as in the regex engines. */
    TRAIT_LETTER = 1 << 0, /* L */
    TRAIT_NUMBER = 1 << 1, /* N */
    TRAIT_MARK = 1 << 2,   /* M */
    TRAIT_UPPER = 1 << 3,  /* Lu and Lt */
    TRAIT_LOWER = 1 << 4,  /* Ll */
    TRAIT_WHITE = 1 << 5,  /* White_Space */
    TRAIT_WORD = 1 << 6,   /* Rust's \w */

    /* Unicode 8, as in BERT's stages. */
    TRAIT_BERT_PUNCTUATION = 1 << 7, /* With ASCII's symbols. */
    TRAIT_BERT_IDEOGRAPH = 1 << 8,
    TRAIT_BERT_UNCLEAN = 1 << 9, /* Deleted, or turned into U+0020. */
    TRAIT_BERT_ACCENT = 1 << 10,
};

uint32_t unicode_traits(uint32_t code_point);
