/* One text's way through the stages: added tokens cut it into segments, each of which is normalized; normalized added
 * tokens cut that into stretches, each of which is split into words. */
#include "lib/tokenizer/engine.h"
#include "lib/tokenizer/misses.h"

/* More than English takes, so that the first prefix tried nearly always has enough tokens. */
enum { BYTES_PER_TOKEN_GUESS = 6 };

struct encoder *encoder_open(const struct tokenizer *tokenizer, const struct encode_options *options,
                             struct word_caches *caches, struct arena *arena, struct error *err) {
    struct encoder *encoder = arena_alloc(arena, 1, sizeof *encoder, err);
    struct misses *misses = encoder ? misses_open(arena, err) : NULL;
    if (!misses)
        return NULL;
    const bool *barred = options->split_special_tokens && tokenizer->has_special_pieces ? tokenizer->special : NULL;
    struct workspace workspace = {arena, tokenizer->cpu, .tracks_origins = options->spans || tokenizer->needs_origins};
    *encoder = (struct encoder){
        .tokenizer = tokenizer,
        .options = *options,
        .detailed = options->spans || options->words || options->texts,
        .model = tokenizer->model,
        .barred = barred,
        .caches = caches,
        .cache = caches && tokenizer->has_short_words
                     ? word_cache_for(caches, tokenizer->digest.low + (barred != NULL), tokenizer->model, barred)
                     : NULL,
        .normalizing = workspace,
        .splitting = workspace,
        .misses = misses,
        .work = {&encoder->splitting},
    };
    if (!options->token_arena)
        encoder->options.token_arena = arena;
    if (tokenizer->may_fail)
        encoder->options.enough = 0;
    return encoder;
}

static bool wants_more(const struct encoder *encoder) {
    return tokens_wanted(encoder) > 0;
}

static bool set_word(struct encoder *encoder, struct words *words, size_t start, size_t end) {
    words->starts.count = words->ends.count = 0;
    return words_add(&encoder->splitting, words, start, end);
}

static bool split(struct encoder *encoder, const struct pretokenizer *stage, struct text *text,
                  const struct words *words, struct words *parts) {
    parts->starts.count = parts->ends.count = 0;
    return stage->apply(stage, &encoder->splitting, text, words, parts);
}

static bool encode_between_barriers(struct encoder *encoder, struct text *text, const struct words *words,
                                    struct words *one) {
    struct words *parts = &encoder->barrier_parts;
    for (size_t i = 0; i < words->starts.count && wants_more(encoder); i++, encoder->word++)
        if (!set_word(encoder, one, words->starts.data[i], words->ends.data[i]) ||
            !split(encoder, encoder->tokenizer->barriers, text, one, parts) || !encode_words(encoder, text, parts, 0))
            return false;
    return true;
}

static void fuse_unknown_words(struct encoder *encoder, size_t first) {
    struct tokens *tokens = encoder->tokens;
    int32_t unknown = encoder->tokenizer->model->unknown_id;
    size_t count = first;
    for (size_t i = first; i < tokens->ids.count; i++) {
        bool fuses = count > first && tokens->ids.data[i] == unknown && tokens->ids.data[count - 1] == unknown;
        count += !fuses;
        tokens->ids.data[count - 1] = tokens->ids.data[i];
        if (encoder->detailed)
            tokens->spans.data[count - 1] =
                (struct token_span){tokens->spans.data[fuses ? count - 1 : i].start, tokens->spans.data[i].end};
    }
    tokens->ids.count = count;
}

static bool encode_stretch(struct encoder *encoder, struct text *text) {
    const struct tokenizer *tokenizer = encoder->tokenizer;
    struct words *words = &encoder->words;
    struct words *spare = &encoder->spare_words;
    if (!set_word(encoder, words, 0, text->size))
        return false;
    for (size_t i = 0; i < tokenizer->pretokenizers.count; i++) {
        struct words *parts = spare;
        if (!split(encoder, tokenizer->pretokenizers.data[i], text, words, parts))
            return false;
        spare = words;
        words = parts;
    }
    size_t first = encoder->tokens->ids.count;
    if (!(tokenizer->barriers ? encode_between_barriers(encoder, text, words, spare)
                              : encode_words(encoder, text, words, 1)))
        return false;
    if (tokenizer->fuses_unknown_words)
        fuse_unknown_words(encoder, first);
    return !encoder->detailed || place_tokens(encoder, text, first, false);
}

static bool emit_added(struct encoder *encoder, const struct text *text, const struct added_step *step) {
    if (!tokens_reserve(encoder, 1))
        return false;
    struct tokens *tokens = encoder->tokens;
    size_t index = tokens->ids.count++;
    tokens->ids.data[index] = step->id;
    if (!encoder->detailed)
        return true;
    tokens->spans.data[index] = (struct token_span){(int32_t)step->start, (int32_t)step->end};
    tokens->words.data[index] = encoder->word++;
    return place_tokens(encoder, text, index, true);
}

