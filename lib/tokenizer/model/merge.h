/* BPE's loop: merge the best-ranked pair of neighbours, the leftmost among equals, until none is listed. */
#pragma once

#include "lib/tokenizer/model/merge_table.h"
#include "lib/tokenizer/model/model.h"

/* Merges `count` symbols and appends the result to `work->tokens`. The symbols may lie in that vector, past its end. */
MUST_USE bool merge_symbols(const struct merge_table *table, struct model_work *work, const struct word_token *symbols,
                            size_t count);
