/* Literals and regular expressions that match what they match in the reference libraries, or are refused. */
#pragma once

#include "lib/tokenizer/spec.h"
#include "lib/tokenizer/text.h"

struct pattern;

MUST_USE const struct pattern *pattern_build(const struct pattern_spec *spec, struct arena *arena, struct error *err);

/* Sets `workspace->matches` to the matches in `text`, from left to right. Some may be empty. */
MUST_USE bool pattern_find_all(const struct pattern *pattern, struct workspace *workspace, struct span text);

/* What a pattern is known to do at a seam: a lone space between ASCII letters. */
enum seam_effect {
    SEAM_UNKNOWN,
    SEAM_UNTOUCHED,     /* No match holds any of the three, or depends on what lies across them. */
    SEAM_SPACE_MATCHES, /* Likewise, but the space is a match. */
};

enum seam_effect pattern_seam_effect(const struct pattern *pattern);
