/* A thread's cache from words to their tokens. It never grows: a new word pushes out the older of its bucket's two.
 *
 * A word of up to 15 bytes is its own key, padded with 0xFF, which UTF-8 never has, and up to four tokens lie in the
 * entry:
 *
 *     lane 0:      id:24 | end:4 | count:4        lanes 1 to 3:  id:24 | end:4 | start:4
 *
 * Any other entry has count 0 and points into a ring, whose records expire as it is written over. A longer word's key
 * is a hash, and its record repeats the word. The hashes are seeded, and words that collide only miss. */
#pragma once

#include "lib/tokenizer/model/model.h"
#include "lib/tokenizer/tokenizer.h"

enum {
    CACHE_SHORT_WORD = 15,
    CACHE_LONG_WORD = 32, /* Longer ones seldom recur. */
    CACHE_BUCKET_BITS = 16,
    CACHE_LANES = 4,
    CACHE_END_SHIFT = 24,
    CACHE_START_SHIFT = 28,
    CACHE_COUNT_SHIFT = 28,
};

_Static_assert(ID_LIMIT == 1 << CACHE_END_SHIFT, "an id fills a lane up to its end field");
_Static_assert((int)SURE_WORD_SIZE == CACHE_SHORT_WORD, "a sure word is its own key");

typedef uint32_t cache_lanes __attribute__((vector_size(16), aligned(4)));

struct cache_key {
    uint64_t low, high;
};

struct cache_bucket {
    struct cache_key keys[2];
    cache_lanes values[2];
};

struct word_cache {
    struct word_cache *next;
    uint64_t tag, last_used;
    struct cache_key seed;
    struct cache_bucket *buckets;
    char *ring;
    uint64_t ring_written;
};

/* The cache for whatever `tag` stands for, or NULL if the budget has no room for it. A new one starts with the model's
 * sure words, less those that are `barred`. */
struct word_cache *word_cache_for(struct word_caches *caches, uint64_t tag, const struct model *model,
                                  const bool *barred);

static inline struct cache_key cache_load(const char *bytes) {
    struct cache_key key;
    memcpy(&key, bytes, sizeof key);
    return key;
}

static inline uint64_t cache_hash(struct cache_key key, struct cache_key seed) {
    return key.low * seed.low + key.high * seed.high;
}

static inline struct cache_bucket *cache_bucket_of(struct cache_bucket *buckets, struct cache_key key,
                                                   struct cache_key seed) {
    return &buckets[cache_hash(key, seed) >> (64 - CACHE_BUCKET_BITS)];
}

extern const struct cache_key CACHE_KEY_PADDING[CACHE_SHORT_WORD + 1];

static ALWAYS_INLINE struct cache_key cache_key_of(struct span word, struct cache_key seed) {
    struct cache_key key = cache_load(word.data);
    if (likely(word.size <= CACHE_SHORT_WORD))
        return (struct cache_key){key.low | CACHE_KEY_PADDING[word.size].low,
                                  key.high | CACHE_KEY_PADDING[word.size].high};
    uint64_t tail = cache_hash(cache_load(word.data + word.size - sizeof key), seed);
    return (struct cache_key){cache_hash(key, seed) ^ tail >> 24, (uint64_t)0xFE << 56 | word.size};
}

/* The word's value, or NULL. A bucket's two keys never start alike. */
static ALWAYS_INLINE const cache_lanes *cache_find(const struct cache_bucket *bucket, struct cache_key key) {
    size_t way = bucket->keys[1].low == key.low;
    return (bucket->keys[way].low ^ key.low) | (bucket->keys[way].high ^ key.high) ? NULL : &bucket->values[way];
}

/* The tokens that a value of count 0 points to, in groups of four. */
struct cache_group {
    cache_lanes ids;
    uint8_t starts[CACHE_LANES], ends[CACHE_LANES];
};

struct cache_record {
    const struct cache_group *groups; /* NULL if the record has expired, or is another word's. */
    size_t count;
};

struct cache_record word_cache_record(const struct word_cache *cache, const cache_lanes *value, struct span word);

/* A stored word never has more tokens than bytes. */
void word_cache_store(struct word_cache *cache, struct cache_bucket *bucket, struct cache_key key, struct span word,
                      const struct word_token *tokens, size_t count);
