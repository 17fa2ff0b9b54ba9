/* The three pre-tokenizers that cut at white space and drop it. */
#include "lib/tokenizer/pretokenizer/scan.h"
#include "lib/tokenizer/pretokenizer/scanners.h"

/* WhitespaceSplit */

static ALWAYS_INLINE struct boundaries plain_boundaries(const struct byte_classes *classes, uint64_t solid) {
    return (struct boundaries){run_starts(solid) | run_starts(classes->white)};
}

static ALWAYS_INLINE size_t plain_word_end(struct span text, size_t start) {
    return skip_run(text, start, TRAIT_WHITE, false);
}

DEFINE_SCANNER(WHITESPACE_SPLIT, plain_boundaries, plain_word_end, .drops_white = true);

/* Whitespace: \w+|[^\w\s]+ */

static ALWAYS_INLINE struct boundaries word_boundaries(const struct byte_classes *classes, uint64_t solid) {
    uint64_t word = classes->upper | classes->lower | classes->digit | classes->underscore;
    return (struct boundaries){run_starts(word) | run_starts(solid & ~word) | run_starts(classes->white)};
}

static ALWAYS_INLINE size_t word_end(struct span text, size_t start) {
    return next_traits(text, &start) & TRAIT_WORD ? skip_run(text, start, TRAIT_WORD, true)
                                                  : skip_run(text, start, TRAIT_WORD | TRAIT_WHITE, false);
}

DEFINE_SCANNER(WHITESPACE, word_boundaries, word_end, .drops_white = true);

/* BertPreTokenizer: each punctuation character is a word too. */

static ALWAYS_INLINE struct boundaries bert_boundaries(const struct byte_classes *classes, uint64_t solid) {
    uint64_t word = solid & (classes->upper | classes->lower | classes->digit | classes->control);
    return (struct boundaries){run_starts(word) | (solid & ~word) | run_starts(classes->white)};
}

static ALWAYS_INLINE size_t isolating_word_end(struct span text, size_t start, uint32_t isolated) {
    return next_traits(text, &start) & isolated ? start : skip_run(text, start, isolated | TRAIT_WHITE, false);
}

static ALWAYS_INLINE size_t bert_word_end(struct span text, size_t start) {
    return isolating_word_end(text, start, TRAIT_BERT_PUNCTUATION);
}

static ALWAYS_INLINE size_t ideograph_word_end(struct span text, size_t start) {
    return isolating_word_end(text, start, TRAIT_BERT_PUNCTUATION | TRAIT_BERT_IDEOGRAPH);
}

DEFINE_SCANNER(BERT, bert_boundaries, bert_word_end, .drops_white = true);
DEFINE_SCANNER(BERT_WITH_IDEOGRAPHS, bert_boundaries, ideograph_word_end, .drops_white = true);

const struct pretokenizer *white_space_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                             struct error *err) {
    (void)arena, (void)err;
    if (spec->kind == PRETOKENIZER_BERT)
        return spec->isolates_ideographs ? &BERT_WITH_IDEOGRAPHS : &BERT;
    return spec->kind == PRETOKENIZER_WHITESPACE ? &WHITESPACE : &WHITESPACE_SPLIT;
}
