/* A hash table from byte strings to ids. It borrows its keys, and grows in an arena. All zeros is an empty one. */
#pragma once

#include "lib/base/arena.h"

#include <stdint.h>

struct string_table {
    struct string_slot *slots;
    size_t mask, count;
    uint64_t seed; /* Secret, so that nobody can make keys collide. */
};

/* Makes room for `extra` more keys at once. */
MUST_USE bool string_table_reserve(struct string_table *table, size_t extra, struct arena *arena, struct error *err);

/* Where the id of `key` is kept, until the next call. A new key's id is -1, and the caller sets it. */
MUST_USE int32_t *string_table_place(struct string_table *table, struct span key, struct arena *arena,
                                     struct error *err);

/* The id, or -1. */
int32_t string_table_find(const struct string_table *table, struct span key);
