#include "lib/base/memory.h"

#include <criterion/criterion.h>

/* A block that counts as `size` bytes, with its header. */
static void *take(struct memory *memory, size_t size, struct error *err) {
    struct memory probe = {0};
    void *empty = memory_alloc(&probe, 0, err);
    size_t header = probe.used;
    memory_free(empty);
    return memory_alloc(memory, size - header, err);
}

Test(memory, a_prepaid_share_survives_a_full_parent) {
    struct memory all = {.limit = 1000};
    struct memory share = {.parent = &all, .prepaid = 300};
    struct memory request = {.parent = &share};
    struct error err;
    void *other = take(&all, 900, &err), *prepaid = take(&request, 250, &err);
    cr_assert(other && prepaid && all.used == 900);
    void *beyond = take(&request, 150, &err);
    cr_assert(beyond && all.used == 1000);

    cr_assert_not(memory_alloc(&request, 1, &err));
    cr_assert_eq(err.code, ERROR_OUT_OF_MEMORY);
    cr_assert(request.used == 400 && share.used == 400 && all.used == 1000);
    memory_free(prepaid);
    memory_free(beyond);
    cr_assert(share.used == 0 && all.used == 900);
    memory_free(other);
}

Test(memory, moving_an_account_moves_its_charges) {
    struct memory all = {.limit = 1000};
    struct memory share = {.parent = &all, .prepaid = 300};
    struct memory large = {.parent = &all};
    struct memory request = {.parent = &share};
    struct error err;
    void *block = take(&request, 400, &err);
    memory_move(&request, &large);
    cr_assert(share.used == 0 && large.used == 400 && all.used == 400);
    memory_free(block);
    cr_assert(large.used == 0 && all.used == 0);
}

Test(memory, only_what_can_never_fit_is_too_large) {
    struct memory all = {.limit = 1000};
    struct memory first = {.parent = &all, .limit = 800};
    struct memory second = {.parent = &all, .limit = 800};
    struct error err;
    void *block = take(&first, 600, &err);
    cr_assert_not(take(&second, 600, &err));
    cr_assert_eq(err.code, ERROR_OUT_OF_MEMORY);
    cr_assert_not(take(&second, 801, &err));
    cr_assert_eq(err.code, ERROR_TOO_LARGE);
    memory_free(block);
}
