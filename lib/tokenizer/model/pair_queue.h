/* The pairs of a long word, by rank and then position. Pairs of one rank mostly arrive from left to right, so they are
 * chained, and only each chain's first is in the heap. It stays small even for megabytes of one letter. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct ranked_pair {
    uint32_t rank, position;
};

struct pair_queue {
    struct pair_entry *entries; /* Entry 0 stands for none. */
    struct pair_chain *heap;    /* With their first entries. */
    struct pair_chain *tails;   /* With their last entries, by rank modulo their number. */
    uint32_t heap_size, tail_mask;
    uint32_t used, spare; /* Of the entries. The spare ones are chained too. */
};

/* The bytes for `capacity` pairs at a time, which is below UINT32_MAX. */
size_t pair_queue_size(size_t capacity);
struct pair_queue pair_queue_start(void *memory, size_t capacity);

void pair_queue_push(struct pair_queue *queue, struct ranked_pair pair);

/* False if it is empty. */
bool pair_queue_pop(struct pair_queue *queue, struct ranked_pair *pair);
