#include "lib/tokenizer/model/merge_table.h"

#include "lib/base/hash.h"
#include "lib/base/size.h"

#include <stdlib.h>

enum { PAIRS_PER_BUCKET = 4, BUCKET_LIMIT = 32, ATTEMPTS = 32 };

static const struct merge_slot EMPTY_SLOT = {UINT64_MAX};

struct builder {
    struct merge_table *table;
    struct merge_slot *slots;
    uint16_t *pilots;
    size_t slot_count, bucket_count;
    struct merge_slot *entries; /* Slot contents, in the order given. */
    size_t entry_count;
    uint32_t *heads, *links; /* Each bucket's list of entries, the latest first, as index + 1. */
    uint8_t *sizes;
};

static int compare_ranks(const void *a, const void *b, void *merges) {
    const struct merge *left = (const struct merge *)merges + *(const uint32_t *)a;
    const struct merge *right = (const struct merge *)merges + *(const uint32_t *)b;
    return (left->rank > right->rank) - (left->rank < right->rank);
}

static void make_entries(struct builder *builder, const struct merge *merges) {
    size_t count = builder->entry_count;
    uint32_t *order = builder->links;
    bool is_sorted = true;
    for (uint32_t i = 0; i < count; i++) {
        order[i] = i;
        is_sorted &= i == 0 || merges[i - 1].rank <= merges[i].rank;
    }
    if (!is_sorted)
        qsort_r(order, count, sizeof *order, compare_ranks, (void *)merges);
    uint32_t rank = 0;
    for (size_t i = 0; i < count; i++) {
        const struct merge *merge = &merges[order[i]];
        rank += i > 0 && merge->rank != merges[order[i - 1]].rank;
        builder->entries[order[i]] = (struct merge_slot){merge_pair(merge->left, merge->right) | rank, merge->result};
    }
}

static uint64_t hash_of(const struct builder *builder, struct merge_slot slot) {
    return merge_hash(builder->table, slot.entry);
}

/* Of two entries for one pair only the later is listed. */
static bool fill_buckets(struct builder *builder) {
    memset(builder->heads, 0, builder->bucket_count * sizeof *builder->heads);
    memset(builder->sizes, 0, builder->bucket_count);
    for (size_t i = builder->entry_count; i-- > 0;) {
        uint64_t hash = hash_of(builder, builder->entries[i]);
        size_t bucket = hash >> builder->table->bucket_shift;
        uint32_t twin = builder->heads[bucket];
        while (twin && hash_of(builder, builder->entries[twin - 1]) != hash)
            twin = builder->links[twin - 1];
        if (twin)
            continue;
        if (++builder->sizes[bucket] > BUCKET_LIMIT)
            return false;
        builder->links[i] = builder->heads[bucket];
        builder->heads[bucket] = (uint32_t)i + 1;
    }
    return true;
}

static bool place_bucket(struct builder *builder, size_t bucket) {
    struct merge_slot entries[BUCKET_LIMIT];
    size_t count = 0;
    for (uint32_t link = builder->heads[bucket]; link; link = builder->links[link - 1])
        entries[count++] = builder->entries[link - 1];
    for (unsigned pilot = 0; pilot <= UINT16_MAX; pilot++) {
        size_t places[BUCKET_LIMIT];
        size_t placed = 0;
        for (; placed < count; placed++) {
            places[placed] = merge_place(builder->table, hash_of(builder, entries[placed]), (uint16_t)pilot);
            if (builder->slots[places[placed]].entry != EMPTY_SLOT.entry)
                break;
            builder->slots[places[placed]] = entries[placed];
        }
        builder->pilots[bucket] = (uint16_t)pilot;
        if (placed == count)
            return true;
        while (placed > 0)
            builder->slots[places[--placed]] = EMPTY_SLOT;
    }
    return false;
}

/* The fullest buckets go first, while there is most room. */
static bool try_multiplier(struct builder *builder) {
    builder->table->multiplier = random_seed() | 1;
    for (size_t i = 0; i < builder->slot_count; i++)
        builder->slots[i] = EMPTY_SLOT;
    if (!fill_buckets(builder))
        return false;
    for (size_t size = BUCKET_LIMIT; size > 0; size--)
        for (size_t bucket = 0; bucket < builder->bucket_count; bucket++)
            if (builder->sizes[bucket] == size && !place_bucket(builder, bucket))
                return false;
    return true;
}

static unsigned bits_for(size_t count) {
    return 64 - (unsigned)__builtin_clzll(count | 1);
}

static bool build(struct merge_table *table, const struct merge *merges, size_t count, struct arena *arena,
                  struct arena *temporary, struct error *err) {
    unsigned slot_bits = bits_for(count + count / 8);
    unsigned bucket_bits = bits_for(count / PAIRS_PER_BUCKET);
    struct builder builder = {table, .slot_count = (size_t)1 << slot_bits, .bucket_count = (size_t)1 << bucket_bits,
                              .entry_count = count};
    if (!(builder.slots = arena_alloc(arena, builder.slot_count, sizeof *builder.slots, err)) ||
        !(builder.pilots = arena_zalloc(arena, builder.bucket_count, sizeof *builder.pilots, err)) ||
        !(builder.entries = arena_alloc(temporary, count, sizeof *builder.entries, err)) ||
        !(builder.links = arena_alloc(temporary, count, sizeof *builder.links, err)) ||
        !(builder.heads = arena_alloc(temporary, builder.bucket_count, sizeof *builder.heads, err)) ||
        !(builder.sizes = arena_alloc(temporary, builder.bucket_count, 1, err)))
        return false;
    *table = (struct merge_table){builder.slots, builder.pilots, .bucket_shift = 64 - bucket_bits,
                                  .slot_shift = 64 - slot_bits};
    make_entries(&builder, merges);
    for (size_t attempt = 0; attempt < ATTEMPTS; attempt++)
        if (try_multiplier(&builder))
            return true;
    return fail(err, ERROR_UNSUPPORTED, "the merges cannot be indexed");
}

bool merge_table_build(struct merge_table *table, const struct merge *merges, size_t count, struct arena *arena,
                       struct error *err) {
    if (count > NO_MERGE)
        return fail(err, ERROR_UNSUPPORTED, "BPE takes at most %d merges", NO_MERGE);
    struct arena temporary = {.memory = arena->memory};
    bool built = build(table, merges, count, arena, &temporary, err);
    arena_release(&temporary);
    return built;
}

void merge_table_free(const struct merge_table *table, struct arena *arena) {
    arena_free(arena, (void *)table->slots, sizeof *table->slots << (64 - table->slot_shift));
    arena_free(arena, (void *)table->pilots, sizeof *table->pilots << (64 - table->bucket_shift));
}
