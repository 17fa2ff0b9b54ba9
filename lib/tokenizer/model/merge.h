/* BPE's loop: merge the best-ranked pair of neighbours, the leftmost among equals, until none is listed. */
#pragma once

#include "lib/tokenizer/model/merge_table.h"
#include "lib/tokenizer/model/model.h"

enum { MERGE_QUEUE_PARTS = 64, MERGE_QUEUE_LINKS = 1024, MERGE_SCAN_STRIDE = 16 };

/* Symbol i of a part is link i + 1 of a list, between two that merge with nothing. */
struct merge_link {
    int32_t id;
    int32_t merged; /* With the next link, if the two merge. */
    uint32_t previous, next;
};

struct merge_part {
    struct word_token *symbols;
    uint32_t base, count; /* `base` is where its links and keys start in the queue's. */
};

/* A lookup of the pair that starts at a link, whose slot is on its way. */
struct merge_question {
    struct merge_probe probe;
    uint32_t base, at;
};

/* Parts of words that wait to be merged side by side. */
struct merge_queue {
    const struct merge_table *table;
    struct model_work *work;
    size_t part_count, link_count, question_count;
    struct merge_part parts[MERGE_QUEUE_PARTS];
    struct merge_link links[MERGE_QUEUE_LINKS];
    struct merge_question questions[MERGE_QUEUE_LINKS];
    /* Each link's rank above its position, so that the minimum is the pair to merge. */
    float keys[MERGE_QUEUE_LINKS];
};

static inline void merge_start(struct merge_queue *queue, const struct merge_table *table, struct model_work *work) {
    queue->table = table;
    queue->work = work;
    queue->part_count = queue->link_count = queue->question_count = 0;
}

/* Merges two or more symbols in place, by the next `merge_flush` at the latest. Those that are gone get NO_ID. */
MUST_USE bool merge_later(struct merge_queue *queue, struct word_token *symbols, size_t count);
void merge_flush(struct merge_queue *queue);
