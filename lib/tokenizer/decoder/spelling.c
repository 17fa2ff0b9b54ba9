/* The steps that undo how a vocabulary marks words and spaces. */
#include "lib/tokenizer/decoder/step.h"

static bool append(struct decoding *decoding, byte_vector *bytes, struct span more) {
    return bytes_append(decoding->arena, bytes, more, decoding->err);
}

bool join_tokens(struct decoding *decoding, struct span separator) {
    if (decoding->count == 1)
        return true;
    byte_vector joined = {0};
    if (!append(decoding, &joined, SPAN("")))
        return false;
    for (size_t i = 0; i < decoding->count; i++)
        if ((i > 0 && !append(decoding, &joined, separator)) || !append(decoding, &joined, decoding->tokens[i]))
            return false;
    decoding->tokens[0] = bytes_span(&joined);
    decoding->count = 1;
    return true;
}

bool replace_all(struct decoding *decoding, struct span *text, struct span from, struct span to) {
    byte_vector replaced = {0};
    size_t kept = 0;
    for (size_t at = 0; at <= text->size;) {
        const char *found = memmem(text->data + at, text->size - at, from.data, from.size);
        if (!found)
            break;
        size_t start = (size_t)(found - text->data);
        if (!append(decoding, &replaced, span_slice(*text, kept, start)) || !append(decoding, &replaced, to))
            return false;
        kept = start + from.size;
        at = from.size ? kept : start + (start < text->size ? utf8_length(*found) : 1);
    }
    if (!replaced.data)
        return true;
    if (!append(decoding, &replaced, span_slice(*text, kept, text->size)))
        return false;
    *text = bytes_span(&replaced);
    return true;
}

/* Every rule starts with a space and one of a few characters. */
static bool may_need_clean_up(struct span text) {
    for (size_t at = 1; at < text.size; at++)
        if (text.data[at - 1] == ' ' && strchr(".?!,'nd", text.data[at]))
            return true;
    return false;
}

/* transformers and tokenizers have the same rules, but for one. */
static bool clean_up(struct decoding *decoding, struct span *text, bool contracts_do_not) {
    static const struct {
        const char *from, *to;
        bool is_do_not;
    } RULES[] = {{" .", "."},   {" ?", "?"},     {" !", "!"},    {" ,", ","},
                 {" ' ", "'"},  {" n't", "n't"}, {" 'm", "'m"},  {" do not", " don't", true},
                 {" 's", "'s"}, {" 've", "'ve"}, {" 're", "'re"}};
    if (!may_need_clean_up(*text))
        return true;
    for (size_t i = 0; i < COUNT_OF(RULES); i++)
        if ((contracts_do_not || !RULES[i].is_do_not) &&
            !replace_all(decoding, text, span_of(RULES[i].from), span_of(RULES[i].to)))
            return false;
    return true;
}

bool decode_clean_up(const struct decoder_step *step, struct decoding *decoding) {
    (void)step;
    return join_tokens(decoding, SPAN("")) && clean_up(decoding, decoding->tokens, false);
}

bool decode_join(const struct decoder_step *step, struct decoding *decoding) {
    return join_tokens(decoding, step->spec.text);
}

static bool prepend_space(struct decoding *decoding, struct span *token) {
    char *spaced = arena_alloc(decoding->arena, token->size + 1, 1, decoding->err);
    if (!spaced)
        return false;
    spaced[0] = ' ';
    memcpy(spaced + 1, token->data, token->size);
    *token = (struct span){spaced, token->size + 1};
    return true;
}

bool decode_wordpiece(const struct decoder_step *step, struct decoding *decoding) {
    struct span prefix = step->spec.text;
    for (size_t i = 0; i < decoding->count; i++) {
        struct span *token = &decoding->tokens[i];
        if (i > 0 && span_starts_with(*token, prefix))
            *token = span_slice(*token, prefix.size, token->size);
        else if (i > 0 && !prepend_space(decoding, token))
            return false;
        if (step->spec.cleanup && !clean_up(decoding, token, true))
            return false;
    }
    return true;
}

bool decode_bpe(const struct decoder_step *step, struct decoding *decoding) {
    for (size_t i = 0; i < decoding->count; i++)
        if (!replace_all(decoding, &decoding->tokens[i], step->spec.text,
                         i + 1 < decoding->count ? SPAN(" ") : SPAN("")))
            return false;
    return true;
}

bool decode_ctc(const struct decoder_step *step, struct decoding *decoding) {
    size_t kept = 0;
    struct span previous = {0};
    for (size_t i = 0; i < decoding->count; i++) {
        struct span token = decoding->tokens[i];
        if (i > 0 && span_equal(token, previous))
            continue;
        previous = token;
        if (!replace_all(decoding, &token, step->spec.text, SPAN("")))
            return false;
        if (step->spec.cleanup &&
            (!clean_up(decoding, &token, true) || !replace_all(decoding, &token, step->spec.delimiter, SPAN(" "))))
            return false;
        if (token.size)
            decoding->tokens[kept++] = token;
    }
    decoding->count = kept;
    return true;
}

bool decode_metaspace(const struct decoder_step *step, struct decoding *decoding) {
    for (size_t i = 0; i < decoding->count; i++)
        if (!replace_all(decoding, &decoding->tokens[i], step->spec.text,
                         i == 0 && step->spec.start ? SPAN("") : SPAN(" ")))
            return false;
    return true;
}

bool decode_strip(const struct decoder_step *step, struct decoding *decoding) {
    struct span content = step->spec.text;
    for (size_t i = 0; i < decoding->count; i++) {
        struct span *token = &decoding->tokens[i];
        for (size_t n = 0; n < step->spec.start && span_starts_with(*token, content); n++)
            *token = span_slice(*token, content.size, token->size);
        for (size_t n = 0; n < step->spec.stop && span_ends_with(*token, content); n++)
            token->size -= content.size;
    }
    return true;
}

bool decode_normalize(const struct decoder_step *step, struct decoding *decoding) {
    struct workspace workspace = {.arena = decoding->arena, .cpu = decoding->cpu, .err = decoding->err};
    for (size_t i = 0; i < decoding->count; i++) {
        struct span *token = &decoding->tokens[i];
        if (token->size > TEXT_SIZE_LIMIT)
            return fail(decoding->err, ERROR_TOO_LARGE, "the decoded text is too long");
        if (token->size == 0)
            continue;
        struct text text = {.data = token->data, .size = token->size, .traits = UINT32_MAX};
        if (!step->normalizer->apply(step->normalizer, &workspace, &text))
            return false;
        token->size = text.size;
        if (text.data != token->data && !(token->data = arena_copy(decoding->arena, text_span(&text), decoding->err)))
            return false;
    }
    return true;
}
