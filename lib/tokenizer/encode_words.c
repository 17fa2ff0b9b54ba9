/* The hot loop: words to tokens, through the cache. Keys are made and their buckets fetched for a batch of words before
 * any is read, so that the loads overlap. A hit stores all four lanes and advances by the count, with no branch. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/word_cache.h"

enum { BATCH = 128 };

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

static struct output output_of(const struct tokens *tokens) {
    return (struct output){tokens->ids.data, tokens->spans.data, tokens->words.data, tokens->ids.count};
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

static void emit_record(struct encoder *encoder, struct cache_record record, uint32_t start) {
    struct output out = output_of(encoder->tokens);
    size_t end = encoder->tokens->ids.count += record.count;
    for (const struct cache_group *group = record.groups; out.count < end; group++, out.count += CACHE_LANES) {
        if (encoder->detailed)
            store_lanes(out, true, group->ids, widen(group->starts) + start, widen(group->ends) + start, encoder->word);
        else
            store_lanes(out, false, group->ids, group->ids, group->ids, 0);
    }
}

/* Leaves room for `spare` more tokens. */
static bool emit_from_model(struct encoder *encoder, struct span word, uint32_t start, size_t spare) {
    const struct model *model = encoder->tokenizer->model;
    struct model_work *work = &encoder->work;
    work->tokens.count = 0;
    if (!vector_reserve(encoder->splitting.arena, &work->tokens, word.size * model_tokens_per_byte(model),
                        encoder->splitting.err) ||
        !model->encode(model, work, word) || !tokens_reserve(encoder, work->tokens.count + spare))
        return false;
    struct output out = output_of(encoder->tokens);
    const struct word_token *tokens = work->tokens.data;
    size_t count = work->tokens.count;
    for (size_t i = 0; i < count; i++)
        out.ids[out.count + i] = tokens[i].id;
    for (size_t i = 0; encoder->detailed && i < count; i++) {
        out.spans[out.count + i] =
            (struct token_span){(int32_t)(start + tokens[i].start), (int32_t)(start + tokens[i].end)};
        out.words[out.count + i] = encoder->word;
    }
    encoder->tokens->ids.count += count;
    return true;
}

struct probe {
    struct cache_key key;
    struct cache_bucket *bucket;
};

/* For a word whose tokens do not lie in its entry. */
static NOINLINE bool emit_slowly(struct encoder *encoder, const struct probe *probe, struct span word, uint32_t start,
                                 size_t spare) {
    const cache_lanes *value = cache_find(probe->bucket, probe->key);
    struct cache_record record = value ? word_cache_record(encoder->cache, value, word) : (struct cache_record){0};
    if (record.groups) {
        if (!tokens_reserve(encoder, record.count + CACHE_LANES + spare))
            return false;
        emit_record(encoder, record, start);
        return true;
    }
    if (!emit_from_model(encoder, word, start, spare))
        return false;
    word_cache_store(encoder->cache, probe->bucket, probe->key, word, encoder->work.tokens.data,
                     encoder->work.tokens.count);
    return true;
}

struct batch {
    const char *text;
    const uint32_t *starts, *ends;
    size_t count;
    int32_t word_step;
};

static ALWAYS_INLINE struct span word_at(struct batch batch, size_t index) {
    return (struct span){batch.text + batch.starts[index], batch.ends[index] - batch.starts[index]};
}

static ALWAYS_INLINE bool encode_batch(struct encoder *encoder, struct batch batch, bool detailed) {
    struct probe probes[BATCH];
    const struct cache_key seed = encoder->cache->seed;
    struct cache_bucket *buckets = encoder->cache->buckets;
    for (size_t i = 0; i < batch.count; i++) {
        struct cache_key key = cache_key_of(word_at(batch, i), seed);
        probes[i] = (struct probe){key, &buckets[cache_index(key, seed)]};
        __builtin_prefetch(probes[i].bucket);
    }

    if (!tokens_reserve(encoder, batch.count * CACHE_LANES))
        return false;
    struct output out = output_of(encoder->tokens);
    int32_t word = encoder->word;
    for (size_t i = 0; i < batch.count; i++, word += detailed ? batch.word_step : 0) {
        const cache_lanes *found = cache_find(probes[i].bucket, probes[i].key);
        size_t count = likely(found) ? (*found)[0] >> CACHE_COUNT_SHIFT : 0;
        if (likely(count)) {
            cache_lanes value = *found;
            cache_lanes starts = value >> CACHE_START_SHIFT & (cache_lanes){0, 15, 15, 15};
            cache_lanes ends = value >> CACHE_END_SHIFT & 15;
            store_lanes(out, detailed, value & (ID_LIMIT - 1), starts + batch.starts[i], ends + batch.starts[i], word);
            out.count += count;
            continue;
        }
        encoder->tokens->ids.count = out.count;
        encoder->word = word;
        if (!emit_slowly(encoder, &probes[i], word_at(batch, i), batch.starts[i], (batch.count - i) * CACHE_LANES))
            return false;
        out = output_of(encoder->tokens);
    }
    encoder->tokens->ids.count = out.count;
    encoder->word = word;
    return true;
}

static bool encode_uncached(struct encoder *encoder, struct batch batch) {
    for (size_t i = 0; i < batch.count; i++, encoder->word += batch.word_step)
        if (!emit_from_model(encoder, word_at(batch, i), batch.starts[i], 0))
            return false;
    return true;
}

bool encode_words(struct encoder *encoder, const struct text *text, const struct words *words, int32_t word_step) {
    for (size_t done = 0; done < words->starts.count && encoder->tokens->ids.count < encoder->token_limit;) {
        size_t wanted = size_min(encoder->token_limit - encoder->tokens->ids.count, BATCH);
        struct batch batch = {text->data, words->starts.data + done, words->ends.data + done,
                              size_min(words->starts.count - done, wanted), word_step};
        if (!(!encoder->cache     ? encode_uncached(encoder, batch)
              : encoder->detailed ? encode_batch(encoder, batch, true)
                                  : encode_batch(encoder, batch, false)))
            return false;
        done += batch.count;
    }
    return true;
}
