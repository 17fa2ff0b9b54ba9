/* BPE's merges by pair of ids, under a perfect hash: a lookup is two loads and no branch.
 *
 * A pair's hash picks a bucket, and the bucket's pilot, found at load, sends each of its pairs to a slot of its own.
 * A slot holds all that is known of its merge, so that one fetch brings it. */
#pragma once

#include "lib/tokenizer/spec.h"

enum {
    MERGE_ID_BITS = 21,
    MERGE_RANK_BITS = 22,
    MERGE_NO_SYMBOL = (1 << MERGE_ID_BITS) - 1, /* An id that merges with nothing. */
    NO_MERGE = (1 << MERGE_RANK_BITS) - 1,      /* The last rank. */
};

struct __attribute__((packed, aligned(4))) merge_slot {
    uint64_t entry; /* The pair above its rank. Ranks are renumbered without gaps. */
    int32_t result;
};

struct merge_table {
    const struct merge_slot *slots;
    const uint16_t *pilots;
    uint64_t multiplier;
    unsigned bucket_shift, slot_shift;
};

/* A pair, and the one slot that could hold it. */
struct merge_probe {
    uint64_t pair;
    const struct merge_slot *slot;
};

MUST_USE bool merge_table_build(struct merge_table *table, const struct merge *merges, size_t count,
                                struct arena *arena, struct error *err);
void merge_table_free(const struct merge_table *table, struct arena *arena);

static inline uint64_t merge_pair(int32_t left, int32_t right) {
    return ((uint64_t)(uint32_t)left << MERGE_ID_BITS | (uint32_t)right) << MERGE_RANK_BITS;
}

static inline uint64_t merge_hash(const struct merge_table *table, uint64_t entry) {
    return (entry >> MERGE_RANK_BITS) * table->multiplier;
}

static inline size_t merge_place(const struct merge_table *table, uint64_t hash, uint16_t pilot) {
    return (hash ^ pilot) * 0x9E3779B97F4A7C15U >> table->slot_shift;
}

static inline struct merge_probe merge_probe(const struct merge_table *table, int32_t left, int32_t right) {
    uint64_t pair = merge_pair(left, right);
    uint64_t hash = merge_hash(table, pair);
    return (struct merge_probe){pair,
                                &table->slots[merge_place(table, hash, table->pilots[hash >> table->bucket_shift])]};
}

/* The pair's rank, or NO_MERGE. */
static inline uint32_t merge_rank(struct merge_probe probe) {
    uint64_t rank = probe.slot->entry ^ probe.pair;
    return (uint32_t)(rank < NO_MERGE ? rank : NO_MERGE);
}
