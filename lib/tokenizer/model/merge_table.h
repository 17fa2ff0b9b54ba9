/* BPE's merges by pair of ids, in a cuckoo table. Merging waits on one lookup after another, so a lookup reads both of
 * the pair's slots at once, has no branch, and gives all that the next step needs. */
#pragma once

#include "lib/tokenizer/spec.h"

enum {
    MERGE_ID_BITS = 21,
    MERGE_RANK_BITS = 22,
    MERGE_NO_SYMBOL = (1 << MERGE_ID_BITS) - 1, /* An id that merges with nothing. */
    NO_RANK = (1 << MERGE_RANK_BITS) - 1,
};

struct __attribute__((packed, aligned(4))) merge_slot {
    uint64_t key; /* The pair above the rank. */
    int32_t result;
};

struct merge_table {
    struct merge_slot *slots;
    uint64_t size;
    uint64_t multipliers[2];
};

MUST_USE bool merge_table_build(struct merge_table *table, const struct merge *merges, size_t count,
                                struct arena *arena, struct error *err);

static inline uint64_t merge_pair(int32_t left, int32_t right) {
    return (uint64_t)(uint32_t)left << (MERGE_ID_BITS + MERGE_RANK_BITS) | (uint64_t)(uint32_t)right << MERGE_RANK_BITS;
}

static inline struct merge_slot *merge_slot(const struct merge_table *table, uint64_t pair, size_t way) {
    return &table->slots[((pair >> MERGE_RANK_BITS) * table->multipliers[way] >> 32) * table->size >> 32];
}

struct found_merge {
    uint32_t rank;  /* Or NO_RANK. */
    int32_t result; /* Meaningless with NO_RANK. */
};

static ALWAYS_INLINE struct found_merge merge_find(const struct merge_table *table, int32_t left, int32_t right) {
    uint64_t pair = merge_pair(left, right);
    const struct merge_slot *first = merge_slot(table, pair, 0);
    const struct merge_slot *second = merge_slot(table, pair, 1);
    uint64_t first_rank = first->key ^ pair;
    uint64_t second_rank = second->key ^ pair;
    uint64_t rank = first_rank < second_rank ? first_rank : second_rank;
    int32_t choice = (first->result ^ second->result) & -(int32_t)(first_rank < second_rank);
    return (struct found_merge){(uint32_t)(rank < NO_RANK ? rank : NO_RANK), second->result ^ choice};
}
