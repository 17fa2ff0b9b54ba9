/* JSON files that hold a vocabulary as an object from token to id. */
#pragma once

#include "lib/tokenizer/format/draft.h"

/* Parses an object from a text that has a NUL behind it. */
MUST_USE bool json_vocabulary_parse(struct draft *draft, struct span text, json_t **document);

/* Adds the pieces of an object in such a document. */
MUST_USE bool json_vocabulary_add(struct draft *draft, json_t *vocabulary);
