/* What BPE knows of its vocabulary: bpe_build.c works it out, and bpe.c encodes with it. */
#pragma once

#include "lib/tokenizer/model/merge.h"
#include "lib/vocab/table.h"

enum { BYTE_PAIRS = 1 << 16, DIRECT_CHARACTERS = 1 << 16, AFFIX_LIMIT = 32 };

/* The token that a character's own bytes merge into, in part or whole. Where ranks only rise, it can be formed at once,
 * unless a neighbour could take one of those bytes at a lower rank. */
struct head_start {
    uint32_t rank; /* NO_MERGE if the bytes do not merge. */
    uint32_t id : 24;
    uint32_t start : 4, end : 4;
};

struct head_starts {
    struct head_start characters[DIRECT_CHARACTERS];
    /* By the bytes on either side of a character's edge: the lowest rank at which a part of it merges across. */
    uint32_t left_edges[BYTE_PAIRS], right_edges[BYTE_PAIRS];
};

struct bpe {
    struct model model;
    struct merge_table merges;
    struct string_table other_symbols; /* Those that `symbols` has no room for, and all with an affix. */
    struct string_table whole_words;   /* With ignore_merges: the pieces that merging would not give. */
    int32_t *symbols;                  /* The id of each byte, or of each of the first DIRECT_CHARACTERS characters. */
    const struct head_starts *head_starts; /* May be NULL. */
    struct span prefix, suffix;
    bool raw_bytes, was_alphabet, fuse_unknown;
    uint64_t joins[BYTE_PAIRS / 64]; /* Whether any merge has these two bytes on either side of its joint. */
};

/* Within a script the left byte varies most, so it goes last: neighbours then share cache lines. */
static inline size_t byte_pair(char left, char right) {
    return (size_t)(uint8_t)right << 8 | (uint8_t)left;
}

MUST_USE bool bpe_encode(const struct model *model, struct model_work *work, struct word_job *jobs, size_t count);
