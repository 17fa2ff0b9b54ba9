/* Strip: drops white space at either end. */
#include "lib/tokenizer/normalizer/builders.h"

struct strip {
    struct normalizer stage;
    bool left, right;
};

static bool is_white(const struct text *text, size_t at) {
    return unicode_traits(utf8_peek(text->data, utf8_start(text->data, at))) & TRAIT_WHITE;
}

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    const struct strip *strip = (const struct strip *)self;
    size_t start = 0, end = text->size;
    while (strip->left && start < end && is_white(text, start))
        start++;
    while (strip->right && start < end && is_white(text, end - 1))
        end--;
    if (end - start == text->size)
        return true;
    struct rewriter rewriter = rewrite_start(workspace, text);
    rewriter.at = start;
    rewrite_keep(&rewriter, end);
    return rewrite_finish(&rewriter, text);
}

const struct normalizer *strip_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    struct strip *strip = arena_alloc(arena, 1, sizeof *strip, err);
    if (!strip)
        return NULL;
    *strip = (struct strip){{apply, TRAIT_WHITE, .local = true}, spec->left, spec->right};
    return &strip->stage;
}
