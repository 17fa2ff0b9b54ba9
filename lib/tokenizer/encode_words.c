/* The hot loop: words to tokens, through the cache. A batch of words passes each step before any takes the next, so
 * that their loads overlap: make keys and fetch buckets; emit the hits; have the model encode the misses; and splice
 * those in. A hit stores all four lanes and advances by the count. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/word_cache.h"

enum { BATCH = 256 };

/* Where the next token goes. */
struct output {
    int32_t *ids;
    struct token_span *spans;
    int32_t *words;
    size_t count;
};

bool tokens_reserve(struct encoder *encoder, size_t extra) {
    struct tokens *tokens = encoder->tokens;
    struct arena *arena = encoder->splitting.arena;
    struct error *err = encoder->splitting.err;
    if (!vector_reserve(arena, &tokens->ids, extra, err))
        return false;
    if (!encoder->detailed)
        return true;
    tokens->spans.count = tokens->words.count = tokens->ids.count;
    return vector_reserve(arena, &tokens->spans, extra, err) && vector_reserve(arena, &tokens->words, extra, err);
}

static ALWAYS_INLINE void store_lanes(struct output out, bool detailed, cache_lanes ids, cache_lanes starts,
                                      cache_lanes ends, int32_t word) {
    *(cache_lanes *)(out.ids + out.count) = ids;
    if (!detailed)
        return;
    cache_lanes *spans = (cache_lanes *)(out.spans + out.count);
    spans[0] = __builtin_shufflevector(starts, ends, 0, 4, 1, 5);
    spans[1] = __builtin_shufflevector(starts, ends, 2, 6, 3, 7);
    *(cache_lanes *)(out.words + out.count) = (cache_lanes){0} + (uint32_t)word;
}

static cache_lanes widen(const uint8_t bytes[CACHE_LANES]) {
    return (cache_lanes){bytes[0], bytes[1], bytes[2], bytes[3]};
}

struct batch {
    const char *text;
    const uint32_t *starts, *ends;
    size_t count;
    int32_t first_word, word_step;
};

struct probe {
    struct cache_key key;
    struct cache_bucket *bucket;
};

struct miss {
    uint32_t word, job;
    size_t position; /* Of its tokens, among those of the hits. */
};

/* A new name tends to recur at once, so misses of the same word share a job. */
struct misses {
    struct miss list[BATCH];
    struct word_job jobs[BATCH];
    uint32_t job_words[BATCH];
    size_t count, job_count;
    uint8_t recent_jobs[64]; /* By bucket. */
};

static ALWAYS_INLINE struct span word_at(const struct batch *batch, size_t index) {
    return (struct span){batch->text + batch->starts[index], batch->ends[index] - batch->starts[index]};
}

static int32_t word_number(const struct batch *batch, size_t index) {
    return batch->first_word + (int32_t)index * batch->word_step;
}

static void make_probes(const struct word_cache *cache, struct batch batch, struct probe *probes) {
    const struct cache_key seed = cache->seed;
    struct cache_bucket *buckets = cache->buckets;
    unsigned shift = cache->shift;
    for (size_t i = 0; i < batch.count; i++) {
        struct cache_key key = cache_key_of(word_at(&batch, i), seed);
        probes[i] = (struct probe){key, &buckets[cache_hash(key, seed) >> shift]};
        __builtin_prefetch(probes[i].bucket);
    }
}

static void add_miss(struct misses *misses, const struct batch *batch, const struct probe *probes, size_t index,
                     size_t position) {
    struct span word = word_at(batch, index);
    size_t job = misses->job_count;
    if (probes && word.size <= CACHE_SHORT_WORD) {
        size_t bucket = (uintptr_t)probes[index].bucket / sizeof *probes->bucket;
        uint8_t *recent = &misses->recent_jobs[bucket % COUNT_OF(misses->recent_jobs)];
        if (*recent < job && !memcmp(&probes[misses->job_words[*recent]].key, &probes[index].key, sizeof probes->key))
            job = *recent;
        *recent = (uint8_t)job;
    }
    if (job == misses->job_count) {
        misses->job_words[job] = (uint32_t)index;
        misses->jobs[misses->job_count++].word = word;
    }
    misses->list[misses->count++] = (struct miss){(uint32_t)index, (uint32_t)job, position};
}

static struct output output_of(const struct tokens *tokens) {
    return (struct output){tokens->ids.data, tokens->spans.data, tokens->words.data, tokens->ids.count};
}

/* For a word whose tokens do not lie in its entry. Returns the new count of tokens. */
static NOINLINE size_t emit_record(const struct encoder *encoder, const struct batch *batch, const struct probe *probes,
                                   size_t index, size_t position, struct misses *misses) {
    const cache_lanes *value = cache_find(probes[index].bucket, probes[index].key);
    struct cache_record record =
        value ? word_cache_record(encoder->cache, value, word_at(batch, index)) : (struct cache_record){0};
    if (!record.groups)
        add_miss(misses, batch, probes, index, position);
    struct output out = output_of(encoder->tokens);
    uint32_t start = batch->starts[index];
    const struct cache_group *group = record.groups;
    for (out.count = position; out.count < position + record.count; out.count += CACHE_LANES, group++) {
        if (encoder->detailed)
            store_lanes(out, true, group->ids, widen(group->starts) + start, widen(group->ends) + start,
                        word_number(batch, index));
        else
            store_lanes(out, false, group->ids, group->ids, group->ids, 0);
    }
    return position + record.count;
}

