/* The three pre-tokenizers that cut at white space and drop it. */
#include "lib/tokenizer/pretokenizer/scan.h"

/* WhitespaceSplit */

static ALWAYS_INLINE struct boundaries plain_boundaries(const struct block *block) {
    return (struct boundaries){run_starts(block->solid) | run_starts(block->ascii.white), .resumable = block->solid};
}

static ALWAYS_INLINE size_t plain_word_end(struct span text, size_t start) {
    return skip_run(text, start, TRAIT_WHITE, false);
}

DEFINE_SCANNER(WHITESPACE_SPLIT, plain_boundaries, plain_word_end, TRAIT_WHITE, .drops_white = true);

/* Whitespace: \w+|[^\w\s]+ */

static ALWAYS_INLINE struct boundaries word_boundaries(const struct block *block) {
    const struct byte_classes *ascii = &block->ascii;
    uint64_t word = ascii->upper | ascii->lower | ascii->digit | ascii->underscore | block->having[0];
    return (struct boundaries){run_starts(word) | run_starts(block->solid & ~word) | run_starts(ascii->white),
                               .resumable = block->solid};
}

static ALWAYS_INLINE size_t word_end(struct span text, size_t start) {
    return next_traits(text, &start) & TRAIT_WORD ? skip_run(text, start, TRAIT_WORD, true)
                                                  : skip_run(text, start, TRAIT_WORD | TRAIT_WHITE, false);
}

DEFINE_SCANNER(WHITESPACE, word_boundaries, word_end, TRAIT_WHITE, {TRAIT_WORD}, .drops_white = true);

/* BertPreTokenizer: each punctuation character is a word too. */

static ALWAYS_INLINE struct boundaries bert_boundaries(const struct block *block) {
    const struct byte_classes *ascii = &block->ascii;
    uint64_t word = block->solid & (ascii->upper | ascii->lower | ascii->digit | ascii->control | ascii->non_ascii) &
                    ~block->having[0];
    uint64_t isolated = block->solid & ~(word | block->continuation);
    return (struct boundaries){run_starts(word) | isolated | run_starts(ascii->white), .resumable = word};
}

static ALWAYS_INLINE size_t isolating_word_end(struct span text, size_t start, uint32_t isolated) {
    return next_traits(text, &start) & isolated ? start : skip_run(text, start, isolated | TRAIT_WHITE, false);
}

#define DEFINE_BERT(name, isolated)                                                                                    \
    static ALWAYS_INLINE size_t name##_word_end(struct span text, size_t start) {                                      \
        return isolating_word_end(text, start, isolated);                                                              \
    }                                                                                                                  \
    DEFINE_SCANNER(name, bert_boundaries, name##_word_end, TRAIT_WHITE, {isolated}, .drops_white = true)

DEFINE_BERT(BERT, TRAIT_BERT_PUNCTUATION);
DEFINE_BERT(BERT_WITH_IDEOGRAPHS, TRAIT_BERT_PUNCTUATION | TRAIT_BERT_IDEOGRAPH);
DEFINE_BERT(NEWER_BERT, TRAIT_NEWER_PUNCTUATION);
DEFINE_BERT(NEWER_BERT_WITH_IDEOGRAPHS, TRAIT_NEWER_PUNCTUATION | TRAIT_BERT_IDEOGRAPH);

const struct pretokenizer *white_space_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                             struct error *err) {
    if (spec->kind == PRETOKENIZER_BERT && spec->newer_unicode)
        return scanner_build(spec->isolates_ideographs ? &NEWER_BERT_WITH_IDEOGRAPHS : &NEWER_BERT, arena, err);
    if (spec->kind == PRETOKENIZER_BERT)
        return scanner_build(spec->isolates_ideographs ? &BERT_WITH_IDEOGRAPHS : &BERT, arena, err);
    return scanner_build(spec->kind == PRETOKENIZER_WHITESPACE ? &WHITESPACE : &WHITESPACE_SPLIT, arena, err);
}
