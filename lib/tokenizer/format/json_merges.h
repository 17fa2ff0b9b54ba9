/* BPE's merges in tokenizer.json. They name tokens, so they are set aside until the vocabulary has been read. */
#pragma once

#include "lib/tokenizer/format/draft.h"

/* If `text` has well-formed merges, moves them to the draft and leaves an empty array in their place. */
MUST_USE bool json_merges_set_aside(struct draft *draft, struct span *text);

/* `left_over` is the array that the document was left with. */
MUST_USE bool json_merges_add(struct draft *draft, const json_t *left_over);
