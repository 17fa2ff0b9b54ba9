/* Reads a regular expression in either dialect. What comes out means the same in every engine: sets of characters,
 * with their case variants spelled out, and PCRE2 syntax between them. Whatever has no such form is refused. */
#pragma once

#include "lib/tokenizer/spec.h"
#include "lib/unicode/code_set.h"

enum { UNBOUNDED = -1 };

enum regex_item_kind { ITEM_SYNTAX, ITEM_SET, ITEM_REPEAT };

struct regex_item {
    enum regex_item_kind kind;
    const char *syntax; /* SYNTAX; REPEAT: "" if greedy, "?" if lazy, "+" if possessive. */
    code_set set;       /* SET */
    int least, most;    /* REPEAT */
    bool metered;       /* Text that was read on the way here may be read again, so the way counts as work. */
};

typedef VECTOR(struct regex_item) regex_items;

MUST_USE bool regex_parse(const struct pattern_spec *spec, struct arena *arena, regex_items *items, struct error *err);
