/* What a tokenizer is, whatever file it came from. Loaders fill a spec; `tokenizer_build` makes the engine from it.
 *
 * Text passes the stages in this order: raw added tokens, normalizers, normalized added tokens, pre-tokenizers, model.
 * Unless a comment says otherwise, a field means what its namesake does in tokenizer.json. */
#pragma once

#include "lib/base/hash.h"
#include "lib/base/vector.h"

#include <stdint.h>

enum { NO_ID = -1, ID_LIMIT = 1 << 24 };

/* U+2581, which SentencePiece and its descendants write for a space. */
#define SPACE_MARKER SPAN("\xE2\x96\x81")

enum pattern_syntax {
    PATTERN_LITERAL,
    PATTERN_ONIGURUMA, /* tokenizer.json */
    PATTERN_RUST,      /* tiktoken */
};

struct pattern_spec {
    enum pattern_syntax syntax;
    struct span text;
};

enum normalizer_kind {
    NORMALIZER_BERT_CLEAN, /* BertNormalizer is these three, with NFD before the third, and then LOWERCASE. */
    NORMALIZER_BERT_IDEOGRAPHS,
    NORMALIZER_BERT_ACCENTS,
    NORMALIZER_LOWERCASE,
    NORMALIZER_NFC,
    NORMALIZER_NFD,
    NORMALIZER_NFKC,
    NORMALIZER_NFKD,
    NORMALIZER_STRIP_ACCENTS,
    NORMALIZER_STRIP,
    NORMALIZER_NMT,
    NORMALIZER_PREPEND,
    NORMALIZER_REPLACE,
    NORMALIZER_BYTE_LEVEL,
    NORMALIZER_PRECOMPILED,
    NORMALIZER_SENTENCEPIECE, /* All of that library's normalizer, but spaces stay spaces: the loader writes its pieces
                                 with U+0020 for U+2581, and this stage turns a typed U+2581 into U+0020. */
};

struct normalizer_spec {
    enum normalizer_kind kind;
    bool newer_unicode;          /* LOWERCASE and the normal forms: that of tokenizers 1.0. */
    bool left, right;            /* STRIP */
    struct pattern_spec pattern; /* REPLACE */
    struct span content;         /* REPLACE, PREPEND */
    struct span charsmap;        /* PRECOMPILED, SENTENCEPIECE: the blob, unchecked and possibly empty. */
    bool add_dummy_prefix, remove_extra_whitespaces, whitespace_as_suffix; /* SENTENCEPIECE */
    VECTOR(struct span) protected_pieces; /* SENTENCEPIECE: user-defined pieces as the file spells them. */
};

enum pretokenizer_kind {
    PRETOKENIZER_BERT,
    PRETOKENIZER_WHITESPACE,
    PRETOKENIZER_WHITESPACE_SPLIT,
    PRETOKENIZER_SPLIT, /* CharDelimiterSplit too, as a literal that is removed. */
    PRETOKENIZER_PUNCTUATION,
    PRETOKENIZER_DIGITS,
    PRETOKENIZER_UNICODE_SCRIPTS,
    PRETOKENIZER_FIXED_LENGTH,
    PRETOKENIZER_METASPACE,
    PRETOKENIZER_BYTE_LEVEL,
};

enum split_behavior {
    SPLIT_REMOVED,
    SPLIT_ISOLATED,
    SPLIT_MERGED_WITH_PREVIOUS,
    SPLIT_MERGED_WITH_NEXT,
    SPLIT_CONTIGUOUS
};

enum prepend_scheme { PREPEND_NEVER, PREPEND_FIRST, PREPEND_ALWAYS };

struct pretokenizer_spec {
    enum pretokenizer_kind kind;
    struct pattern_spec pattern;  /* SPLIT */
    enum split_behavior behavior; /* SPLIT, PUNCTUATION; DIGITS: ISOLATED for individual_digits, else CONTIGUOUS. */
    uint32_t length;              /* FIXED_LENGTH */
    uint32_t replacement;         /* METASPACE */
    enum prepend_scheme prepend;  /* METASPACE; BYTE_LEVEL: ALWAYS for add_prefix_space. */
    bool invert;                  /* SPLIT */
    bool split;                   /* METASPACE; BYTE_LEVEL: use_regex. */
    bool newer_unicode;           /* BERT, PUNCTUATION, DIGITS: that of tokenizers 1.0. */

