/* Prepend: what it adds has the origin of the first character. */
#include "lib/tokenizer/normalizer/builders.h"

struct prepend {
    struct normalizer stage;
    struct span content;
};

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    struct rewriter rewriter = rewrite_start(workspace, text);
    rewrite_bytes(&rewriter, ((const struct prepend *)self)->content, text_origin(text, 0));
    return rewrite_finish_rest(&rewriter, text);
}

const struct normalizer *prepend_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    struct prepend *prepend = arena_alloc(arena, 1, sizeof *prepend, err);
    const char *content = prepend ? arena_copy(arena, spec->content, err) : NULL;
    if (!content)
        return NULL;
    *prepend = (struct prepend){{apply, .local = true}, {content, spec->content.size}};
    return &prepend->stage;
}
