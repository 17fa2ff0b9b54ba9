#include "lib/tokenizer/misses.h"

struct misses *misses_open(struct arena *arena, struct error *err) {
    struct misses *misses = arena_alloc(arena, 1, sizeof *misses, err);
    return misses ? memset(misses, 0, offsetof(struct misses, list)) : NULL;
}

size_t misses_job(struct misses *misses, struct span word, const struct cache_probe *probe) {
    size_t job = misses->job_count;
    if (probe->bucket && word.size <= CACHE_SHORT_WORD) {
        size_t bucket = (uintptr_t)probe->bucket / sizeof *probe->bucket;
        uint16_t *recent = &misses->recent_jobs[bucket % COUNT_OF(misses->recent_jobs)];
        if (*recent < job && !memcmp(&misses->probes[*recent].key, &probe->key, sizeof probe->key))
            return *recent;
        *recent = (uint16_t)job;
    }
    if (word.size <= CACHE_LONG_WORD)
        word.data = memcpy(misses->copies[job], word.data, CACHE_LONG_WORD);
    else
        misses->borrows_text = true;
    misses->jobs[job].word = word;
    misses->probes[job] = *probe;
    return misses->job_count++;
}

/* From the last miss to the first, so that each token moves once. `shift` is the number of new tokens. */
static void splice(const struct encoder *encoder, const struct misses *misses, size_t shift) {
    struct tokens *all = encoder->tokens;
    int32_t *ids = all->ids.data, *words = all->words.data;
    struct token_span *spans = all->spans.data;
    size_t end = all->ids.count, *row_start = encoder->row_start;
    all->ids.count += shift;
    for (const struct miss *miss = misses->list + misses->count; miss > misses->list; end = miss->position) {
        const struct word_job *job = &misses->jobs[(--miss)->job];
        const struct word_token *tokens = encoder->work.tokens.data + job->first;
        size_t at = miss->position, later = end - at, count = job->count;
        for (; row_start != miss->row_start; row_start--)
            *row_start += shift;
        memmove(ids + at + shift, ids + at, later * sizeof *ids);
        if (encoder->detailed) {
            memmove(spans + at + shift, spans + at, later * sizeof *spans);
            memmove(words + at + shift, words + at, later * sizeof *words);
        }
        shift -= count;
        at += shift;
        for (size_t i = 0; i < count; i++)
            ids[at + i] = tokens[i].id;
        for (size_t i = 0; encoder->detailed && i < count; i++) {
            spans[at + i] =
                (struct token_span){(int32_t)(miss->start + tokens[i].start), (int32_t)(miss->start + tokens[i].end)};
            words[at + i] = miss->word;
        }
    }
}

bool misses_resolve(struct encoder *encoder) {
    struct misses *misses = encoder->misses;
    if (!misses->count)
        return true;
    if (!model_encode(encoder->model, &encoder->work, misses->jobs, misses->job_count, encoder->barred))
        return false;
    for (size_t i = 0; encoder->cache && i < misses->job_count; i++) {
        const struct word_job *job = &misses->jobs[i];
        word_cache_store(encoder->cache, misses->probes[i].bucket, misses->probes[i].key, job->word,
                         encoder->work.tokens.data + job->first, job->count);
    }
    size_t added = 0;
    size_t in_earlier_rows = 0; /* The row in hand moves by as many. */
    for (const struct miss *miss = misses->list; miss < misses->list + misses->count; miss++) {
        added += misses->jobs[miss->job].count;
        in_earlier_rows = miss->row_start == encoder->row_start ? in_earlier_rows : added;
    }
    if (!tokens_reserve(encoder, added))
        return false;
    splice(encoder, misses, added);
    encoder->first_token += in_earlier_rows;
    encoder->token_limit = size_add(encoder->token_limit, in_earlier_rows);
    misses->count = misses->job_count = misses->in_row = 0;
    misses->borrows_text = false;
    return true;
}
