/* From spans in the stages' text to offsets in the caller's: through the origins to bytes of the source, then to
 * characters, which is where the reference trims, and last to the unit asked for. Each step that would change nothing
 * is skipped, so plain ASCII costs next to nothing. */
#include "lib/tokenizer/engine.h"
#include "lib/unicode/byte_alphabet.h"
#include "lib/unicode/unicode.h"

struct blanks count_blanks(struct span token) {
    size_t size = utf8_valid_prefix(token);
    size_t leading = 0;
    size_t run = 0;
    for (size_t at = 0, count = 1; at < size; count++) {
        uint32_t code_point = utf8_next(token.data, &at);
        run = code_point == byte_to_alphabet(' ') || unicode_traits(code_point) & TRAIT_WHITE ? run + 1 : 0;
        leading += run == count;
    }
    return (struct blanks){(uint16_t)size_min(leading, UINT16_MAX), (uint16_t)size_min(run, UINT16_MAX)};
}

/* The stages' text is about to be written over. SentencePiece shows its spaces as markers. */
static bool copy_text(struct encoder *encoder, struct span text, struct span *copy) {
    byte_vector bytes = {0};
    bool marks_spaces = encoder->tokenizer->dialect == DIALECT_SENTENCEPIECE;
    for (size_t i = 0; i < text.size; i++)
        if (!bytes_append(encoder->options.token_arena, &bytes,
                          marks_spaces && text.data[i] == ' ' ? SPACE_MARKER : span_slice(text, i, i + 1),
                          encoder->splitting.err))
            return false;
    *copy = bytes_span(&bytes);
    return true;
}

static bool show_tokens(struct encoder *encoder, const struct text *text, size_t first, bool added) {
    const struct tokenizer *tokenizer = encoder->tokenizer;
    struct tokens *tokens = encoder->tokens;
    struct workspace *workspace = &encoder->splitting;
    int32_t unknown = tokenizer->model->shows_unknown_text ? tokenizer->model->unknown_id : NO_ID;
    bool texts = encoder->options.texts;
    bool trims = encoder->options.spans && tokenizer->trims.count;
    if (!texts && !(trims && (added || unknown != NO_ID)))
        return true;
    tokens->texts.count = texts ? first : 0;
    if (texts &&
        !vector_reserve(encoder->options.token_arena, &tokens->texts, tokens->ids.count - first, workspace->err))
        return false;
    for (size_t i = first; i < tokens->ids.count; i++) {
        if (texts)
            tokens->texts.data[i] = tokenizer_piece(tokenizer, tokens->ids.data[i]);
        if (!added && tokens->ids.data[i] != unknown)
            continue;
        struct span shown =
            span_slice(text_span(text), (size_t)tokens->spans.data[i].start, (size_t)tokens->spans.data[i].end);
        if ((texts && !copy_text(encoder, shown, &tokens->texts.data[i])) ||
            (trims && !vector_push(workspace->arena, &encoder->odd_tokens, workspace->err,
                                   (struct odd_token){i, count_blanks(shown)})))
            return false;
    }
    return true;
}

/* A word starts at each token that starts with a space, and a control token is a word of its own. */
static void number_words_by_spaces(struct encoder *encoder, const struct text *text, size_t first, bool added) {
    struct tokens *tokens = encoder->tokens;
    bool control = added && encoder->tokenizer->special[tokens->ids.data[first]];
    for (size_t i = first; i < tokens->ids.count; i++) {
        struct token_span span = tokens->spans.data[i];
        bool opens = text->data[span.start] == ' ' && (i == first || tokens->spans.data[i - 1].start != span.start);
        opens |= i == first && (control || encoder->after_control);
        tokens->words.data[i] = i == encoder->first_token ? 0 : tokens->words.data[i - 1] + opens;
    }
    encoder->after_control = control;
}

static void follow_origins(const struct text *text, bool tiled, struct token_span *spans, size_t count) {
    const uint32_t *origins = text->origins;
    for (size_t i = 0; !origins && text->base && i < count; i++) {
        spans[i].start += (int32_t)text->base;
        spans[i].end += (int32_t)text->base;
    }
    for (size_t i = 0; origins && i < count; i++) {
        uint32_t last = origins[spans[i].end - !tiled];
        spans[i].start = (int32_t)(origins[spans[i].start] & ~ORIGIN_EMPTY);
        spans[i].end = (int32_t)((last & ~ORIGIN_EMPTY) + (!tiled && !(last & ORIGIN_EMPTY)));
    }
}

bool place_tokens(struct encoder *encoder, const struct text *text, size_t first, bool added) {
    struct tokens *tokens = encoder->tokens;
    bool sentencepiece = encoder->tokenizer->dialect == DIALECT_SENTENCEPIECE;
    if (first == tokens->ids.count)
        return true;
    if (!show_tokens(encoder, text, first, added))
        return false;
    if (sentencepiece && encoder->options.words)
        number_words_by_spaces(encoder, text, first, added);
    if (encoder->options.spans)
        follow_origins(text, sentencepiece, tokens->spans.data + first, tokens->ids.count - first);
    return true;
}

