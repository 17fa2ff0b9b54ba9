/* BPE's loop: merge the best-ranked pair of neighbours, the leftmost among equals, until none is listed. */
#pragma once

#include "lib/tokenizer/model/merge_table.h"
#include "lib/tokenizer/model/model.h"

enum { MERGE_QUEUE_PARTS = 64, MERGE_QUEUE_LINKS = 1024 };

/* Symbol i of a part is link i + 1 of a list, between two that merge with nothing. */
struct merge_link {
    int32_t id;
    uint32_t merge; /* With the next link. */
    uint32_t previous, next;
};

struct merge_part {
    struct word_token *symbols;
    size_t count;
    struct merge_link *links;
    uint32_t *keys; /* Each link's rank above its position, so that the minimum is the pair to merge. */
};

/* Parts of words that wait to be merged side by side. Only the first four fields need a value, the counts 0. */
struct merge_queue {
    const struct merge_table *table;
    struct model_work *work;
    size_t part_count, link_count;
    struct merge_part parts[MERGE_QUEUE_PARTS];
    struct merge_link links[MERGE_QUEUE_LINKS];
    uint32_t keys[MERGE_QUEUE_LINKS];
};

/* Merges two or more symbols in place, by the next `merge_flush` at the latest. Those that are gone get NO_ID. */
MUST_USE bool merge_later(struct merge_queue *queue, struct word_token *symbols, size_t count);
void merge_flush(struct merge_queue *queue);
