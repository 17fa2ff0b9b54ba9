/* The pre-tokenizers that work from any pattern or character class, without a scanner of their own. */
#pragma once

#include "lib/tokenizer/stage.h"

MUST_USE const struct pretokenizer *split_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                struct error *err);
MUST_USE const struct pretokenizer *punctuation_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                      struct error *err);
MUST_USE const struct pretokenizer *digits_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                 struct error *err);
MUST_USE const struct pretokenizer *unicode_scripts_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                          struct error *err);
MUST_USE const struct pretokenizer *fixed_length_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                       struct error *err);
