/* The words that the cache lacks. They wait here, with the places of their tokens, until there are enough to keep the
 * model's loads overlapping. Those of several rows can wait together. */
#pragma once

#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/word_cache.h"

enum { WORD_BATCH = 256, ENOUGH_MISSES = 128, MISS_LIMIT = WORD_BATCH + ENOUGH_MISSES };

struct cache_probe {
    struct cache_key key;
    struct cache_bucket *bucket; /* NULL without a cache. */
};

struct miss {
    size_t position;         /* Of its tokens, among those of the hits. */
    const size_t *row_start; /* As the encoder's was. */
    uint32_t job;
    uint32_t start; /* In the text. */
    int32_t word;
};

/* A new name tends to recur at once, so misses of the same word share a job. */
struct misses {
    size_t count, job_count;
    size_t in_row;             /* How many are of the row in hand. */
    bool borrows_text;         /* Some word is too long to copy, and so cannot wait. */
    uint16_t recent_jobs[256]; /* By bucket. */
    struct miss list[MISS_LIMIT];
    struct word_job jobs[MISS_LIMIT];
    struct cache_probe probes[MISS_LIMIT];
    char copies[MISS_LIMIT][CACHE_LONG_WORD];
};

/* How many more the text in hand needs at most. A word that waits has at least one. */
static inline size_t tokens_wanted(const struct encoder *encoder) {
    size_t sure = encoder->tokens->ids.count + encoder->misses->in_row;
    return encoder->token_limit - size_min(encoder->token_limit, sure);
}

MUST_USE struct misses *misses_open(struct arena *arena, struct error *err);

/* The index of the job that encodes the word. */
size_t misses_job(struct misses *misses, struct span word, const struct cache_probe *probe);

/* Has the model encode the words, caches them and splices their tokens in. */
MUST_USE bool misses_resolve(struct encoder *encoder);
