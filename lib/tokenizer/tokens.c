/* Keeps the arrays of `struct tokens` in step. */
#include "lib/tokenizer/engine.h"

bool tokens_reserve(struct encoder *encoder, size_t extra) {
    struct tokens *tokens = encoder->tokens;
    struct arena *arena = encoder->options.token_arena;
    struct error *err = encoder->splitting.err;
    if (!vector_reserve(arena, &tokens->ids, extra, err))
        return false;
    if (!encoder->detailed)
        return true;
    /* From 0, because the caller may have added ids without the details that it did not ask for. */
    tokens->spans.count = tokens->words.count = 0;
    size_t total = tokens->ids.count + extra;
    return vector_reserve(arena, &tokens->spans, total, err) && vector_reserve(arena, &tokens->words, total, err);
}

void tokens_settle(const struct encoder *encoder) {
    struct tokens *tokens = encoder->tokens;
    tokens->spans.count = encoder->options.spans ? tokens->ids.count : 0;
    tokens->words.count = encoder->options.words ? tokens->ids.count : 0;
    tokens->texts.count = encoder->options.texts ? tokens->ids.count : 0;
}
