/* Open addressing with linear probing. A slot is 16 bytes:
 *
 *     short key    head: bytes 0-7             tail: bytes 8-10, then the size + 1    id
 *     long key     head: index in long_keys    tail: 24 bits of its hash, then 0xFF   id
 *
 * Unused bytes are zero, so a free slot is one whose tail is zero. */
#include "lib/vocab/table.h"

#include "lib/base/hash.h"
#include "lib/base/size.h"

#include <xxhash.h>

enum { KEYS_PER_BLOCK = 32, SPARSE_SLOTS_MAX = 1 << 15 };

static const uint32_t LONG_TAIL = 0xFFU << 24;

struct string_slot {
    uint64_t head;
    uint32_t tail;
    int32_t id;
};

struct probe {
    uint64_t head;
    uint32_t tail;
    size_t hash;
};

static ALWAYS_INLINE uint64_t multiply_and_fold(uint64_t a, uint64_t b) {
    __uint128_t product = (__uint128_t)a * b;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

/* With only the first multiplication, a few seeds in a thousand make similar keys cluster badly. */
static ALWAYS_INLINE struct probe short_probe(uint64_t seed, uint64_t head, uint32_t tail) {
    uint64_t mixed = multiply_and_fold(head ^ seed, tail ^ (seed << 32 | seed >> 32));
    return (struct probe){head, tail, multiply_and_fold(mixed, 0x9E3779B97F4A7C15)};
}

static ALWAYS_INLINE struct probe padded_probe(uint64_t seed, struct span key) {
    /* The window that starts INLINE_KEY_MAX - size bytes in masks a key of that size. */
    static const uint8_t MASKS[2 * INLINE_KEY_MAX + 1] = {255, 255, 255, 255, 255, 255, 255, 255, 255, 255, 255};
    if (unlikely(key.size > INLINE_KEY_MAX)) {
        uint64_t hash = XXH3_64bits_withSeed(key.data, key.size, seed);
        return (struct probe){0, LONG_TAIL | (uint32_t)(hash >> 40), hash};
    }
    const uint8_t *mask = MASKS + INLINE_KEY_MAX - key.size;
    uint64_t head;
    uint64_t head_mask;
    uint32_t tail;
    uint32_t tail_mask;
    memcpy(&head, key.data, sizeof head);
    memcpy(&head_mask, mask, sizeof head_mask);
    memcpy(&tail, key.data + sizeof head, sizeof tail);
    memcpy(&tail_mask, mask + sizeof head, sizeof tail_mask);
    return short_probe(seed, head & head_mask, (tail & tail_mask) | (uint32_t)(key.size + 1) << 24);
}

static struct probe any_probe(uint64_t seed, struct span key) {
    char padded[INLINE_KEY_MAX + 1] = {0};
    if (key.size <= INLINE_KEY_MAX) {
        for (size_t i = 0; i < key.size; i++)
            padded[i] = key.data[i];
        key.data = padded;
    }
    return padded_probe(seed, key);
}

/* The slot that holds the key, or the free one where it belongs. */
static ALWAYS_INLINE struct string_slot *slot_for(const struct string_table *table, struct probe probe,
                                                  const struct span *key) {
    for (size_t at = probe.hash;; at++) {
        struct string_slot *slot = &table->slots[at & table->mask];
        if (likely(slot->tail == probe.tail) &&
            (likely(probe.tail < LONG_TAIL) ? likely(slot->head == probe.head)
                                            : span_equal(table->long_keys.data[slot->head], *key)))
            return slot;
        if (slot->tail == 0)
            return slot;
    }
}

static void move_slot(const struct string_table *table, struct string_slot slot) {
    size_t at = slot.tail < LONG_TAIL ? short_probe(table->seed, slot.head, slot.tail).hash
                                      : padded_probe(table->seed, table->long_keys.data[slot.head]).hash;
    while (table->slots[at & table->mask].tail)
        at++;
    table->slots[at & table->mask] = slot;
}

bool string_table_reserve(struct string_table *table, size_t extra, struct arena *arena, struct error *err) {
    size_t old_size = table->slots ? table->mask + 1 : 0;
    size_t needed = size_mul(size_add(table->count, extra), 2);
    if (needed < old_size)
        return true;
    /* A small table is kept sparse, since a mispredicted second probe costs more there than the first. */
    size_t size = 16;
    while ((size <= needed && size < SIZE_MAX / 4) || (size < SPARSE_SLOTS_MAX && size < 4 * needed))
        size *= 2;
    struct string_slot *old_slots = table->slots;
    struct string_slot *slots = arena_zalloc(arena, size, sizeof *slots, err);
    if (!slots)
        return false;
    table->slots = slots;
    table->mask = size - 1;
    if (!old_slots)
        table->seed = random_seed();
    for (size_t i = 0; i < old_size; i++)
        if (old_slots[i].tail)
            move_slot(table, old_slots[i]);
    arena_free(arena, old_slots, old_size * sizeof *old_slots);
    return true;
}

static ALWAYS_INLINE bool occupy(struct string_table *table, struct string_slot *slot, struct probe probe,
                                 struct span key, struct arena *arena, struct error *err) {
    if (probe.tail >= LONG_TAIL) {
        probe.head = table->long_keys.count;
        if (!vector_push(arena, &table->long_keys, err, key))
            return false;
    }
    *slot = (struct string_slot){probe.head, probe.tail, -1};
    table->count++;
    return true;
}

int32_t *string_table_place(struct string_table *table, struct span key, struct arena *arena, struct error *err) {
    if (!string_table_reserve(table, 1, arena, err))
        return NULL;
    struct probe probe = any_probe(table->seed, key);
    struct string_slot *slot = slot_for(table, probe, &key);
    return slot->tail || occupy(table, slot, probe, key, arena, err) ? &slot->id : NULL;
}

int32_t string_table_find(const struct string_table *table, struct span key) {
    const struct string_slot *slot = table->slots ? slot_for(table, any_probe(table->seed, key), &key) : NULL;
    return slot && slot->tail ? slot->id : -1;
}

/* Hashes the next block of keys, starts fetching their slots, and returns how many there are. */
static ALWAYS_INLINE size_t start_block(const struct string_table *table, const struct span *keys, size_t count,
                                        struct probe probes[KEYS_PER_BLOCK]) {
    count = size_min(count, KEYS_PER_BLOCK);
    for (size_t i = 0; i < count; i++) {
        probes[i] = padded_probe(table->seed, keys[i]);
        __builtin_prefetch(&table->slots[probes[i].hash & table->mask]);
    }
    return count;
}

bool string_table_add_all(struct string_table *table, const struct span *keys, const int32_t *ids, size_t count,
                          size_t *added, struct arena *arena, struct error *err) {
    if (!string_table_reserve(table, count, arena, err))
        return false;
    for (*added = 0; *added < count;) {
        struct probe probes[KEYS_PER_BLOCK];
        size_t block = start_block(table, keys + *added, count - *added, probes);
        for (size_t i = 0; i < block; i++, ++*added) {
            struct string_slot *slot = slot_for(table, probes[i], &keys[*added]);
            if (slot->tail)
                return true;
            if (!occupy(table, slot, probes[i], keys[*added], arena, err))
                return false;
            slot->id = ids[*added];
        }
    }
    return true;
}

static ALWAYS_INLINE bool find_probed(const struct string_table *table, struct probe probe, const struct span *key,
                                      int32_t *id) {
    const struct string_slot *slot = slot_for(table, probe, key);
    *id = slot->tail ? slot->id : -1;
    return slot->tail;
}

size_t string_table_find_all(const struct string_table *table, const struct span *keys, size_t count, int32_t *ids) {
    struct string_slot none = {0};
    const struct string_table local = table->slots ? *table : (struct string_table){.slots = &none};
    size_t absent = 0;
    size_t done = 0;
    /* A small table stays in the cache, where fetching ahead only adds work. */
    for (; local.mask < SPARSE_SLOTS_MAX && done < count; done++)
        absent += !find_probed(&local, padded_probe(local.seed, keys[done]), &keys[done], &ids[done]);
    while (done < count) {
        struct probe probes[KEYS_PER_BLOCK];
        size_t block = start_block(&local, keys + done, count - done, probes);
        for (size_t i = 0; i < block; i++, done++)
            absent += !find_probed(&local, probes[i], &keys[done], &ids[done]);
    }
    return absent;
}
