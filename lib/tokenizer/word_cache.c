#include "lib/tokenizer/word_cache.h"

#include <sys/mman.h>

/* The table is two huge pages, aligned within a block that has one more. The ring takes the larger end. */
enum {
    HUGE_PAGE = 2 << 20,
    TABLE_SIZE = sizeof(struct cache_bucket) << CACHE_BUCKET_BITS,
    RING_SIZE = HUGE_PAGE / 2,
    RECORD_LIMIT = CACHE_LONG_WORD + CACHE_LONG_WORD / CACHE_LANES * sizeof(struct cache_group),
    STALE_AFTER = 4096, /* Batches of other tokenizers, after which a cache gives way to a new one. */
};

#define PAST(count) ((count) <= 0 ? ~0ULL : (count) >= 8 ? 0 : ~0ULL << 8 * ((count)&7))
#define PAD(size)                                                                                                      \
    { PAST(size), PAST((size)-8) }
const struct cache_key CACHE_KEY_PADDING[] = {PAD(0), PAD(1), PAD(2),  PAD(3),  PAD(4),  PAD(5),  PAD(6),  PAD(7),
                                              PAD(8), PAD(9), PAD(10), PAD(11), PAD(12), PAD(13), PAD(14), PAD(15)};

static struct word_cache *allocate(struct memory *budget, uint64_t tag) {
    struct error ignored;
    struct word_cache *cache = memory_alloc(budget, sizeof *cache + TABLE_SIZE + HUGE_PAGE, &ignored);
    if (!cache)
        return NULL;
    char *block = (char *)(cache + 1);
    size_t gap = -(uintptr_t)block % HUGE_PAGE;
    *cache = (struct word_cache){.tag = tag,
                                 .seed = {random_seed() | 1, random_seed() | 1},
                                 .buckets = (struct cache_bucket *)(block + gap),
                                 .ring = gap >= RING_SIZE ? block : block + gap + TABLE_SIZE};
    madvise(cache->buckets, TABLE_SIZE, MADV_HUGEPAGE);
    memset(cache->buckets, 0, TABLE_SIZE);
    return cache;
}

static void add_sure_words(struct word_cache *cache, const struct model *model, const bool *barred) {
    for (size_t i = model->sure_word_count; i-- > 0;) { /* The commonest come last, and so stay longest. */
        const struct sure_word *sure = &model->sure_words[i];
        struct span word = {sure->text, sure->size};
        /* The key is loaded as 16 bytes. The last is `sure->size`, which its padding covers. */
        struct cache_key key = cache_key_of(word, cache->seed);
        if (is_usable(sure->id, barred))
            word_cache_store(cache, cache_bucket_of(cache->buckets, key, cache->seed), key, word,
                             &(struct word_token){sure->id, 0, sure->size}, 1);
    }
}

struct word_cache *word_cache_for(struct word_caches *caches, uint64_t tag, const struct model *model,
                                  const bool *barred) {
    caches->clock++;
    struct word_cache **link = &caches->first;
    while (*link && (*link)->tag != tag && caches->clock - (*link)->last_used <= STALE_AFTER)
        link = &(*link)->next;
    struct word_cache *cache = *link;
    if (cache && cache->tag == tag) {
        *link = cache->next;
    } else {
        word_caches_release(&(struct word_caches){.first = cache}); /* It is stale, and so are all after it. */
        *link = NULL;
        if (!(cache = allocate(caches->budget, tag)))
            return NULL;
        add_sure_words(cache, model, barred);
    }
    cache->last_used = caches->clock;
    cache->next = caches->first;
    caches->first = cache;
    return cache;
}

void word_caches_release(struct word_caches *caches) {
    while (caches->first) {
        struct word_cache *next = caches->first->next;
        memory_free(caches->first);
        caches->first = next;
    }
}

void word_caches_renew(struct word_caches *caches, uint64_t generation) {
    if (generation <= caches->generation)
        return;
    word_caches_release(caches);
    caches->generation = generation;
}

/* A long word is told from others of its size by its first and its last 16 bytes. */
static void word_ends(struct span word, char ends[CACHE_LONG_WORD]) {
    memcpy(ends, word.data, CACHE_LONG_WORD / 2);
    memcpy(ends + CACHE_LONG_WORD / 2, word.data + word.size - CACHE_LONG_WORD / 2, CACHE_LONG_WORD / 2);
}

struct cache_record word_cache_record(const struct word_cache *cache, const cache_lanes *value, struct span word) {
    uint64_t position = (uint64_t)(*value)[3] << 32 | (*value)[2];
    if (cache->ring_written - position > RING_SIZE)
        return (struct cache_record){0};
    const char *record = cache->ring + position % RING_SIZE;
    if (word.size > CACHE_SHORT_WORD) {
        char ends[CACHE_LONG_WORD];
        word_ends(word, ends);
        if (memcmp(record, ends, sizeof ends) != 0)
            return (struct cache_record){0};
        record += sizeof ends;
    }
    return (struct cache_record){(const struct cache_group *)record, (*value)[1]};
}

static cache_lanes write_record(struct word_cache *cache, struct span word, const struct word_token *tokens,
                                size_t count) {
    size_t room = RING_SIZE - cache->ring_written % RING_SIZE;
    uint64_t position = cache->ring_written + (room < RECORD_LIMIT ? room : 0);
    char *record = cache->ring + position % RING_SIZE;
    size_t word_size = word.size > CACHE_SHORT_WORD ? CACHE_LONG_WORD : 0;
    if (word_size)
        word_ends(word, record);
    struct cache_group *groups = (struct cache_group *)(record + word_size);
    for (size_t i = 0; i < count; i++) {
        struct cache_group *group = &groups[i / CACHE_LANES];
        group->ids[i % CACHE_LANES] = (uint32_t)tokens[i].id;
        group->starts[i % CACHE_LANES] = (uint8_t)tokens[i].start;
        group->ends[i % CACHE_LANES] = (uint8_t)tokens[i].end;
    }
    cache->ring_written = position + word_size + (count + CACHE_LANES - 1) / CACHE_LANES * sizeof *groups;
    return (cache_lanes){0, (uint32_t)count, (uint32_t)position, (uint32_t)(position >> 32)};
}

void word_cache_store(struct word_cache *cache, struct cache_bucket *bucket, struct cache_key key, struct span word,
                      const struct word_token *tokens, size_t count) {
    if (word.size > CACHE_LONG_WORD || count > word.size)
        return;
    size_t way = bucket->keys[1].low == key.low;
    if (!way && bucket->keys[0].low != key.low) {
        bucket->keys[1] = bucket->keys[0];
        bucket->values[1] = bucket->values[0];
    }
    bucket->keys[way] = key;
    cache_lanes *value = &bucket->values[way];
    if (word.size > CACHE_SHORT_WORD || count == 0 || count > CACHE_LANES || tokens[0].start > 0) {
        *value = write_record(cache, word, tokens, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        (*value)[i] = (uint32_t)tokens[i].id | tokens[i].end << CACHE_END_SHIFT |
                      (i ? tokens[i].start << CACHE_START_SHIFT : (uint32_t)count << CACHE_COUNT_SHIFT);
}
