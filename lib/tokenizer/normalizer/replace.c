/* Replace: the content has the origin of the last character before the match's end. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/pattern.h"

struct replace {
    struct normalizer stage;
    const struct pattern *pattern;
    struct span content;
};

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    const struct replace *replace = (const struct replace *)self;
    if (!pattern_find_all(replace->pattern, workspace, text_span(text)))
        return false;
    struct rewriter rewriter = rewrite_start(workspace, text);
    for (size_t i = 0; i < workspace->matches.count; i++) {
        struct match match = workspace->matches.data[i];
        if (match.end - match.start == 1 && replace->content.size == 1 &&
            text->data[match.start] == *replace->content.data)
            continue;
        rewrite_keep(&rewriter, match.start);
        rewrite_bytes(&rewriter, replace->content,
                      match.end ? text_origin(text, match.end - 1) : text->base | ORIGIN_EMPTY);
        rewriter.at = match.end;
    }
    return rewrite_finish_rest(&rewriter, text);
}

const struct normalizer *replace_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    struct replace *replace = arena_alloc(arena, 1, sizeof *replace, err);
    const char *content = replace ? arena_copy(arena, spec->content, err) : NULL;
    const struct pattern *pattern = content ? pattern_build(&spec->pattern, arena, err) : NULL;
    if (!pattern)
        return NULL;
    enum seam_effect effect = pattern_seam_effect(pattern);
    bool local = effect == SEAM_UNTOUCHED || (effect == SEAM_SPACE_MATCHES && span_is(spec->content, " "));
    *replace = (struct replace){{apply, .local = local}, pattern, {content, spec->content.size}};
    return &replace->stage;
}
