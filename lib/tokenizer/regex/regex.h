/* A parsed expression on PCRE2. */
#pragma once

#include "lib/tokenizer/regex/alphabet.h"
#include "lib/tokenizer/text.h"

struct regex;

/* Borrows `alphabet`, but not `items`. */
MUST_USE const struct regex *regex_compile(const regex_items *items, const struct alphabet *alphabet,
                                           struct arena *arena, struct error *err);

/* Fills `workspace->matches`, which is empty. */
MUST_USE bool regex_find_all(const struct regex *regex, struct workspace *workspace, struct span text);
