#include "lib/base/arena.h"

#include "lib/base/size.h"

#include <stdarg.h>
#include <stdio.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define ARENA_NO_SHARING
#endif
#endif

/* Larger allocations get a block each. Under AddressSanitizer all do, so that it sees their bounds. */
#if defined(__SANITIZE_ADDRESS__) || defined(ARENA_NO_SHARING)
static const size_t SMALL_MAX = 0;
#else
static const size_t SMALL_MAX = 8192;
#endif

enum { ALIGNMENT = 16, SHARED_BLOCK_SIZE = 32768 };

struct arena_block {
    _Alignas(ALIGNMENT) struct arena_block *next;
    struct arena_block *previous;
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*function)(void *);
    void *object;
};

static void point_neighbours_at(struct arena *arena, struct arena_block *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block;
    if (block->next)
        block->next->previous = block;
}

static void unlink_block(struct arena *arena, const struct arena_block *block) {
    *(block->previous ? &block->previous->next : &arena->blocks) = block->next;
    if (block->next)
        block->next->previous = block->previous;
}

/* Makes a block, or resizes the one that holds `data`. */
static void *resize_block(struct arena *arena, void *data, size_t size, struct error *err) {
    struct arena_block *block = data ? (struct arena_block *)data - 1 : NULL;
    block = memory_resize(arena->memory, block, size_add(size, sizeof *block + ARENA_PADDING), err);
    if (!block)
        return NULL;
    if (!data)
        *block = (struct arena_block){.next = arena->blocks};
    point_neighbours_at(arena, block);
    return block + 1;
}

void *arena_alloc(struct arena *arena, size_t count, size_t size, struct error *err) {
    size_t bytes = size_mul(count, size);
    if (bytes >= SMALL_MAX)
        return resize_block(arena, NULL, bytes, err);
    bytes = (bytes + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    if (bytes >= arena->room) {
        char *shared = resize_block(arena, NULL, SHARED_BLOCK_SIZE, err);
        if (!shared)
            return NULL;
        arena->next = shared;
        arena->room = SHARED_BLOCK_SIZE;
    }
    void *data = arena->next;
    arena->next += bytes;
    arena->room -= bytes;
    return data;
}

void *arena_zalloc(struct arena *arena, size_t count, size_t size, struct error *err) {
    void *data = arena_alloc(arena, count, size, err);
    return data ? memset(data, 0, count * size) : NULL;
}

char *arena_copy(struct arena *arena, struct span bytes, struct error *err) {
    char *copy = arena_alloc(arena, size_add(bytes.size, 1), 1, err);
    if (!copy)
        return NULL;
    if (bytes.size)
        memcpy(copy, bytes.data, bytes.size);
    copy[bytes.size] = '\0';
    return copy;
}

char *arena_printf(struct arena *arena, struct error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    char *string = arena_alloc(arena, size_add(size, 1), 1, err);
    if (!string)
        return NULL;
    va_start(arguments, format);
    vsnprintf(string, size + 1, format, arguments);
    va_end(arguments);
    return string;
}

void *arena_resize(struct arena *arena, void *data, size_t old_size, size_t new_size, struct error *err) {
    if (data && old_size >= SMALL_MAX && new_size >= SMALL_MAX)
        return resize_block(arena, data, new_size, err);
    void *moved = arena_alloc(arena, new_size, 1, err);
    if (moved && data) {
        memcpy(moved, data, size_min(old_size, new_size));
        arena_free(arena, data, old_size);
    }
    return moved;
}

void arena_free(struct arena *arena, void *data, size_t size) {
    if (!data || size < SMALL_MAX)
        return;
    struct arena_block *block = (struct arena_block *)data - 1;
    unlink_block(arena, block);
    memory_free(block);
}

bool arena_defer(struct arena *arena, void (*cleanup)(void *), void *object, struct error *err) {
    struct arena_cleanup *entry = arena_alloc(arena, 1, sizeof *entry, err);
    if (!entry) {
        cleanup(object);
        return false;
    }
    *entry = (struct arena_cleanup){arena->cleanups, cleanup, object};
    arena->cleanups = entry;
    return true;
}

void arena_release(struct arena *arena) {
    struct arena old = *arena; /* The arena may lie in one of its own blocks. */
    *arena = (struct arena){.memory = old.memory};
    for (struct arena_cleanup *entry = old.cleanups; entry; entry = entry->next)
        entry->function(entry->object);
    while (old.blocks) {
        struct arena_block *next = old.blocks->next;
        memory_free(old.blocks);
        old.blocks = next;
    }
}

void arena_clear(struct arena *arena) {
    if (!arena->next) {
        arena_release(arena);
        return;
    }
    char *shared = arena->next + arena->room - SHARED_BLOCK_SIZE;
    struct arena_block *block = (struct arena_block *)shared - 1;
    if (block->next || block->previous || arena->cleanups) {
        unlink_block(arena, block);
        arena_release(arena);
        *block = (struct arena_block){0};
    }
    *arena = (struct arena){.memory = arena->memory, .blocks = block, .next = shared, .room = SHARED_BLOCK_SIZE};
}
