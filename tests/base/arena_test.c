#include "lib/base/size.h"
#include "lib/base/vector.h"

#include <criterion/criterion.h>

Test(arena, a_vector_keeps_its_elements_as_it_grows_and_all_memory_returns) {
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    VECTOR(int) numbers = {0};
    for (int i = 0; i < 100000; i++)
        cr_assert(vector_push(&arena, &numbers, &err, i));
    for (int i = 0; i < 100000; i++)
        cr_assert_eq(numbers.data[i], i);
    cr_assert_geq(memory.used, 100000 * sizeof(int));
    arena_release(&arena);
    cr_assert_eq(memory.used, 0);
}

Test(arena, an_overflowing_size_is_refused) {
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    cr_assert_null(arena_alloc(&arena, SIZE_MAX / 2, 4, &err));
    cr_assert_eq(err.code, ERROR_TOO_LARGE);
    cr_assert_eq(memory.used, 0);
}

Test(memory, what_can_never_fit_differs_from_what_cannot_fit_now) {
    struct memory process = {.limit = 10000};
    struct memory first = {.parent = &process};
    struct memory second = {.parent = &process};
    struct error err;
    void *held = memory_alloc(&first, 6000, &err);
    cr_assert_not_null(held);
    cr_assert_null(memory_alloc(&second, 6000, &err));
    cr_assert_eq(err.code, ERROR_OUT_OF_MEMORY);
    cr_assert_null(memory_alloc(&first, 6000, &err));
    cr_assert_eq(err.code, ERROR_TOO_LARGE);
    memory_free(held);
    cr_assert_eq(process.used + first.used + second.used, 0);
}

Test(error, a_message_cut_inside_a_character_stays_utf8) {
    struct error err;
    error_set(&err, ERROR_INVALID_INPUT, "%.2s", "a\xC3\xA9");
    error_prefix(&err, "row %d", 3);
    cr_assert_str_eq(err.message, "row 3: a?");
}
