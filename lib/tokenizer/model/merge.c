/* A few symbols are scanned for the best pair, which suits the CPU's cache; more go through a heap, in O(n log n). */
#include "lib/tokenizer/model/merge.h"

enum { POSITION_BITS = 6, SCAN_LIMIT = (1 << POSITION_BITS) - 2, SCAN_STRIDE = 4 };

/* Symbol i is link i + 1 of a list, between two that merge with nothing. */
struct link {
    int32_t id;
    int32_t merged; /* What it makes with the next link. */
    uint32_t previous, next;
};

struct chain {
    const struct merge_table *table;
    const bool *barred;
    struct link *links;
};

static ALWAYS_INLINE uint32_t rank_pair(struct chain chain, struct link *left, int32_t left_id, int32_t right_id) {
    struct found_merge merge = merge_find(chain.table, left_id, right_id);
    left->merged = merge.result;
    return unlikely(chain.barred) && merge.rank != NO_RANK && chain.barred[merge.result] ? NO_RANK : merge.rank;
}

/* Writes the rank of each link's pair to `keys`, above the link's position if asked. */
static ALWAYS_INLINE void make_links(struct chain chain, const struct word_token *symbols, size_t count, uint32_t *keys,
                                     bool with_positions) {
    struct link *links = chain.links;
    links[0] = (struct link){MERGE_NO_SYMBOL, .next = 1};
    for (uint32_t at = 1; at < count; at++) {
        links[at] = (struct link){symbols[at - 1].id, 0, at - 1, at + 1};
        uint32_t rank = rank_pair(chain, &links[at], symbols[at - 1].id, symbols[at].id);
        keys[at] = with_positions ? rank << POSITION_BITS | at : rank;
    }
    links[count] = (struct link){symbols[count - 1].id, 0, (uint32_t)count - 1, (uint32_t)count + 1};
    links[count + 1] = (struct link){MERGE_NO_SYMBOL};
}

/* What a merge changes: one link is gone, and two have a new neighbour. */
struct change {
    uint32_t gone, before;
    uint32_t rank_before, rank;
};

static ALWAYS_INLINE struct change join(struct chain chain, uint32_t at) {
    struct link *links = chain.links;
    struct link link = links[at];
    uint32_t after = links[link.next].next;
    links[at].id = link.merged;
    links[at].next = after;
    links[after].previous = at;
    uint32_t rank_before = rank_pair(chain, &links[link.previous], links[link.previous].id, link.merged);
    uint32_t rank = rank_pair(chain, &links[at], link.merged, links[after].id);
    return (struct change){link.next, link.previous, rank_before, rank};
}

static ALWAYS_INLINE void emit_links(const struct link *links, struct model_work *work,
                                     const struct word_token *symbols, size_t count) {
    struct word_token *out = work->tokens.data + work->tokens.count;
    for (size_t at = 1; at <= count; at = links[at].next)
        *out++ = (struct word_token){links[at].id, symbols[at - 1].start, symbols[links[at].next - 2].end};
    work->tokens.count = (size_t)(out - work->tokens.data);
}

static uint32_t lower(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static ALWAYS_INLINE void merge_by_scan(struct chain chain, const struct word_token *symbols, size_t count) {
    static const uint32_t NO_KEY = (uint32_t)NO_RANK << POSITION_BITS;
    uint32_t keys[SCAN_LIMIT + SCAN_STRIDE]; /* The rank above the position, so that the minimum is the pair to merge. */
    make_links(chain, symbols, count, keys, true);
    memset(keys + count, 0xFF, SCAN_STRIDE * sizeof *keys);
    for (;;) {
        uint32_t best = NO_KEY;
        for (const uint32_t *key = keys + 1; key < keys + count; key += SCAN_STRIDE)
            best = lower(best, lower(lower(key[0], key[1]), lower(key[2], key[3])));
        if (best == NO_KEY)
            return;
        uint32_t at = best & ((1U << POSITION_BITS) - 1);
        struct change change = join(chain, at);
        keys[change.gone] = NO_KEY;
        keys[change.before] = change.rank_before << POSITION_BITS | change.before;
        keys[at] = change.rank << POSITION_BITS | at;
    }
}

struct heap {
    uint64_t *keys; /* The rank above the position. */
    size_t count;
};

static void heap_push(struct heap *heap, uint32_t rank, uint32_t position) {
    if (rank == NO_RANK)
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

/* Each merge takes one key and adds at most two, so the heap needs room for twice the symbols. */
static void merge_by_heap(struct chain chain, const struct word_token *symbols, size_t count, struct heap heap,
                          uint32_t *ranks) {
    make_links(chain, symbols, count, ranks, false);
    for (uint32_t at = 1; at < count; at++)
        heap_push(&heap, ranks[at], at);
    while (heap.count) {
        uint64_t key = heap_pop(&heap);
        uint32_t at = (uint32_t)key;
        if (ranks[at] != key >> 32)
            continue; /* The pair has changed since. */
        struct change change = join(chain, at);
        ranks[change.gone] = NO_RANK;
        heap_push(&heap, ranks[change.before] = change.rank_before, change.before);
        heap_push(&heap, ranks[at] = change.rank, at);
    }
}

bool merge_symbols(const struct merge_table *table, struct model_work *work, const struct word_token *symbols,
                   size_t count) {
    if (count <= SCAN_LIMIT) {
        struct link links[SCAN_LIMIT + 2];
        merge_by_scan((struct chain){table, work->barred, links}, symbols, count);
        emit_links(links, work, symbols, count);
        return true;
    }
    size_t size = count + 2;
    struct link *links = workspace_scratch(work->workspace, size, sizeof *links + 2 * sizeof(uint64_t) + sizeof(uint32_t));
    if (!links)
        return false;
    struct heap heap = {(uint64_t *)(links + size), 0};
    merge_by_heap((struct chain){table, work->barred, links}, symbols, count, heap, (uint32_t *)(heap.keys + 2 * size));
    emit_links(links, work, symbols, count);
    return true;
}
