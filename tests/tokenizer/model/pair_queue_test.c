#include "lib/tokenizer/model/pair_queue.h"

#include <criterion/criterion.h>
#include <stdlib.h>

enum { CAPACITY = 200 };

static uint64_t key_of(struct ranked_pair pair) {
    return (uint64_t)pair.rank << 32 | pair.position;
}

static uint64_t take_lowest(uint64_t *keys, size_t *count) {
    size_t lowest = 0;
    for (size_t i = 1; i < *count; i++)
        lowest = keys[i] < keys[lowest] ? i : lowest;
    uint64_t key = keys[lowest];
    keys[lowest] = keys[--*count];
    return key;
}

Test(pair_queue, gives_the_lowest_rank_and_then_the_lowest_position) {
    unsigned short state[3] = {2, 7, 1};
    void *memory = malloc(pair_queue_size(CAPACITY));
    for (uint32_t ranks = 1; ranks < 1000; ranks *= 3) {
        struct pair_queue queue = pair_queue_start(memory, CAPACITY);
        uint64_t keys[CAPACITY];
        size_t count = 0, wrong = 0;
        for (uint32_t step = 0; step < 20000; step++) {
            struct ranked_pair pair = {(uint32_t)nrand48(state) % ranks, step % 500 + (uint32_t)nrand48(state) % 9};
            if (count < CAPACITY && nrand48(state) % 3 < (step / 1000 % 2 ? 1 : 2)) {
                pair_queue_push(&queue, pair);
                keys[count++] = key_of(pair);
            } else if (pair_queue_pop(&queue, &pair)) {
                wrong += count == 0 || key_of(pair) != take_lowest(keys, &count);
            } else {
                wrong += count > 0;
            }
        }
        cr_expect_eq(wrong, 0, "with %u ranks", ranks);
    }
    free(memory);
}
