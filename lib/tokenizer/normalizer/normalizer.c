#include "lib/tokenizer/normalizer/builders.h"

static normalizer_builder *const BUILDERS[] = {
    [NORMALIZER_BERT_CLEAN] = substitution_build,
    [NORMALIZER_BERT_IDEOGRAPHS] = substitution_build,
    [NORMALIZER_BERT_ACCENTS] = substitution_build,
    [NORMALIZER_LOWERCASE] = substitution_build,
    [NORMALIZER_NFC] = normal_form_build,
    [NORMALIZER_NFD] = normal_form_build,
    [NORMALIZER_NFKC] = normal_form_build,
    [NORMALIZER_NFKD] = normal_form_build,
    [NORMALIZER_STRIP_ACCENTS] = substitution_build,
    [NORMALIZER_STRIP] = strip_build,
    [NORMALIZER_NMT] = substitution_build,
    [NORMALIZER_PREPEND] = prepend_build,
    [NORMALIZER_REPLACE] = replace_build,
    [NORMALIZER_BYTE_LEVEL] = byte_spelling_build,
    [NORMALIZER_PRECOMPILED] = precompiled_build,
    [NORMALIZER_SENTENCEPIECE] = sentencepiece_normalizer_build,
};

const struct normalizer *normalizer_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    return BUILDERS[spec->kind](spec, arena, err);
}
