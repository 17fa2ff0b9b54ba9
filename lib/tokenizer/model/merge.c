/* A few symbols are scanned for their best pair; more go through a queue, in O(n log n). Each merge needs two lookups
 * that miss the CPU's nearer caches, so short parts go in rounds: all pick a pair, all merge it and ask for its new
 * neighbours' slots, and only then are those read. */
#include "lib/tokenizer/model/merge.h"

#include "lib/tokenizer/model/pair_queue.h"

enum { POSITION_BITS = 6, POSITIONS = 1 << POSITION_BITS, SCAN_LIMIT = POSITIONS - 2 };

/* Keys are kept as the floats with the same bits, because every CPU has a vector minimum of floats. This bit keeps
 * them from being subnormal. */
static const uint32_t KEY_BASE = 1U << 30;
static const uint32_t NO_KEY = KEY_BASE | (uint32_t)NO_MERGE << POSITION_BITS;

union key {
    uint32_t bits;
    float number;
};

static float key_of(uint32_t rank, uint32_t at) {
    return (union key){KEY_BASE | rank << POSITION_BITS | at}.number;
}

static ALWAYS_INLINE struct merge_question ask(const struct merge_table *table, uint32_t base, uint32_t at,
                                               int32_t left, int32_t right) {
    struct merge_probe probe = merge_probe(table, left, right);
    __builtin_prefetch(probe.slot);
    return (struct merge_question){probe, base, at};
}

/* The pair's rank. Its result goes to its left link. */
static ALWAYS_INLINE uint32_t answer(struct merge_question question, struct merge_link *links, const bool *barred) {
    int32_t merged = links[question.base + question.at].merged = question.probe.slot->result;
    return unlikely(barred) && barred[merged] ? NO_MERGE : merge_rank(question.probe);
}

static ALWAYS_INLINE void start_links(struct merge_link *links, struct merge_part part) {
    links += part.base;
    links[0] = links[part.count + 1] = (struct merge_link){MERGE_NO_SYMBOL};
    links[part.count] = (struct merge_link){part.symbols[part.count - 1].id, 0, part.count - 1, part.count + 1};
}

/* Moves a symbol other than the last to its link, and asks about its pair. */
static ALWAYS_INLINE struct merge_question make_link(const struct merge_table *table, struct merge_link *links,
                                                     struct merge_part part, uint32_t at) {
    int32_t id = part.symbols[at - 1].id;
    links[part.base + at] = (struct merge_link){id, 0, at - 1, at + 1};
    part.symbols[at - 1].id = NO_ID;
    return ask(table, part.base, at, id, part.symbols[at].id);
}

/* Merges the link with the next, whose position it returns, and asks about the two pairs that are new. */
static ALWAYS_INLINE uint32_t join(const struct merge_table *table, struct merge_link *links, uint32_t base,
                                   uint32_t at, struct merge_question questions[2]) {
    links += base;
    struct merge_link link = links[at];
    uint32_t after = links[link.next].next;
    links[at].id = link.merged;
    links[at].next = after;
    links[after].previous = at;
    questions[0] = ask(table, base, link.previous, links[link.previous].id, link.merged);
    questions[1] = ask(table, base, at, link.merged, links[after].id);
    return link.next;
}

static void write_back(const struct merge_link *links, struct merge_part part) {
    links += part.base;
    part.symbols[part.count - 1].id = NO_ID;
    for (size_t at = 1; at <= part.count; at = links[at].next) {
        part.symbols[at - 1].id = links[at].id;
        part.symbols[at - 1].end = part.symbols[links[at].next - 2].end;
    }
}

static float lower(float a, float b) {
    return a < b ? a : b;
}

static ALWAYS_INLINE uint32_t lowest_of_stride(const float *keys) {
    float lanes[4];
    for (size_t i = 0; i < 4; i++)
        lanes[i] = lower(lower(keys[i], keys[i + 4]), lower(keys[i + 8], keys[i + 12]));
    return (union key){.number = lower(lower(lanes[0], lanes[1]), lower(lanes[2], lanes[3]))}.bits;
}

static ALWAYS_INLINE uint32_t lowest_key(const float *keys, size_t count) {
    uint32_t lowest = lowest_of_stride(keys);
    for (size_t at = MERGE_SCAN_STRIDE; unlikely(at < count); at += MERGE_SCAN_STRIDE) {
        uint32_t key = lowest_of_stride(keys + at);
        lowest = key < lowest ? key : lowest;
    }
    return lowest;
}

