/* The one allocator: counted, thread-safe, and able to fail.
 *
 * Accounts form a tree. A block counts against its account and each ancestor, and any of their limits refuses it. */
#pragma once

#include "lib/base/error.h"

#include <stdatomic.h>
#include <stddef.h>

struct memory {
    struct memory *parent;
    size_t limit; /* 0 for none. */
    /* The first this many bytes do not count against the ancestors, because the owner has charged them in advance. An
     * account that has any is for one thread. */
    size_t prepaid;
    atomic_size_t used;
    atomic_size_t fail_countdown; /* If N > 0, the Nth allocation from now is refused: how tests reach error paths. */
};

/* Gives an account, which no other thread is using, another parent. Its blocks exist, so no limit refuses them. */
void memory_move(struct memory *memory, struct memory *parent);

/* A refusal is ERROR_TOO_LARGE if `memory` alone would pass a limit, so that retrying cannot help, and otherwise
 * ERROR_OUT_OF_MEMORY. */
MUST_USE void *memory_alloc(struct memory *memory, size_t size, struct error *err);

/* `block` is NULL or from the same account. On failure it is untouched. */
MUST_USE void *memory_resize(struct memory *memory, void *block, size_t size, struct error *err);
void memory_free(void *block);
