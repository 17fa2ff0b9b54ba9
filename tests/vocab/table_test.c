#include "lib/vocab/table.h"

#include <criterion/criterion.h>

enum { LONGEST = 24, VARIANTS = 200, KEY_COUNT = LONGEST * VARIANTS };

/* Keys of NULs that differ only in their size or their last byte, around the size that slots hold. */
static struct span *make_keys(struct arena *arena) {
    struct error err;
    struct span *keys = arena_alloc(arena, KEY_COUNT, sizeof *keys, &err);
    char *bytes = arena_zalloc(arena, KEY_COUNT, LONGEST + 1, &err);
    cr_assert(keys && bytes);
    for (size_t i = 0; i < KEY_COUNT; i++) {
        keys[i] = (struct span){bytes, 1 + i / VARIANTS};
        bytes += keys[i].size;
        bytes[-1] = (char)(i % VARIANTS);
        *bytes++ = '!';
    }
    return keys;
}

Test(table, single_and_block_calls_agree_as_it_grows) {
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    struct string_table table = {0};
    struct span *keys = make_keys(&arena);
    static int32_t ids[KEY_COUNT];
    cr_assert_eq(string_table_find_all(&table, keys, KEY_COUNT, ids), KEY_COUNT);
    for (int32_t i = 0; i < KEY_COUNT; i += 2) {
        int32_t *id = string_table_place(&table, keys[i], &arena, &err);
        cr_assert(id && *id == -1);
        *id = i;
    }
    cr_assert_eq(string_table_find_all(&table, keys, KEY_COUNT, ids), KEY_COUNT / 2);
    for (int32_t i = 0; i < KEY_COUNT; i++)
        cr_assert(ids[i] == (i % 2 ? -1 : i) && string_table_find(&table, keys[i]) == ids[i], "key %d", i);
    cr_assert_eq(string_table_find(&table, (struct span){0}), -1);
    size_t added;
    cr_assert(string_table_add_all(&table, keys + 1, (int32_t[]){7, 8}, 2, &added, &arena, &err));
    cr_assert(added == 1 && string_table_find(&table, keys[1]) == 7 && string_table_find(&table, keys[2]) == 2);
    arena_release(&arena);
}