static ALWAYS_INLINE void emit_hits(const struct encoder *encoder, const struct batch *batch,
                                    const struct probe *probes, struct misses *misses, bool detailed) {
    struct output out = output_of(encoder->tokens);
    const uint32_t *starts = batch->starts;
    int32_t word = batch->first_word, step = batch->word_step;
    for (const struct probe *probe = probes, *end = probes + batch->count; probe < end;
         probe++, starts++, word += step) {
        const cache_lanes *found = cache_find(probe->bucket, probe->key);
        size_t count = likely(found) ? (*found)[0] >> CACHE_COUNT_SHIFT : 0;
        if (unlikely(!count)) {
            out.count = emit_record(encoder, batch, probes, (size_t)(probe - probes), out.count, misses);
            continue;
        }
        cache_lanes value = *found;
        store_lanes(out, detailed, value & (ID_LIMIT - 1),
                    (value >> CACHE_START_SHIFT & (cache_lanes){0, 15, 15, 15}) + *starts,
                    (value >> CACHE_END_SHIFT & 15) + *starts, word);
        out.count += count;
    }
    encoder->tokens->ids.count = out.count;
}

/* From the last miss to the first, so that each token moves once. */
static bool splice_misses(struct encoder *encoder, const struct batch *batch, const struct misses *misses) {
    size_t shift = 0;
    for (size_t i = 0; i < misses->count; i++)
        shift += misses->jobs[misses->list[i].job].count;
    if (!tokens_reserve(encoder, shift))
        return false;
    struct output out = output_of(encoder->tokens);
    encoder->tokens->ids.count += shift;
    for (const struct miss *miss = misses->list + misses->count; miss > misses->list; out.count = miss->position) {
        const struct word_job *job = &misses->jobs[(--miss)->job];
        const struct word_token *tokens = encoder->work.tokens.data + job->first;
        size_t at = miss->position, later = out.count - at, count = job->count;
        memmove(out.ids + at + shift, out.ids + at, later * sizeof *out.ids);
        if (encoder->detailed) {
            memmove(out.spans + at + shift, out.spans + at, later * sizeof *out.spans);
            memmove(out.words + at + shift, out.words + at, later * sizeof *out.words);
        }
        at += shift -= count;
        for (size_t i = 0; i < count; i++)
            out.ids[at + i] = tokens[i].id;
        uint32_t start = batch->starts[miss->word];
        int32_t word = word_number(batch, miss->word);
        for (size_t i = 0, end = encoder->detailed ? count : 0; i < end; i++) {
            out.spans[at + i] =
                (struct token_span){(int32_t)(start + tokens[i].start), (int32_t)(start + tokens[i].end)};
            out.words[at + i] = word;
        }
    }
    return true;
}

static bool encode_batch(struct encoder *encoder, const struct batch *batch) {
    struct word_cache *cache = encoder->cache;
    struct probe probes[BATCH];
    struct misses misses;
    misses.count = misses.job_count = 0;
    memset(misses.recent_jobs, 0, sizeof misses.recent_jobs);
    if (cache) {
        make_probes(cache, *batch, probes);
        size_t bytes = batch->ends[batch->count - 1] - batch->starts[0];
        if (!tokens_reserve(encoder, size_min(bytes, batch->count * CACHE_LONG_WORD) + CACHE_LANES))
            return false;
        if (encoder->detailed)
            emit_hits(encoder, batch, probes, &misses, true);
        else
            emit_hits(encoder, batch, probes, &misses, false);
    }
    for (size_t i = 0; !cache && i < batch->count; i++)
        add_miss(&misses, batch, NULL, i, encoder->tokens->ids.count);
    if (!misses.count)
        return true;

    if (!model_encode(encoder->model, &encoder->work, misses.jobs, misses.job_count, encoder->barred))
        return false;
    for (size_t i = 0; cache && i < misses.job_count; i++) {
        const struct probe *probe = &probes[misses.job_words[i]];
        const struct word_job *job = &misses.jobs[i];
        word_cache_store(cache, probe->bucket, probe->key, job->word, encoder->work.tokens.data + job->first,
                         job->count);
    }
    return splice_misses(encoder, batch, &misses);
}

bool encode_words(struct encoder *encoder, const struct text *text, const struct words *words, int32_t word_step) {
    for (size_t done = 0; done < words->starts.count && encoder->tokens->ids.count < encoder->token_limit;) {
        size_t wanted = size_min(encoder->token_limit - encoder->tokens->ids.count, BATCH);
        struct batch batch = {text->data,
                              words->starts.data + done,
                              words->ends.data + done,
                              size_min(words->starts.count - done, wanted),
                              encoder->word,
                              word_step};
        if (!encode_batch(encoder, &batch))
            return false;
        encoder->word += (int32_t)batch.count * word_step;
        done += batch.count;
    }
    return true;
}