static ALWAYS_INLINE void answer_all(struct merge_queue *queue, size_t count, const bool *barred) {
    for (size_t i = 0; i < count; i++) {
        struct merge_question question = queue->questions[i];
        queue->keys[question.base + question.at] = key_of(answer(question, queue->links, barred), question.at);
    }
}

void merge_flush(struct merge_queue *queue) {
    const struct merge_table table = *queue->table;
    struct turn {
        uint32_t base;
        uint16_t pairs, best;
    } turns[MERGE_QUEUE_PARTS];
    size_t count = queue->part_count;
    for (size_t i = 0; i < count; i++)
        turns[i] = (struct turn){queue->parts[i].base, (uint16_t)(queue->parts[i].count - 1)};
    for (size_t asked = queue->question_count; asked; asked = 2 * count) {
        if (queue->work->barred)
            answer_all(queue, asked, queue->work->barred);
        else
            answer_all(queue, asked, NULL);
        uint32_t lowest[MERGE_QUEUE_PARTS];
        for (size_t i = 0; i < count; i++)
            lowest[i] = lowest_key(queue->keys + turns[i].base + 1, turns[i].pairs);
        size_t kept = 0;
        for (size_t i = 0; i < count; i++) {
            turns[kept] = (struct turn){turns[i].base, turns[i].pairs, lowest[i] % POSITIONS};
            kept += lowest[i] < NO_KEY;
        }
        count = kept;
        for (size_t i = 0; i < count; i++) {
            struct turn turn = turns[i];
            uint32_t gone = join(&table, queue->links, turn.base, turn.best, &queue->questions[2 * i]);
            queue->keys[turn.base + gone] = key_of(NO_MERGE, 0);
        }
    }
    for (size_t i = 0; i < queue->part_count; i++)
        write_back(queue->links, queue->parts[i]);
    queue->part_count = queue->link_count = queue->question_count = 0;
}

static ALWAYS_INLINE void note_answer(struct merge_question question, struct merge_link *links, uint32_t *ranks,
                                      struct pair_queue *pairs, const bool *barred) {
    uint32_t rank = ranks[question.at] = answer(question, links, barred);
    if (rank != NO_MERGE)
        pair_queue_push(pairs, (struct ranked_pair){rank, question.at});
}

static bool merge_long_part(const struct merge_table *table, const struct model_work *work, struct merge_part part) {
    size_t size = (size_t)part.count + 2, capacity = 2 * size; /* Each merge takes one pair and adds at most two. */
    if (capacity >= UINT32_MAX)
        return fail(work->workspace->err, ERROR_TOO_LARGE, "a word is too long");
    struct merge_link *links =
        workspace_scratch(work->workspace, size * (sizeof *links + sizeof(uint32_t)) + pair_queue_size(capacity), 1);
    if (!links)
        return false;
    uint32_t *ranks = (uint32_t *)(links + size);
    struct pair_queue pairs = pair_queue_start(ranks + size, capacity);
    start_links(links, part);
    for (uint32_t at = 1; at < part.count; at++)
        note_answer(make_link(table, links, part, at), links, ranks, &pairs, work->barred);
    for (struct ranked_pair pair; pair_queue_pop(&pairs, &pair);) {
        if (ranks[pair.position] != pair.rank)
            continue; /* The pair has changed since. */
        struct merge_question questions[2];
        ranks[join(table, links, 0, pair.position, questions)] = NO_MERGE;
        for (size_t i = 0; i < COUNT_OF(questions); i++)
            note_answer(questions[i], links, ranks, &pairs, work->barred);
    }
    write_back(links, part);
    return true;
}

bool merge_later(struct merge_queue *queue, struct word_token *symbols, size_t count) {
    const struct merge_table table = *queue->table;
    if (count > SCAN_LIMIT)
        return merge_long_part(&table, queue->work, (struct merge_part){symbols, 0, (uint32_t)count});
    size_t size = count + MERGE_SCAN_STRIDE;
    if (queue->part_count == MERGE_QUEUE_PARTS || queue->link_count + size > MERGE_QUEUE_LINKS)
        merge_flush(queue);
    struct merge_part part = {symbols, (uint32_t)queue->link_count, (uint32_t)count};
    struct merge_question *question = queue->questions + queue->question_count;
    queue->parts[queue->part_count++] = part;
    queue->link_count += size;
    queue->question_count += count - 1;
    start_links(queue->links, part);
    for (uint32_t at = 1; at < count; at++)
        *question++ = make_link(&table, queue->links, part, at);
    float *unused = queue->keys + part.base + count;
    for (size_t i = 0; i < MERGE_SCAN_STRIDE; i++)
        unused[i] = key_of(NO_MERGE, 0);
    return true;
}
