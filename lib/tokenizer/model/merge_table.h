/* BPE's merges by pair of ids, under a perfect hash: a lookup is two loads and no branch.
 *
 * A pair's hash picks a bucket, and the bucket's pilot, found at load, sends each of its pairs to a slot of its own.
 * A slot packs the pair above the index of its merge. Merges are numbered in order of rank. */
#pragma once

#include "lib/tokenizer/spec.h"

enum {
    MERGE_ID_BITS = 21,
    MERGE_INDEX_BITS = 22,
    MERGE_NO_SYMBOL = (1 << MERGE_ID_BITS) - 1, /* An id that merges with nothing. */
    NO_MERGE = (1 << MERGE_INDEX_BITS) - 1,
};

struct merge_table {
    const uint64_t *slots;
    const uint16_t *pilots;
    uint64_t multiplier;
    unsigned bucket_shift, slot_shift;
    const int32_t *results; /* By index. */
    const uint32_t *ranks;  /* By index; NULL if no two merges tie, so that the index will do. */
};

MUST_USE bool merge_table_build(struct merge_table *table, const struct merge *merges, size_t count,
                                struct arena *arena, struct error *err);

static inline uint64_t merge_pair(int32_t left, int32_t right) {
    return (uint64_t)left << MERGE_ID_BITS | (uint64_t)right;
}

static inline size_t merge_slot(const struct merge_table *table, uint64_t hash, uint16_t pilot) {
    return (hash ^ pilot) * 0x9E3779B97F4A7C15U >> table->slot_shift;
}

/* The index of the merge, or NO_MERGE. */
static inline uint32_t merge_find(const struct merge_table *table, int32_t left, int32_t right) {
    uint64_t pair = merge_pair(left, right);
    uint64_t hash = pair * table->multiplier;
    uint64_t slot = table->slots[merge_slot(table, hash, table->pilots[hash >> table->bucket_shift])];
    uint64_t index = slot ^ pair << MERGE_INDEX_BITS;
    return (uint32_t)(index < NO_MERGE ? index : NO_MERGE);
}

/* NO_MERGE ranks last. */
static inline uint32_t merge_rank(const struct merge_table *table, uint32_t index) {
    return table->ranks && index != NO_MERGE ? table->ranks[index] : index;
}