    /* Not for loaders: `spec_simplify` sets these. */
    bool isolates_ideographs; /* BERT */
    uint32_t replaced;        /* METASPACE: the character that becomes `replacement`. */
};

enum model_kind { MODEL_WORDPIECE, MODEL_BPE, MODEL_UNIGRAM, MODEL_WORDLEVEL };

struct piece {
    struct span text;  /* What the model matches. */
    struct span shown; /* What `tokens` and decoders get, if that differs; otherwise NULL. */
    double score;      /* UNIGRAM */
    int32_t id;
    bool hidden; /* Text never matches it: SentencePiece's control, unknown, unused and byte pieces. */
};

/* The lowest rank merges first, and the leftmost among equals. A later entry for the same pair wins. */
struct merge {
    int32_t left, right, result;
    uint32_t rank;
};

struct model_spec {
    enum model_kind kind;
    VECTOR(struct piece) pieces; /* Of two with one text, the later matches. */
    VECTOR(struct merge) merges;
    int32_t unknown_id;   /* Or NO_ID. */
    double unknown_score; /* UNIGRAM */
    struct span subword_prefix, word_suffix;
    size_t max_word_characters; /* WORDPIECE */
    bool raw_bytes;             /* BPE: pieces are bytes, not UTF-8, as in tiktoken and ByT5. */
    bool was_alphabet;          /* Set by `spec_simplify`: the file spells these raw bytes in ByteLevel's alphabet. */
    bool fuse_unknown;          /* BPE. Unigram always does. */
    bool ignore_merges;
    bool byte_fallback;
    int32_t byte_ids[256]; /* With `byte_fallback`: the ids of <0x00> to <0xFF>, or NO_ID. */
};

struct added_token {
    struct span text;
    int32_t id;
    bool special, normalized, single_word, lstrip, rstrip;
    bool verbatim;      /* Matched in normalized text as it stands, without being normalized itself. */
    bool newer_rules;   /* Matched as by tokenizers 1.0, which has other word characters and no overlaps. */
    bool python_strips; /* Python's white space includes U+001C to U+001F. */
};

/* For qsort and bsearch. */
static inline int compare_added_ids(const void *a, const void *b) {
    return ((const struct added_token *)a)->id - ((const struct added_token *)b)->id;
}

enum template_source { TEMPLATE_TOKEN, TEMPLATE_FIRST, TEMPLATE_SECOND };

struct template_item {
    enum template_source source;
    int32_t type_id;
    int32_t id;              /* TOKEN */
    struct span text;        /* TOKEN */
    bool types_every_window; /* A text: `type_id` holds past its first window too, where it is otherwise 0 or 1. */
};

typedef VECTOR(struct template_item) template_items;

/* What `assemble` wraps around the texts. None is empty: with no post-processor they list just the texts. */
struct templates {
    template_items single, pair;
    template_items bare_single, bare_pair; /* For add_special_tokens: false. */
};

/* ByteLevel's and RobertaProcessing's trim_offsets. */
struct trim_spec {
    bool keeps_first_space; /* Their add_prefix_space. */
};

/* Whose rules hold where the libraries differ. */
enum dialect {
    DIALECT_HUGGING_FACE,
    /* Unigram scores are stored as floats. Unknowns fuse across words. A span runs up to the next token's start. A word
     * starts at each token that starts with a space. */
    DIALECT_SENTENCEPIECE,
};

/* Borrowed throughout: `tokenizer_build` copies what it keeps. */
struct tokenizer_spec {
    enum dialect dialect;
    VECTOR(struct added_token) added_tokens;
    VECTOR(struct normalizer_spec) normalizers;
    VECTOR(struct pretokenizer_spec) pretokenizers;
    struct model_spec model;
    VECTOR(struct trim_spec) trims;
};

MUST_USE bool spec_check(const struct tokenizer_spec *spec, size_t *id_count, struct error *err);
struct digest spec_digest(const struct tokenizer_spec *spec);

/* Whether `id` stands for a piece that may be used. `barred` has a flag for each id, or is NULL. */
static inline bool is_usable(int32_t id, const bool *barred) {
    return id != NO_ID && !(unlikely(barred) && barred[id]);
}
