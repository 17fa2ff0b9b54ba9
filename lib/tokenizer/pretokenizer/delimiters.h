/* Cuts words at delimiters, in each of the ways that tokenizer.json knows. */
#pragma once

#include "lib/tokenizer/stage.h"

struct delimiters {
    struct pretokenizer stage;
    /* Sets `workspace->matches` to the delimiters in one word. */
    bool (*find)(const struct delimiters *self, struct workspace *workspace, struct span word);
    enum split_behavior behavior;
    bool invert; /* What lies between the matches is the delimiters. */
};

/* The `apply` of such a stage. */
bool delimiters_apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                      const struct words *words, struct words *parts);

/* A stage for which each character with `trait` is a delimiter. No letter or space may have it. */
MUST_USE const struct pretokenizer *trait_delimiters_build(uint32_t trait, enum split_behavior behavior,
                                                           struct arena *arena, struct error *err);
