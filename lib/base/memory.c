#include "lib/base/memory.h"

#include "lib/base/size.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_BLOCK_MIN = 4 << 20 };

struct header {
    _Alignas(max_align_t) struct memory *memory;
    size_t size; /* With this header. */
};

/* How much of the last `size` bytes, in an account that holds `used`, counts against its parent. */
static size_t unpaid(const struct memory *account, size_t used, size_t size) {
    return size_min(size, used - size_min(used, account->prepaid));
}

static void refund_up_to(struct memory *memory, const struct memory *stop, size_t size) {
    for (; memory != stop && size > 0; memory = memory->parent)
        size = unpaid(memory, atomic_fetch_sub_explicit(&memory->used, size, memory_order_relaxed), size);
}

/* Leaves in `size` what the parent must admit in turn. */
static bool admit(struct memory *account, size_t *size) {
    if (account->fail_countdown > 0 && atomic_fetch_sub(&account->fail_countdown, 1) == 1)
        return false;
    size_t used = atomic_load_explicit(&account->used, memory_order_relaxed);
    do {
        if (account->limit && *size > 0 && used + *size > account->limit)
            return false;
    } while (!atomic_compare_exchange_weak(&account->used, &used, used + *size));
    *size = unpaid(account, used + *size, *size);
    return true;
}

static bool refuse(const struct memory *memory, size_t size, struct error *err) {
    size_t needed = memory->used + size;
    for (; memory; memory = memory->parent)
        if (memory->limit && needed > memory->limit)
            return fail(err, ERROR_TOO_LARGE, "needs at least %zu bytes of memory, and the memory limit leaves it %zu",
                        needed, memory->limit);
    return fail(err, ERROR_OUT_OF_MEMORY, "out of memory for now; try again");
}

static bool charge(struct memory *memory, size_t size, struct error *err) {
    if (size > PTRDIFF_MAX / 2)
        return fail(err, ERROR_TOO_LARGE, "needs more memory than can be addressed");
    size_t rest = size;
    for (struct memory *account = memory; account; account = account->parent) {
        if (!admit(account, &rest)) {
            refund_up_to(memory, account, size);
            return refuse(memory, size, err);
        }
        if (account->prepaid && rest == 0)
            break;
    }
    return true;
}

static void refund(struct memory *memory, size_t size) {
    refund_up_to(memory, NULL, size);
}

void memory_move(struct memory *memory, struct memory *parent) {
    size_t size = memory->used;
    refund(memory->parent, size);
    memory->parent = parent;
    for (; parent; parent = parent->parent)
        size = unpaid(parent, atomic_fetch_add_explicit(&parent->used, size, memory_order_relaxed) + size, size);
}

/* Faulting a large block in by small pages costs more than most work on it. The advice covers its whole mapping, which
 * realloc can then still move without copying. */
static void prefer_huge_pages(void *block, size_t size) {
    size_t before = (uintptr_t)block % (size_t)getpagesize();
    madvise((char *)block - before, before + size, MADV_HUGEPAGE);
}

void *memory_alloc(struct memory *memory, size_t size, struct error *err) {
    return memory_resize(memory, NULL, size, err);
}

void *memory_resize(struct memory *memory, void *block, size_t size, struct error *err) {
    struct header *header = block ? (struct header *)block - 1 : NULL;
    size_t old_size = header ? header->size : 0;
    size_t new_size = size_add(size, sizeof *header);
    size_t growth = new_size - size_min(old_size, new_size);
    if (!charge(memory, growth, err))
        return NULL;
    header = realloc(header, new_size);
    if (!header) {
        refund(memory, growth);
        error_set(err, ERROR_OUT_OF_MEMORY, "the system refused %zu bytes of memory", new_size);
        return NULL;
    }
    if (new_size < old_size)
        refund(memory, old_size - new_size);
    if (growth && new_size >= HUGE_BLOCK_MIN)
        prefer_huge_pages(header, malloc_usable_size(header));
    *header = (struct header){memory, new_size};
    return header + 1;
}

void memory_free(void *block) {
    if (!block)
        return;
    struct header *header = (struct header *)block - 1;
    refund(header->memory, header->size);
    free(header);
}
