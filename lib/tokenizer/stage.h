/* Normalizers and pre-tokenizers: built once from a spec, into the tokenizer's arena, and then only read.
 * A stage with state puts this struct first in its own. */
#pragma once

#include "lib/tokenizer/spec.h"
#include "lib/tokenizer/text.h"

struct normalizer {
    /* Replaces `text`, which is not empty, or leaves it alone if nothing changes. */
    bool (*apply)(const struct normalizer *self, struct workspace *workspace, struct text *text);
    uint32_t acts_on; /* If not 0, text with none of these traits cannot change, and `apply` is not called. */
    bool local;       /* Text that ends at a seam gives the same result, followed by a space, as it does with the rest
                         behind it. A seam lies between an ASCII letter and a space that another one follows. */
};

struct pretokenizer {
    /* Appends the parts of each of `words` to `parts`. If it rewrites `text`, the parts refer to the new one. */
    bool (*apply)(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                  const struct words *words, struct words *parts);
    bool local;         /* What lies past a seam changes no word before it. */
    bool cuts_at_seams; /* No part reaches across one. */
};

MUST_USE const struct normalizer *normalizer_build(const struct normalizer_spec *spec, struct arena *arena,
                                                   struct error *err);
MUST_USE const struct pretokenizer *pretokenizer_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                       struct error *err);
