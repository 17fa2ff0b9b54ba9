/* Text that the caller has split into words. Taking every short word through the stages costs five times the work, so
 * the whole tokenizer stands in as the model behind a word cache of its own, whose keys are the caller's words. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/word_cache.h"

struct presplit {
    struct model model;
    struct encoder *inner; /* Encodes a word that the cache lacks, with its spans. */
    struct encoder *outer;
    struct tokens word_tokens;
};

static bool encode_word(const struct model *model, struct model_work *work, struct span word) {
    struct presplit *self = (struct presplit *)model;
    struct tokens *tokens = &self->word_tokens;
    tokens->ids.count = 0;
    if (!encoder_run(self->inner, word, tokens, work->workspace->err) ||
        !vector_reserve(work->workspace->arena, &work->tokens, tokens->ids.count, work->workspace->err))
        return false;
    for (size_t i = 0; i < tokens->ids.count; i++)
        model_emit(work, tokens->ids.data[i], (size_t)tokens->spans.data[i].start, (size_t)tokens->spans.data[i].end);
    return true;
}

static bool encode(const struct model *self, struct model_work *work, struct word_job *jobs, size_t count) {
    return encode_each(self, work, jobs, count, encode_word);
}

static struct presplit *presplit_open(const struct encoder *encoder, struct error *err) {
    struct arena *arena = encoder->splitting.arena;
    /* Without spans any unit serves, and each takes a cache of its own. */
    struct encode_options options = {encoder->options.split_special_tokens, .spans = true,
                                     .unit = encoder->options.spans ? encoder->options.unit : OFFSET_CHAR};
    struct presplit *self = arena_zalloc(arena, 1, sizeof *self, err);
    if (!self || !(self->inner = encoder_open(encoder->tokenizer, &options, encoder->caches, arena, err)) ||
        !(self->outer = encoder_open(encoder->tokenizer, &encoder->options, NULL, arena, err)))
        return NULL;
    uint64_t tag = encoder->tokenizer->digest.high + 2 * (uint64_t)options.unit + options.split_special_tokens;
    self->model.encode = encode;
    self->inner->continues = true;
    self->outer->model = &self->model;
    self->outer->barred = NULL;
    self->outer->cache = word_cache_for(encoder->caches, tag, &self->model, NULL);
    return self;
}

/* Lays the words end to end, as the stages would leave them. */
static bool gather(struct encoder *outer, const struct span *words, size_t count, struct text *text) {
    struct workspace *workspace = &outer->splitting;
    struct words *list = &outer->words;
    list->starts.count = list->ends.count = 0;
    if (!vector_reserve(workspace->arena, &list->starts, count, workspace->err) ||
        !vector_reserve(workspace->arena, &list->ends, count, workspace->err))
        return false;
    struct rewriter rewriter = rewrite_start(workspace, text);
    for (size_t i = 0; i < count; i++) {
        rewriter.source = (struct text){words[i].data, words[i].size};
        rewriter.at = 0;
        list->starts.data[i] = (uint32_t)rewriter.size;
        rewrite_keep(&rewriter, words[i].size);
        list->ends.data[i] = (uint32_t)rewriter.size;
    }
    list->starts.count = list->ends.count = count;
    return rewrite_finish(&rewriter, text);
}

static bool run_through_cache(struct encoder *outer, const struct span *words, size_t count, struct tokens *tokens,
                              struct error *err) {
    size_t first = tokens->ids.count;
    struct text text = {0};
    outer->splitting.err = err;
    outer->splitting.tracks_origins = false;
    outer->tokens = tokens;
    outer->token_limit = outer->options.enough ? size_add(first, outer->options.enough) : SIZE_MAX;
    outer->word = 0;
    if (!gather(outer, words, count, &text) || !encode_words(outer, &text, &outer->words, 1))
        return false;
    for (size_t i = first; outer->options.spans && i < tokens->ids.count; i++) {
        int32_t start = (int32_t)outer->words.starts.data[tokens->words.data[i]];
        tokens->spans.data[i].start -= start;
        tokens->spans.data[i].end -= start;
    }
    tokens_settle(outer);
    return true;
}

static bool run_each(struct encoder *encoder, const struct span *words, size_t count, struct tokens *tokens,
                     struct error *err) {
    size_t first = tokens->ids.count;
    size_t limit = encoder->options.enough ? size_add(first, encoder->options.enough) : SIZE_MAX;
    for (size_t word = 0; word < count && tokens->ids.count < limit; word++) {
        size_t labelled = tokens->words.count;
        encoder->continues = tokens->ids.count > first;
        bool encoded = encoder_run(encoder, words[word], tokens, err);
        encoder->continues = false;
        if (!encoded)
            return false;
        while (labelled < tokens->words.count)
            tokens->words.data[labelled++] = (int32_t)word;
    }
    return true;
}

bool encoder_run_words(struct encoder *encoder, const struct span *words, size_t count, struct tokens *tokens,
                       struct error *err) {
    const struct encode_options *options = &encoder->options;
    bool trims = options->spans && encoder->tokenizer->trims.count;
    if (!encoder->caches || options->texts || (trims && options->openings)) /* The cache keeps neither of those. */
        return run_each(encoder, words, count, tokens, err);

    size_t first = tokens->ids.count;
    if (!(encoder->presplit || (encoder->presplit = presplit_open(encoder, err))) ||
        !run_through_cache(encoder->presplit->outer, words, count, tokens, err))
        return false;
    if (!trims || tokens->ids.count == first || tokens->spans.data[first].start == 0)
        return true;
    /* Cached words are trimmed as if other tokens came before them, which shows if the first does not start at 0. */
    tokens->ids.count = tokens->spans.count = first;
    tokens->words.count = options->words ? first : 0;
    return run_each(encoder, words, count, tokens, err);
}
