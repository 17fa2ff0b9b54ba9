#include "lib/tokenizer/model/merge_table.h"

#include "lib/base/hash.h"

enum { ATTEMPTS = 200, EVICTIONS = 500 };

static const uint64_t EMPTY = UINT64_MAX;

static uint64_t pair_of(const struct merge_slot *slot) {
    return slot->key & ~(uint64_t)NO_RANK;
}

static bool insert(const struct merge_table *table, const struct merge *merge) {
    struct merge_slot homeless = {merge_pair(merge->left, merge->right) | merge->rank, merge->result};
    struct merge_slot *slot = merge_slot(table, pair_of(&homeless), 1);
    if (pair_of(slot) != pair_of(&homeless))
        slot = merge_slot(table, pair_of(&homeless), 0);
    for (size_t i = 0; i < EVICTIONS; i++) {
        struct merge_slot evicted = *slot;
        *slot = homeless;
        if (evicted.key == EMPTY || pair_of(&evicted) == pair_of(&homeless))
            return true;
        homeless = evicted;
        slot = merge_slot(table, pair_of(&homeless), slot == merge_slot(table, pair_of(&homeless), 0));
    }
    return false;
}

bool merge_table_build(struct merge_table *table, const struct merge *merges, size_t count, struct arena *arena,
                       struct error *err) {
    for (size_t i = 0; i < count; i++)
        if (merges[i].rank >= NO_RANK)
            return fail(err, ERROR_UNSUPPORTED, "BPE takes at most %d merges", NO_RANK);
    table->size = count * 5 / 2 + 64; /* Past half full, cuckoo hashing fails. */
    table->slots = arena_alloc(arena, table->size, sizeof *table->slots, err);
    if (!table->slots)
        return false;
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++) {
        table->multipliers[0] = random_seed() | 1;
        table->multipliers[1] = random_seed() | 1;
        memset(table->slots, 0xFF, table->size * sizeof *table->slots);
        size_t placed = 0;
        while (placed < count && insert(table, &merges[placed]))
            placed++;
        if (placed == count)
            return true;
    }
    return fail(err, ERROR_UNSUPPORTED, "the merges cannot be indexed");
}