static ALWAYS_INLINE bool encode_around(struct encoder *encoder, const struct added_set *set, const struct text *text,
                                        bool (*encode_between)(struct encoder *, struct text *)) {
    struct added_scan scan = {set, encoder->tokenizer->cpu, text_span(text), encoder->options.split_special_tokens};
    for (bool more = true; more && wants_more(encoder);) {
        struct added_step step = {0, text->size};
        more = set->tokens && added_scan_next(&scan, &step);
        struct text between = {text->data + step.text_start, step.text_end - step.text_start,
                               text->origins ? text->origins + step.text_start : NULL,
                               text->base + (uint32_t)step.text_start, text->traits};
        if (between.size && !encode_between(encoder, &between))
            return false;
        if (step.start < step.end && wants_more(encoder) && !emit_added(encoder, text, &step))
            return false;
    }
    return true;
}

static bool encode_segment(struct encoder *encoder, struct text *text) {
    const struct tokenizer *tokenizer = encoder->tokenizer;
    return normalize(tokenizer, &encoder->normalizing, text) &&
           encode_around(encoder, &tokenizer->normalized_tokens, text, encode_stretch);
}

static bool is_ascii_letter(char byte) {
    return (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
}

static bool are_two_letters(const char *bytes) {
    return is_ascii_letter(bytes[0]) && is_ascii_letter(bytes[1]);
}

/* The text up to its first seam past `size` bytes, or all of it. A normalizer may join a letter to a neighbour, as NFC
 * does to an accent, so a second letter on each side shields those of the seam. */
static struct span up_to_seam(struct span text, size_t size) {
    for (size_t at = size; at < text.size - 2; at++) {
        const char *space = memchr(text.data + at, ' ', text.size - 2 - at);
        if (!space)
            break;
        at = (size_t)(space - text.data);
        if (are_two_letters(space - 2) && are_two_letters(space + 1))
            return span_slice(text, 0, at);
    }
    return text;
}

bool encoder_run(struct encoder *encoder, struct span text, struct tokens *tokens, struct error *err) {
    if (text.size > TEXT_SIZE_LIMIT)
        return fail(err, ERROR_TOO_LARGE, "a text may have at most %zu bytes", TEXT_SIZE_LIMIT);
    const struct tokenizer *tokenizer = encoder->tokenizer;
    size_t enough = encoder->options.enough && !tokenizer->fuses_unknown_words ? encoder->options.enough : SIZE_MAX;
    encoder->normalizing.err = encoder->splitting.err = err;
    encoder->splitting.first_character_last = text.size ? (uint32_t)utf8_length(text.data[0]) - 1 : 0;
    encoder->tokens = tokens;
    encoder->misses->in_row = 0;
    encoder->first_token = tokens->ids.count;
    encoder->token_limit = size_add(tokens->ids.count, enough);

    size_t wanted = tokenizer->stops_at_seams ? size_mul(enough, BYTES_PER_TOKEN_GUESS) : SIZE_MAX;
    for (;;) {
        struct span prefix = wanted < text.size ? up_to_seam(text, wanted) : text;
        tokens->ids.count = encoder->first_token;
        encoder->word = 0;
        encoder->odd_tokens.count = 0;
        if (!encode_around(encoder, &tokenizer->raw_tokens, &(struct text){prefix.data, prefix.size}, encode_segment))
            return false;
        if (prefix.size < text.size && wants_more(encoder) && !misses_resolve(encoder))
            return false;
        if (prefix.size == text.size || !wants_more(encoder)) {
            tokens_settle(encoder);
            return !encoder->options.spans || finish_spans(encoder, prefix);
        }
        wanted = 2 * prefix.size;
    }
}

bool encoder_run_row(struct encoder *encoder, struct span text, struct tokens *tokens, size_t *start,
                     struct error *err) {
    /* A word may wait only if it is sure of a token, and cannot fail, which would have to name its row. */
    const struct model *model = encoder->model;
    bool is_sure = encoder->barred ? model->unknown_id != NO_ID : model->spells_all;
    encoder->row_start = is_sure && !encoder->detailed && !encoder->tokenizer->fuses_unknown_words ? start : NULL;
    return encoder_run(encoder, text, tokens, err);
}

bool encoder_catch_up(struct encoder *encoder, size_t *start, struct error *err) {
    encoder->splitting.err = encoder->normalizing.err = err;
    encoder->row_start = start;
    bool resolved = misses_resolve(encoder);
    encoder->row_start = NULL;
    return resolved;
}
