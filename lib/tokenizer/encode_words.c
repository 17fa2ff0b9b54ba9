/* The hot loop: words to tokens, through the cache. A batch of words has its keys made and its buckets fetched before
 * any is looked at, so that their loads overlap. A hit stores all four lanes and advances by the count. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/misses.h"

/* Where the next token goes. */
struct output {
    int32_t *ids;
    struct token_span *spans;
    int32_t *words;
    size_t count;
};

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

static ALWAYS_INLINE struct span word_at(const struct batch *batch, size_t index) {
    return (struct span){batch->text + batch->starts[index], batch->ends[index] - batch->starts[index]};
}

static int32_t word_number(const struct batch *batch, size_t index) {
    return batch->first_word + (int32_t)index * batch->word_step;
}

static void make_probes(const struct word_cache *cache, struct batch batch, struct cache_probe *probes) {
    const struct cache_key seed = cache->seed;
    struct cache_bucket *buckets = cache->buckets;
    for (size_t i = 0; i < batch.count; i++) {
        struct cache_key key = cache_key_of(word_at(&batch, i), seed);
        probes[i] = (struct cache_probe){key, cache_bucket_of(buckets, key, seed)};
        __builtin_prefetch(probes[i].bucket);
    }
}

static ALWAYS_INLINE void add_miss(const struct encoder *encoder, const struct batch *batch, size_t index,
                                   const struct cache_probe *probe, size_t position) {
    size_t job = misses_job(encoder->misses, word_at(batch, index), probe);
    encoder->misses->in_row++;
    encoder->misses->list[encoder->misses->count++] =
        (struct miss){position, encoder->row_start, (uint32_t)job, batch->starts[index], word_number(batch, index)};
}

static struct output output_of(const struct tokens *tokens) {
    return (struct output){tokens->ids.data, tokens->spans.data, tokens->words.data, tokens->ids.count};
}

/* For a word whose tokens do not lie in its entry. Returns the new count of tokens. */
static NOINLINE size_t emit_record(const struct encoder *encoder, const struct batch *batch, size_t index,
                                   const struct cache_probe *probe, size_t position) {
    const cache_lanes *value = cache_find(probe->bucket, probe->key);
    struct cache_record record =
        value ? word_cache_record(encoder->cache, value, word_at(batch, index)) : (struct cache_record){0};
    if (!record.groups) {
        add_miss(encoder, batch, index, probe, position);
        return position;
    }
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
                                    const struct cache_probe *probes, bool detailed) {
    struct output out = output_of(encoder->tokens);
    const uint32_t *starts = batch->starts;
    int32_t word = batch->first_word, step = batch->word_step;
    for (const struct cache_probe *probe = probes, *end = probes + batch->count; probe < end;
         probe++, starts++, word += step) {
        const cache_lanes *found = cache_find(probe->bucket, probe->key);
        size_t count = likely(found) ? (*found)[0] >> CACHE_COUNT_SHIFT : 0;
        if (unlikely(!count)) {
            out.count = emit_record(encoder, batch, (size_t)(starts - batch->starts), probe, out.count);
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

static bool encode_batch(struct encoder *encoder, const struct batch *batch) {
    if (encoder->cache) {
        struct cache_probe probes[WORD_BATCH];
        make_probes(encoder->cache, *batch, probes);
        size_t bytes = batch->ends[batch->count - 1] - batch->starts[0];
        if (!tokens_reserve(encoder, size_min(bytes, batch->count * CACHE_LONG_WORD) + CACHE_LANES))
            return false;
        if (encoder->detailed)
            emit_hits(encoder, batch, probes, true);
        else
            emit_hits(encoder, batch, probes, false);
    }
    for (size_t i = 0; !encoder->cache && i < batch->count; i++)
        add_miss(encoder, batch, i, &(struct cache_probe){0}, encoder->tokens->ids.count);
    const struct misses *misses = encoder->misses;
    return (encoder->row_start && misses->count < ENOUGH_MISSES && !misses->borrows_text) || misses_resolve(encoder);
}

bool encode_words(struct encoder *encoder, const struct text *text, const struct words *words, int32_t word_step) {
    for (size_t done = 0; done < words->starts.count && tokens_wanted(encoder) > 0;) {
        size_t wanted = size_min(tokens_wanted(encoder), WORD_BATCH);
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
