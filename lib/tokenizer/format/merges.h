/* The merges of a BPE model, once its pieces are in the draft. */
#pragma once

#include "lib/tokenizer/format/draft.h"

/* Adds the next listed merge, whose texts lie in an arena. */
MUST_USE bool merges_add(struct draft *draft, struct span left, struct span right);

/* The same from a line of merges.txt: two pieces and a space, or a "#version" line. */
MUST_USE bool merges_add_line(struct draft *draft, struct span line);

/* For the formats that list none: adds every way to make `piece` from two others. */
MUST_USE bool merges_derive(struct draft *draft, const struct piece *piece, uint32_t rank);
