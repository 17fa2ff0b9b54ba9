/* Normalizers and pre-tokenizers: built once from a spec, into the tokenizer's arena, and then only read.
 * A stage with state puts this struct first in its own. */
#pragma once

#include "lib/base/size.h"
#include "lib/tokenizer/spec.h"
#include "lib/tokenizer/text.h"

/* The workspace's scratch, with room for `count` elements of `size` bytes. */
MUST_USE static inline void *workspace_scratch(struct workspace *workspace, size_t count, size_t size) {
    workspace->scratch.count = 0;
    size_t needed = size_mul(count, size) / sizeof *workspace->scratch.data;
    return vector_reserve(workspace->arena, &workspace->scratch, needed, workspace->err) ? workspace->scratch.data
                                                                                         : NULL;
}

/* Whether a token with this text could reach across a seam. */
static inline bool has_inner_space(struct span text) {
    for (size_t i = 1; i < text.size; i++)
        if (text.data[i] == ' ' && text.data[i - 1] != ' ')
            return true;
    return false;
}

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
