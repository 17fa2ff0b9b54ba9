#include "lib/vocab/table.h"

#include "lib/base/hash.h"
#include "lib/base/size.h"

#include <xxhash.h>

struct string_slot {
    const char *key; /* NULL in a free slot. */
    uint32_t size;
    int32_t id;
};

static struct string_slot *slot_for(const struct string_table *table, struct span key) {
    for (size_t at = XXH3_64bits_withSeed(key.data, key.size, table->seed);; at++) {
        struct string_slot *slot = &table->slots[at & table->mask];
        if (!slot->key || span_equal((struct span){slot->key, slot->size}, key))
            return slot;
    }
}

bool string_table_reserve(struct string_table *table, size_t extra, struct arena *arena, struct error *err) {
    size_t old_size = table->slots ? table->mask + 1 : 0;
    size_t needed = size_mul(size_add(table->count, extra), 2);
    if (needed < old_size)
        return true;
    size_t size = 16;
    while (size <= needed && size < SIZE_MAX / 4)
        size *= 2;
    struct string_table grown = {arena_zalloc(arena, size, sizeof *grown.slots, err), size - 1, table->count,
                                 random_seed()};
    if (!grown.slots)
        return false;
    for (size_t i = 0; i < old_size; i++)
        if (table->slots[i].key)
            *slot_for(&grown, (struct span){table->slots[i].key, table->slots[i].size}) = table->slots[i];
    arena_free(arena, table->slots, old_size * sizeof *table->slots);
    *table = grown;
    return true;
}

int32_t *string_table_place(struct string_table *table, struct span key, struct arena *arena, struct error *err) {
    if (!string_table_reserve(table, 1, arena, err))
        return NULL;
    struct string_slot *slot = slot_for(table, key);
    if (!slot->key) {
        *slot = (struct string_slot){key.size ? key.data : "", (uint32_t)key.size, -1};
        table->count++;
    }
    return &slot->id;
}

int32_t string_table_find(const struct string_table *table, struct span key) {
    const struct string_slot *slot = table->slots ? slot_for(table, key) : NULL;
    return slot && slot->key ? slot->id : -1;
}
