/* The pre-tokenizers that real models spend their time in. */
#pragma once

#include "lib/tokenizer/stage.h"

struct scanner_kind;

MUST_USE const struct pretokenizer *scanner_build(const struct scanner_kind *kind, struct arena *arena,
                                                  struct error *err);

/* BERT, WHITESPACE and WHITESPACE_SPLIT. */
const struct pretokenizer *white_space_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                             struct error *err);

/* The scanner that does what this SPLIT does, or NULL. */
const struct scanner_kind *known_pattern(const struct pretokenizer_spec *spec);

MUST_USE const struct pretokenizer *metaspace_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                    struct error *err);

/* Cuts words before each run of the character `marker`. */
MUST_USE const struct pretokenizer *marker_runs_build(struct span marker, struct arena *arena, struct error *err);

/* Only ByteLevel's alphabet: `spec_simplify` has made stages of their own of its prefix and its pattern. */
const struct pretokenizer *alphabet_build(const struct pretokenizer_spec *spec, struct arena *arena, struct error *err);
