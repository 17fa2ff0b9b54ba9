/* Rewrites a spec into one with the same results that is less work to run. */
#pragma once

#include "lib/tokenizer/spec.h"

/* `simple` borrows from `spec`, which is left as it is, and from `arena`. */
MUST_USE bool spec_simplify(const struct tokenizer_spec *spec, struct tokenizer_spec *simple, struct arena *arena,
                            struct error *err);
