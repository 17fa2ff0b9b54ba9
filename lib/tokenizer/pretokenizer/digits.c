#include "lib/tokenizer/pretokenizer/delimiters.h"
#include "lib/tokenizer/pretokenizer/general.h"

const struct pretokenizer *digits_build(const struct pretokenizer_spec *spec, struct arena *arena, struct error *err) {
    return trait_delimiters_build(spec->newer_unicode ? TRAIT_NEWER_NUMERIC : TRAIT_NUMERIC, spec->behavior, arena,
                                  err);
}
