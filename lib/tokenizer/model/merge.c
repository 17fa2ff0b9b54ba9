/* A few symbols are scanned for their best pair; more go through a heap, in O(n log n). Each merge waits for a lookup
 * that misses the CPU's nearer caches, so short parts take turns, and their waits overlap. */
#include "lib/tokenizer/model/merge.h"

enum { POSITION_BITS = 6, SCAN_LIMIT = (1 << POSITION_BITS) - 2, SCAN_STRIDE = 8 };

static const uint32_t NO_KEY = (uint32_t)NO_MERGE << POSITION_BITS;

struct rules {
    struct merge_table table;
    const bool *barred;
    bool unusual; /* Ids are barred, or merges tie. */
};

static struct rules rules_of(const struct merge_queue *queue) {
    return (struct rules){*queue->table, queue->work->barred, queue->work->barred || queue->table->ranks};
}

static NOINLINE uint32_t unusual_rank(const struct rules *rules, uint32_t merge) {
    bool barred = rules->barred && merge != NO_MERGE && rules->barred[rules->table.results[merge]];
    return barred ? NO_MERGE : merge_rank(&rules->table, merge);
}

static ALWAYS_INLINE uint32_t rank_pair(const struct rules *rules, struct merge_link *left, int32_t left_id,
                                        int32_t right_id) {
    uint32_t merge = left->merge = merge_find(&rules->table, left_id, right_id);
    return unlikely(rules->unusual) ? unusual_rank(rules, merge) : merge;
}

static ALWAYS_INLINE void make_links(const struct rules *rules, struct merge_part part, bool with_positions) {
    struct merge_link *links = part.links;
    uint32_t count = (uint32_t)part.count;
    int32_t id = part.symbols[0].id;
    links[0] = (struct merge_link){MERGE_NO_SYMBOL};
    for (uint32_t at = 1; at < count; at++) {
        int32_t next_id = part.symbols[at].id;
        part.symbols[at].id = NO_ID;
        links[at] = (struct merge_link){id, 0, at - 1, at + 1};
        uint32_t rank = rank_pair(rules, &links[at], id, next_id);
        part.keys[at] = with_positions ? rank << POSITION_BITS | at : rank;
        id = next_id;
    }
    links[count] = (struct merge_link){id, 0, count - 1, count + 1};
    links[count + 1] = (struct merge_link){MERGE_NO_SYMBOL};
}

/* What a merge changes: one link is gone, and two have a new neighbour. */
struct change {
    uint32_t gone, before;
    uint32_t rank_before, rank;
};

static ALWAYS_INLINE struct change join(const struct rules *rules, struct merge_link *links, uint32_t at) {
    struct merge_link link = links[at];
    uint32_t after = links[link.next].next;
    int32_t merged = links[at].id = rules->table.results[link.merge];
    links[at].next = after;
    links[after].previous = at;
    uint32_t rank_before = rank_pair(rules, &links[link.previous], links[link.previous].id, merged);
    uint32_t rank = rank_pair(rules, &links[at], merged, links[after].id);
    return (struct change){link.next, link.previous, rank_before, rank};
}

static void write_back(struct merge_part part) {
    for (size_t at = 1; at <= part.count; at = part.links[at].next) {
        part.symbols[at - 1].id = part.links[at].id;
        part.symbols[at - 1].end = part.symbols[part.links[at].next - 2].end;
    }
}

static uint32_t lower(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t lowest_of_four(const uint32_t *keys) {
    return lower(lower(keys[0], keys[1]), lower(keys[2], keys[3]));
}

static ALWAYS_INLINE bool merge_best_pair(const struct rules *rules, struct merge_part part) {
    uint32_t best = NO_KEY;
    for (const uint32_t *key = part.keys + 1; key < part.keys + part.count; key += SCAN_STRIDE)
        best = lower(best, lower(lowest_of_four(key), lowest_of_four(key + 4)));
    if (best == NO_KEY)
        return false;
    uint32_t at = best & ((1U << POSITION_BITS) - 1);
    struct change change = join(rules, part.links, at);
    part.keys[change.gone] = NO_KEY;
    part.keys[change.before] = change.rank_before << POSITION_BITS | change.before;
    part.keys[at] = change.rank << POSITION_BITS | at;
    return true;
}

void merge_flush(struct merge_queue *queue) {
    const struct rules rules = rules_of(queue);
    struct merge_part *end = queue->parts + queue->part_count;
    while (end > queue->parts) {
        for (struct merge_part *part = queue->parts; part < end; part++) {
            if (!merge_best_pair(&rules, *part)) {
                write_back(*part);
                *part = *--end;
            }
        }
    }
    queue->part_count = queue->link_count = 0;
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

/* Here the part's keys are plain ranks. Each merge takes one of the heap's keys and adds at most two. */
static bool merge_by_heap(const struct rules *rules, struct workspace *workspace, struct merge_part part) {
    size_t size = part.count + 2;
    part.links = workspace_scratch(workspace, size, sizeof *part.links + 2 * sizeof(uint64_t) + sizeof *part.keys);
    if (!part.links)
        return false;
    struct heap heap = {(uint64_t *)(part.links + size), 0};
    uint32_t *ranks = part.keys = (uint32_t *)(heap.keys + 2 * size);
    make_links(rules, part, false);
    for (uint32_t at = 1; at < part.count; at++)
        heap_push(&heap, ranks[at], at);
    while (heap.count) {
        uint64_t key = heap_pop(&heap);
        uint32_t at = (uint32_t)key;
        if (ranks[at] != key >> 32)
            continue; /* The pair has changed since. */
        struct change change = join(rules, part.links, at);
        ranks[change.gone] = NO_MERGE;
        heap_push(&heap, ranks[change.before] = change.rank_before, change.before);
        heap_push(&heap, ranks[at] = change.rank, at);
    }
    write_back(part);
    return true;
}

bool merge_later(struct merge_queue *queue, struct word_token *symbols, size_t count) {
    const struct rules rules = rules_of(queue);
    if (count > SCAN_LIMIT)
        return merge_by_heap(&rules, queue->work->workspace, (struct merge_part){symbols, count});
    size_t size = count + SCAN_STRIDE;
    if (queue->part_count == MERGE_QUEUE_PARTS || queue->link_count + size > MERGE_QUEUE_LINKS)
        merge_flush(queue);
    struct merge_part part = {symbols, count, queue->links + queue->link_count, queue->keys + queue->link_count};
    queue->parts[queue->part_count++] = part;
    queue->link_count += size;
    make_links(&rules, part, true);
    memset(part.keys + count, 0xFF, SCAN_STRIDE * sizeof *part.keys);
    return true;
}
