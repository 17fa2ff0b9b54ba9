/* The rows of the table in normalizer.c. */
#pragma once

#include "lib/tokenizer/stage.h"

typedef const struct normalizer *normalizer_builder(const struct normalizer_spec *spec, struct arena *arena,
                                                    struct error *err);

normalizer_builder byte_spelling_build, normal_form_build, precompiled_build, prepend_build, replace_build,
    sentencepiece_normalizer_build, strip_build, substitution_build;
