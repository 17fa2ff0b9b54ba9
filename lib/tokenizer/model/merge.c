/* A few symbols are scanned for the best pair, which suits the CPU's cache; more go through a heap, in O(n log n). */
#include "lib/tokenizer/model/merge.h"

enum { POSITION_BITS = 6, SCAN_LIMIT = (1 << POSITION_BITS) - 2 };

/* Symbol i is link i + 1 of a list, between two that merge with nothing. */
struct link {
    int32_t id;
    uint32_t merge; /* With the next link. */
    uint32_t previous, next;
};

struct chain {
    struct merge_table table;
    const bool *barred;
    struct link *links;
};

static ALWAYS_INLINE uint32_t rank_link(const struct chain *chain, size_t at) {
    struct link *link = &chain->links[at];
    link->merge = merge_find(&chain->table, link->id, chain->links[link->next].id);
    if (unlikely(chain->barred) && link->merge != NO_MERGE && chain->barred[chain->table.results[link->merge]])
        link->merge = NO_MERGE;
    return merge_rank(&chain->table, link->merge);
}

static ALWAYS_INLINE void make_links(struct link *links, const struct word_token *symbols, size_t count) {
    links[0] = (struct link){MERGE_NO_SYMBOL, NO_MERGE, 0, 1};
    for (uint32_t at = 1; at <= count; at++)
        links[at] = (struct link){symbols[at - 1].id, NO_MERGE, at - 1, at + 1};
    links[count + 1] = (struct link){MERGE_NO_SYMBOL, NO_MERGE};
}

/* Returns the link that is gone. */
static ALWAYS_INLINE uint32_t join(const struct chain *chain, uint32_t at) {
    struct link *links = chain->links;
    uint32_t gone = links[at].next;
    links[at].id = chain->table.results[links[at].merge];
    links[at].next = links[gone].next;
    links[links[gone].next].previous = at;
    links[gone].merge = NO_MERGE;
    return gone;
}

static ALWAYS_INLINE void emit_links(const struct link *links, struct model_work *work,
                                     const struct word_token *symbols, size_t count) {
    for (size_t at = 1; at <= count; at = links[at].next)
        model_emit(work, links[at].id, symbols[at - 1].start, symbols[links[at].next - 2].end);
}

static ALWAYS_INLINE void merge_by_scan(const struct chain *chain, size_t count) {
    static const uint32_t NO_KEY = (uint32_t)NO_MERGE << POSITION_BITS;
    uint32_t keys[SCAN_LIMIT + 2]; /* The rank above the position, so that the minimum is the pair to merge. */
    for (uint32_t at = 1; at < count; at++)
        keys[at] = rank_link(chain, at) << POSITION_BITS | at;
    for (;;) {
        uint32_t best = NO_KEY;
        for (size_t at = 1; at < count; at++)
            best = keys[at] < best ? keys[at] : best;
        if (best == NO_KEY)
            return;
        uint32_t at = best & ((1U << POSITION_BITS) - 1);
        uint32_t before = chain->links[at].previous;
        keys[join(chain, at)] = NO_KEY;
        keys[before] = rank_link(chain, before) << POSITION_BITS | before;
        keys[at] = rank_link(chain, at) << POSITION_BITS | at;
    }
}

struct heap {
    uint64_t *keys; /* The rank above the position. */
    size_t count;
};

static void heap_push(struct heap *heap, uint32_t rank, uint32_t position) {
    if (rank == NO_MERGE)
        return;
    uint64_t key = (uint64_t)rank << 32 | position;
    size_t at = heap->count++;
    for (; at > 0 && heap->keys[(at - 1) / 2] > key; at = (at - 1) / 2)
        heap->keys[at] = heap->keys[(at - 1) / 2];
    heap->keys[at] = key;
}

static uint64_t heap_pop(struct heap *heap) {
    uint64_t *keys = heap->keys;
    uint64_t top = keys[0];
    uint64_t last = keys[--heap->count];
    size_t at = 0;
    for (size_t child = 1; child < heap->count; at = child, child = 2 * child + 1) {
        child += keys[child + 1] < keys[child];
        if (keys[child] >= last)
            break;
        keys[at] = keys[child];
    }
    keys[at] = last;
    return top;
}

/* Each merge takes one key and adds at most two, so `keys` needs room for twice the symbols. */
static void merge_by_heap(const struct chain *chain, size_t count, uint64_t *keys) {
    struct heap heap = {keys, 0};
    for (uint32_t at = 1; at < count; at++)
        heap_push(&heap, rank_link(chain, at), at);
    while (heap.count) {
        uint64_t key = heap_pop(&heap);
        uint32_t at = (uint32_t)key;
        if (merge_rank(&chain->table, chain->links[at].merge) != key >> 32)
            continue; /* The pair has changed since. */
        uint32_t before = chain->links[at].previous;
        join(chain, at);
        heap_push(&heap, rank_link(chain, before), before);
        heap_push(&heap, rank_link(chain, at), at);
    }
}

bool merge_symbols(const struct merge_table *table, struct model_work *work, const struct word_token *symbols,
                   size_t count) {
    if (count <= SCAN_LIMIT) {
        struct link links[SCAN_LIMIT + 2];
        make_links(links, symbols, count);
        merge_by_scan(&(struct chain){*table, work->barred, links}, count);
        emit_links(links, work, symbols, count);
        return true;
    }
    struct link *links = workspace_scratch(work->workspace, count + 2, sizeof *links + 2 * sizeof(uint64_t));
    if (!links)
        return false;
    make_links(links, symbols, count);
    merge_by_heap(&(struct chain){*table, work->barred, links}, count, (uint64_t *)(links + count + 2));
    emit_links(links, work, symbols, count);
    return true;
}
