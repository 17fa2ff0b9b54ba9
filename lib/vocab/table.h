/* A hash table from byte strings to ids, which grows in an arena. All zeros is an empty one. Keys of up to
 * INLINE_KEY_MAX bytes lie in the slots, so finding one touches a single cache line. Longer ones are borrowed. */
#pragma once

#include "lib/base/vector.h"

#include <stdint.h>

enum { INLINE_KEY_MAX = 11 };

struct string_table {
    struct string_slot *slots;
    size_t mask, count;
    uint64_t seed; /* Secret, so that nobody can make keys collide. */
    VECTOR(struct span) long_keys;
};

/* Makes room for `extra` more keys at once. */
MUST_USE bool string_table_reserve(struct string_table *table, size_t extra, struct arena *arena, struct error *err);

/* Where the id of `key` is kept, until the next call. A new key's id is -1, and the caller sets it. */
MUST_USE int32_t *string_table_place(struct string_table *table, struct span key, struct arena *arena,
                                     struct error *err);

/* The id, or -1. */
int32_t string_table_find(const struct string_table *table, struct span key);

/* The next two overlap their cache misses, and read up to 16 bytes of any key, so keys must lie in an arena. */

/* Adds keys until one is there already. `added` says how many came before that. */
MUST_USE bool string_table_add_all(struct string_table *table, const struct span *keys, const int32_t *ids,
                                   size_t count, size_t *added, struct arena *arena, struct error *err);

/* Returns how many it did not find. */
size_t string_table_find_all(const struct string_table *table, const struct span *keys, size_t count, int32_t *ids);
