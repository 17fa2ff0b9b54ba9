/* Memory with one owner and one end: whatever a request or a load allocates goes in one `arena_release`, so error paths
 * have nothing to undo. One thread uses an arena at a time. Make one with `struct arena arena = {.memory = account};`.
 *
 * ARENA_PADDING readable bytes follow every allocation. Vector code relies on them, so text handed to a tokenizer, a
 * table or a CPU primitive must lie in an arena. */
#pragma once

#include "lib/base/memory.h"
#include "lib/base/span.h"

enum { ARENA_PADDING = 64 };

struct arena {
    struct memory *memory;
    struct arena_block *blocks;
    struct arena_cleanup *cleanups;
    char *next; /* The unused part of the block that small allocations share. */
    size_t room;
};

/* `count` elements of `size` bytes, aligned to 16. Never NULL on success, even for no elements. */
MUST_USE void *arena_alloc(struct arena *arena, size_t count, size_t size, struct error *err);
MUST_USE void *arena_zalloc(struct arena *arena, size_t count, size_t size, struct error *err);

/* Copies with a NUL behind them. */
MUST_USE char *arena_copy(struct arena *arena, struct span bytes, struct error *err);
MUST_USE PRINTF_LIKE(3) char *arena_printf(struct arena *arena, struct error *err, const char *format, ...);

/* Grows or shrinks an allocation of `old_size` bytes, which may move. Large ones are not copied. */
MUST_USE void *arena_resize(struct arena *arena, void *data, size_t old_size, size_t new_size, struct error *err);

/* Gives an allocation of `size` bytes back early, if it is large enough to matter. */
void arena_free(struct arena *arena, void *data, size_t size);

/* Has `arena_release` call `cleanup(object)`, latest first. On failure it is called at once. */
MUST_USE bool arena_defer(struct arena *arena, void (*cleanup)(void *), void *object, struct error *err);

/* The same as `arena_release`, but keeps one small block, so that using the arena again costs next to nothing. */
void arena_clear(struct arena *arena);

/* Frees everything and leaves the arena ready for use. */
void arena_release(struct arena *arena);

/* An arena whose first small allocations lie on the caller's stack, and so cost no call to malloc. Do not clear it. */
struct stack_arena {
    struct arena arena;
    _Alignas(max_align_t) char start[8192 + ARENA_PADDING];
};

static inline struct arena *stack_arena_open(struct stack_arena *stack, struct memory *memory) {
    stack->arena = (struct arena){.memory = memory, .next = stack->start, .room = sizeof stack->start - ARENA_PADDING};
    return &stack->arena;
}
