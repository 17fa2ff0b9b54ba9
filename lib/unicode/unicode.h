/* Character properties as the reference libraries see them, which is through several Unicode versions at once. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum unicode_trait {
    /* Unicode 16. Oniguruma and Rust's regex agree on all but \w. */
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
    TRAIT_BERT_DELETED = 1 << 11,

    /* Unicode 9, as in the normal forms. The first four describe a character that stands alone. */
    TRAIT_CHANGES_IN_NFD = 1 << 12,
    TRAIT_CHANGES_IN_NFKD = 1 << 13,
    TRAIT_CHANGES_IN_NFC = 1 << 14,
    TRAIT_CHANGES_IN_NFKC = 1 << 15,
    TRAIT_COMBINES = 1 << 16,        /* Composes with some character before it. */
    TRAIT_REORDERS = 1 << 17,        /* Has a combining class, and no canonical decomposition. */
    TRAIT_STRIPPED_ACCENT = 1 << 18, /* M */

    /* Unicode 17, as in Rust's standard library. */
    TRAIT_HAS_LOWERCASE = 1 << 19, /* Past ASCII. */
    TRAIT_NUMERIC = 1 << 20,

    TRAIT_NMT_UNCLEAN = 1 << 21, /* Deleted, or turned into U+0020. */
    TRAIT_NMT_DELETED = 1 << 22,

    TRAIT_ATTACHES = 1 << 23, /* Once decomposed, it may reorder or compose with what stands before it. */

    /* As in tokenizers 1.0. The records hold its data, so older stages pass over what the last two mark. */
    TRAIT_NEWER_PUNCTUATION = 1 << 24, /* Unicode 16, with ASCII's symbols. */
    TRAIT_NEWER_NUMERIC = 1 << 25,
    TRAIT_NEWER_WORD = 1 << 26,       /* For single_word. */
    TRAIT_NEWLY_LOWERED = 1 << 27,    /* Has a lower case only there. */
    TRAIT_NEWLY_NORMALIZED = 1 << 28, /* Decomposes, reorders or combines only there. */
};

/* Grapheme_Cluster_Break in Unicode 17, with Extended_Pictographic and Indic_Conjunct_Break folded in. */
enum grapheme_class {
    GRAPHEME_OTHER,
    GRAPHEME_PICTOGRAPH,
    GRAPHEME_CONSONANT,
    GRAPHEME_CONTROL,
    GRAPHEME_CR,
    GRAPHEME_LF,
    GRAPHEME_EXTEND,
    GRAPHEME_LINKER,     /* An Extend that joins consonants. */
    GRAPHEME_NON_JOINER, /* An Extend that keeps them apart. */
    GRAPHEME_JOINER,
    GRAPHEME_SPACING_MARK,
    GRAPHEME_PREPEND,
    GRAPHEME_REGION,
    GRAPHEME_L,
    GRAPHEME_V,
    GRAPHEME_T,
    GRAPHEME_LV,
    GRAPHEME_LVT,
};

struct unicode_record {
    /* Where each mapping starts in UNICODE_SEQUENCES, and runs up to a 0; or 0 for none. Hangul syllables have none. */
    uint16_t lowercase, canonical, compatible;
    uint8_t combining_class;
    uint8_t script_group; /* What the UnicodeScripts pre-tokenizer keeps together. 0 goes with any group. */
    uint8_t grapheme_class;
};

enum { UNICODE_BLOCK = 64, DECOMPOSITION_MAX = 18 };

/* Two-level tables: blocks of code points with equal values share their storage. */
extern const uint16_t UNICODE_TRAIT_BLOCKS[], UNICODE_RECORD_BLOCKS[], UNICODE_RECORD_VALUES[];
extern const uint32_t UNICODE_TRAIT_VALUES[], UNICODE_SEQUENCES[];
extern const struct unicode_record UNICODE_RECORDS[];

static inline uint32_t unicode_traits(uint32_t code_point) {
    size_t block = UNICODE_TRAIT_BLOCKS[code_point / UNICODE_BLOCK];
    return UNICODE_TRAIT_VALUES[block * UNICODE_BLOCK + code_point % UNICODE_BLOCK];
}

/* The same in one load. */
static inline uint32_t ascii_traits(uint8_t byte) {
    return UNICODE_TRAIT_VALUES[byte];
}

static inline const struct unicode_record *unicode_record(uint32_t code_point) {
    size_t block = UNICODE_RECORD_BLOCKS[code_point / UNICODE_BLOCK];
    return &UNICODE_RECORDS[UNICODE_RECORD_VALUES[block * UNICODE_BLOCK + code_point % UNICODE_BLOCK]];
}

enum decomposition { DECOMPOSITION_CANONICAL, DECOMPOSITION_COMPATIBLE };

/* Writes the full decomposition, which may be just the character, and returns its length. */
size_t unicode_decompose(uint32_t code_point, enum decomposition kind, uint32_t parts[DECOMPOSITION_MAX]);

/* The primary composite of two characters, or 0. */
uint32_t unicode_compose(uint32_t first, uint32_t second);
