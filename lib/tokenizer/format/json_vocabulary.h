/* JSON files that hold a vocabulary as an object from token to id. */
#pragma once

#include "lib/tokenizer/format/draft.h"

/* Reads the file into `text`, and parses it as an object. */
MUST_USE bool json_vocabulary_read(struct draft *draft, const char *path, struct span *text, json_t **document);

/* Adds the pieces of an object in such a document. */
MUST_USE bool json_vocabulary_add(struct draft *draft, json_t *vocabulary);