/* counts[i] is how many characters start before byte i, with one more taken to start at the end. */
static void count_characters(struct span source, uint32_t *counts) {
    typedef uint32_t four __attribute__((vector_size(16), aligned(4)));
    uint32_t count = 0;
    for (size_t at = 0; at < source.size; at += 8) {
        uint64_t bytes;
        memcpy(&bytes, source.data + at, sizeof bytes);
        /* A byte of the product is the sum of the flags below it: 1 for each byte that is no continuation. */
        uint64_t starts = (~bytes >> 7 | bytes >> 6) & 0x0101010101010101U;
        uint64_t sums = starts * 0x0101010101010101U;
        typedef uint8_t eight __attribute__((vector_size(8)));
        typedef uint16_t wide __attribute__((vector_size(16)));
        wide halves = __builtin_convertvector((eight)sums, wide);
        *(four *)(counts + at + 1) = (four)__builtin_shufflevector(halves, (wide){0}, 0, 8, 1, 9, 2, 10, 3, 11) + count;
        *(four *)(counts + at + 5) =
            (four)__builtin_shufflevector(halves, (wide){0}, 4, 12, 5, 13, 6, 14, 7, 15) + count;
        count += (uint32_t)(sums >> 56);
    }
    counts[0] = 0;
    counts[source.size + 1] = counts[source.size] + 1;
}

/* A span that ends inside a character takes all of it, but SentencePiece leaves it to the next token. */
static void bytes_to_characters(const uint32_t *counts, bool tiled, struct token_span *spans, size_t count) {
    for (size_t i = 0; i < count; i++)
        spans[i] =
            (struct token_span){(int32_t)counts[spans[i].start + 1] - 1, (int32_t)counts[spans[i].end + tiled] - tiled};
}

/* counts[i] is how many units come before character i. */
static void count_units(struct span source, enum offset_unit unit, uint32_t *counts) {
    uint32_t count = 0;
    for (size_t at = 0, size; at < source.size; at += size) {
        *counts++ = count;
        size = utf8_length(source.data[at]);
        count += unit == OFFSET_BYTE ? (uint32_t)size : 1U + (size == UTF8_MAX);
    }
    *counts = count;
}

static void characters_to_units(const uint32_t *counts, struct token_span *spans, size_t count) {
    for (size_t i = 0; i < count; i++)
        spans[i] = (struct token_span){(int32_t)counts[spans[i].start], (int32_t)counts[spans[i].end]};
}

static ALWAYS_INLINE struct token_span trim_span(struct token_span span, struct blanks blanks, bool keeps_one) {
    int32_t start = span.start + (keeps_one && blanks.leading == 1 ? 0 : blanks.leading);
    start = start < span.end ? start : span.end;
    int32_t end = span.end - (span.end >= blanks.trailing ? blanks.trailing : 0);
    return (struct token_span){start, end > start || !blanks.trailing ? end : start};
}

/* A space that may have been put in front of the text is kept by the token that opens a window, and by any at 0. */
static ALWAYS_INLINE void trim_spans(const struct encoder *encoder, bool keeps_first_space, struct token_span *spans,
                                     bool all_open) {
    const int32_t *ids = encoder->tokens->ids.data;
    const struct blanks *by_id = encoder->tokenizer->blanks;
    size_t first = encoder->first_token;
    for (size_t i = first, odd = 0, count = encoder->tokens->ids.count; i < count; i++) {
        struct blanks blanks = by_id[ids[i]];
        if (unlikely(odd < encoder->odd_tokens.count) && encoder->odd_tokens.data[odd].index == i)
            blanks = encoder->odd_tokens.data[odd++].blanks;
        bool opens = all_open || (i == first && !encoder->continues);
        spans[i] = trim_span(spans[i], blanks, keeps_first_space && (opens || spans[i].start == 0));
    }
}

static bool trim(struct encoder *encoder) {
    const struct tokenizer *tokenizer = encoder->tokenizer;
    struct tokens *tokens = encoder->tokens;
    size_t first = encoder->first_token;
    bool openings = false;
    for (size_t i = 0; i < tokenizer->trims.count; i++)
        openings |= encoder->options.openings && tokenizer->trims.data[i].keeps_first_space;
    if (openings) {
        tokens->openings.count = first;
        if (!vector_reserve(encoder->options.token_arena, &tokens->openings, tokens->ids.count - first,
                            encoder->splitting.err))
            return false;
        memcpy(tokens->openings.data + first, tokens->spans.data + first,
               (tokens->ids.count - first) * sizeof *tokens->spans.data);
        tokens->openings.count = tokens->ids.count;
    }
    for (size_t i = 0; i < tokenizer->trims.count; i++) {
        if (tokenizer->trims.data[i].keeps_first_space)
            trim_spans(encoder, true, tokens->spans.data, false);
        else
            trim_spans(encoder, false, tokens->spans.data, false);
        if (openings)
            trim_spans(encoder, tokenizer->trims.data[i].keeps_first_space, tokens->openings.data, true);
    }
    return true;
}

bool finish_spans(struct encoder *encoder, struct span source) {
    const struct tokenizer *tokenizer = encoder->tokenizer;
    struct tokens *tokens = encoder->tokens;
    size_t first = encoder->first_token;
    size_t count = tokens->ids.count - first;
    if (count == 0)
        return true;
    if (tokenizer->cpu->find(source, &tokenizer->non_ascii) == source.size)
        return trim(encoder);

    uint32_t *counts = workspace_scratch(&encoder->splitting, source.size + 16, sizeof *counts);
    if (!counts)
        return false;
    count_characters(source, counts);
    bytes_to_characters(counts, tokenizer->dialect == DIALECT_SENTENCEPIECE, tokens->spans.data + first, count);
    if (!trim(encoder))
        return false;
    if (encoder->options.unit == OFFSET_CHAR)
        return true;
    count_units(source, encoder->options.unit, counts);
    characters_to_units(counts, tokens->spans.data + first, count);
    if (tokens->openings.count > first)
        characters_to_units(counts, tokens->openings.data + first, count);
    return true;
}
