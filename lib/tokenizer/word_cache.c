#include "lib/tokenizer/word_cache.h"

#include <sys/mman.h>

/* The table is one huge page, so it is aligned within a block of twice its size. The ring takes the larger end. */
enum {
    TABLE_SIZE = sizeof(struct cache_bucket) << CACHE_BUCKET_BITS,
    RING_SIZE = TABLE_SIZE / 2,
    RECORD_TOKENS = CACHE_LONG_WORD,
    RECORD_LIMIT = CACHE_LONG_WORD + RECORD_TOKENS / CACHE_LANES * sizeof(struct cache_group),
    STALE_AFTER = 4096, /* Batches of other tokenizers, after which a cache may be taken over. */
};

#define LOW_BYTES(count) ((count) <= 0 ? 0 : (count) >= 8 ? ~0ULL : (1ULL << 8 * ((count)&7)) - 1)
#define MASK(size)                                                                                                     \
    { LOW_BYTES(size), LOW_BYTES((size)-8) }
const struct cache_key CACHE_KEY_MASKS[] = {MASK(0),  MASK(1),  MASK(2),  MASK(3), MASK(4),  MASK(5),
                                            MASK(6),  MASK(7),  MASK(8),  MASK(9), MASK(10), MASK(11),
                                            MASK(12), MASK(13), MASK(14), MASK(15)};

static struct word_cache *allocate(struct memory *budget) {
    struct error ignored;
    struct word_cache *cache = memory_alloc(budget, sizeof *cache + 2 * TABLE_SIZE, &ignored);
    if (!cache)
        return NULL;
    char *block = (char *)(cache + 1);
    size_t gap = -(uintptr_t)block % TABLE_SIZE;
    *cache = (struct word_cache){.seed = {random_seed(), random_seed()},
                                 .buckets = (struct cache_bucket *)(block + gap),
                                 .ring = gap >= RING_SIZE ? block : block + gap + TABLE_SIZE};
    madvise(cache->buckets, TABLE_SIZE, MADV_HUGEPAGE);
    return cache;
}

struct word_cache *word_cache_for(struct word_caches *caches, uint64_t tag) {
    caches->clock++;
    struct word_cache **link = &caches->first;
    while (*link && (*link)->tag != tag && (*link)->next)
        link = &(*link)->next;
    struct word_cache *cache = *link;
    bool known = cache && cache->tag == tag;
    if (known || (cache && caches->clock - cache->last_used > STALE_AFTER))
        *link = cache->next;
    else if (!(cache = allocate(caches->budget)))
        return NULL;
    if (!known)
        memset(cache->buckets, 0, TABLE_SIZE);
    cache->tag = tag;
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
    if (word.size > CACHE_LONG_WORD || count > RECORD_TOKENS)
        return;
    if (!cache_find(bucket, key)) {
        bucket->keys[1] = bucket->keys[0];
        bucket->values[1] = bucket->values[0];
        bucket->keys[0] = key;
    }
    cache_lanes *value = &bucket->values[cache_find(bucket, key) - bucket->values];
    if (word.size > CACHE_SHORT_WORD || count == 0 || count > CACHE_LANES || tokens[0].start > 0) {
        *value = write_record(cache, word, tokens, count);
        return;
    }
    for (size_t i = 0; i < count; i++)
        (*value)[i] = (uint32_t)tokens[i].id | tokens[i].end << CACHE_END_SHIFT |
                      (i ? tokens[i].start << CACHE_START_SHIFT : (uint32_t)count << CACHE_COUNT_SHIFT);
}
