#include "lib/tokenizer/pretokenizer/delimiters.h"
#include "lib/tokenizer/pretokenizer/general.h"

const struct pretokenizer *punctuation_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                             struct error *err) {
    uint32_t trait = spec->newer_unicode ? TRAIT_NEWER_PUNCTUATION : TRAIT_BERT_PUNCTUATION;
    return trait_delimiters_build(trait, spec->behavior, arena, err);
}
