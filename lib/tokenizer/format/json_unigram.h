/* The `vocab` of a Unigram model, an array of tokens and scores, is read here and not by jansson. The reference rounds
 * a score twice: its digits to a double, and then their quotient by a power of ten. That leaves a quarter of T5's
 * scores one step from jansson's, and ties between paths turn on that step. The array is also most of a large file. */
#pragma once

#include "lib/tokenizer/format/draft.h"

/* If the tokenizer.json in `text`, which has a NUL behind it, has such an array, adds its pieces and makes `text` the
 * document with that array empty. */
MUST_USE bool json_unigram_take_pieces(struct draft *draft, struct span *text);
