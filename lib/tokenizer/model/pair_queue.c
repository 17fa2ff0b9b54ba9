#include "lib/tokenizer/model/pair_queue.h"

#include <string.h>

enum { PAIRS_PER_TAIL = 4, TAIL_LIMIT = 1 << 16 };

struct pair_entry {
    uint32_t position, next;
};

struct pair_chain {
    uint32_t rank, entry;
};

static uint32_t tail_count(size_t capacity) {
    uint32_t count = 1;
    while (count < TAIL_LIMIT && count < capacity / PAIRS_PER_TAIL)
        count *= 2;
    return count;
}

size_t pair_queue_size(size_t capacity) {
    return (capacity + 1) * sizeof(struct pair_entry) + (capacity + tail_count(capacity)) * sizeof(struct pair_chain);
}

struct pair_queue pair_queue_start(void *memory, size_t capacity) {
    struct pair_queue queue = {memory, .tail_mask = tail_count(capacity) - 1};
    queue.heap = (struct pair_chain *)(queue.entries + capacity + 1);
    queue.tails = memset(queue.heap + capacity, 0, (queue.tail_mask + 1) * sizeof *queue.tails);
    return queue;
}

static bool precedes(const struct pair_queue *queue, struct pair_chain a, struct pair_chain b) {
    return a.rank != b.rank ? a.rank < b.rank : queue->entries[a.entry].position < queue->entries[b.entry].position;
}

static void add_chain(struct pair_queue *queue, struct pair_chain chain) {
    size_t at = queue->heap_size++;
    for (; at > 0 && precedes(queue, chain, queue->heap[(at - 1) / 2]); at = (at - 1) / 2)
        queue->heap[at] = queue->heap[(at - 1) / 2];
    queue->heap[at] = chain;
}

static void replace_top(struct pair_queue *queue, struct pair_chain chain) {
    struct pair_chain *heap = queue->heap;
    size_t at = 0;
    for (size_t child = 1; child < queue->heap_size; at = child, child = 2 * child + 1) {
        child += child + 1 < queue->heap_size && precedes(queue, heap[child + 1], heap[child]);
        if (!precedes(queue, heap[child], chain))
            break;
        heap[at] = heap[child];
    }
    heap[at] = chain;
}

void pair_queue_push(struct pair_queue *queue, struct ranked_pair pair) {
    struct pair_chain added = {pair.rank, queue->spare ? queue->spare : ++queue->used};
    if (queue->spare)
        queue->spare = queue->entries[queue->spare].next;
    queue->entries[added.entry] = (struct pair_entry){pair.position};
    struct pair_chain *tail = &queue->tails[pair.rank & queue->tail_mask];
    if (tail->entry && tail->rank == pair.rank && precedes(queue, *tail, added))
        queue->entries[tail->entry].next = added.entry;
    else
        add_chain(queue, added);
    *tail = added;
}

bool pair_queue_pop(struct pair_queue *queue, struct ranked_pair *pair) {
    if (queue->heap_size == 0)
        return false;
    struct pair_chain top = queue->heap[0], *tail = &queue->tails[top.rank & queue->tail_mask];
    struct pair_entry *entry = &queue->entries[top.entry];
    *pair = (struct ranked_pair){top.rank, entry->position};
    if (tail->entry == top.entry)
        tail->entry = 0;
    replace_top(queue, entry->next ? (struct pair_chain){top.rank, entry->next} : queue->heap[--queue->heap_size]);
    entry->next = queue->spare;
    queue->spare = top.entry;
    return true;
}
