#include "lib/base/memory.h"

#include <criterion/criterion.h>

Test(memory, a_prepaid_share_survives_a_full_parent) {
    struct memory all = {.limit = 100};
    struct memory share = {.parent = &all, .prepaid = 30};
    struct memory request = {.parent = &share};
    struct error err;
    cr_assert(memory_charge(&all, 90, &err));
    cr_assert(memory_charge(&request, 25, &err));
    cr_assert_eq(all.used, 90);
    cr_assert(memory_charge(&request, 15, &err));
    cr_assert_eq(all.used, 100);

    cr_assert_not(memory_charge(&request, 1, &err));
    cr_assert_eq(err.code, ERROR_OUT_OF_MEMORY);
    cr_assert(request.used == 40 && share.used == 40 && all.used == 100);
    memory_refund(&request, 40);
    cr_assert(share.used == 0 && all.used == 90);
}

Test(memory, moving_an_account_moves_its_charges) {
    struct memory all = {.limit = 100};
    struct memory share = {.parent = &all, .prepaid = 30};
    struct memory large = {.parent = &all};
    struct memory request = {.parent = &share};
    struct error err;
    cr_assert(memory_charge(&request, 40, &err));
    memory_move(&request, &large);
    cr_assert(share.used == 0 && large.used == 40 && all.used == 40);
    memory_refund(&request, 40);
    cr_assert(large.used == 0 && all.used == 0);
}

Test(memory, only_what_can_never_fit_is_too_large) {
    struct memory all = {.limit = 100};
    struct memory first = {.parent = &all, .limit = 80};
    struct memory second = {.parent = &all, .limit = 80};
    struct error err;
    cr_assert(memory_charge(&first, 60, &err));
    cr_assert_not(memory_charge(&second, 60, &err));
    cr_assert_eq(err.code, ERROR_OUT_OF_MEMORY);
    cr_assert_not(memory_charge(&second, 81, &err));
    cr_assert_eq(err.code, ERROR_TOO_LARGE);
}
