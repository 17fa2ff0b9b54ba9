/* A charsmap as Hugging Face applies it: a short grapheme cluster is replaced whole by the shortest rule that it starts
 * with, and in a longer one each character is looked up alone. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/normalizer/charsmap.h"
#include "lib/unicode/grapheme.h"

enum { LONG_CLUSTER = 6 };

struct precompiled {
    struct normalizer stage;
    struct charsmap charsmap;
};

/* What is looked up for the character at `at`: its cluster if that is short, else itself. */
static struct match lookup_unit(struct span text, size_t at) {
    struct match character = {(uint32_t)at, (uint32_t)(at + utf8_length(text.data[at]))};
    size_t start = character.start, end = character.end;
    while (end - start < LONG_CLUSTER && !grapheme_starts_at(text, start))
        start = utf8_start(text.data, start - 1);
    while (end - start < LONG_CLUSTER && !grapheme_starts_at(text, end))
        end += utf8_length(text.data[end]);
    return end - start < LONG_CLUSTER ? (struct match){(uint32_t)start, (uint32_t)end} : character;
}

/* New characters take the origins of the old ones in turn, and any more take the last one's. Returns the size of the
 * last new character if it was one of those. */
static ALWAYS_INLINE size_t replace_unit(struct rewriter *rewriter, size_t end, struct span replacement) {
    size_t surplus = 0;
    for (size_t at = 0; at < replacement.size;) {
        bool spent = rewriter->at == end;
        surplus = spent ? utf8_length(replacement.data[at]) : 0;
        uint32_t origin = text_origin(&rewriter->source, rewriter->at - spent);
        rewrite_char(rewriter, utf8_next(replacement.data, &at), origin);
        if (!spent)
            rewriter->at += utf8_length(rewriter->source.data[rewriter->at]);
    }
    rewriter->at = end;
    return surplus;
}

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    const struct charsmap *charsmap = &((const struct precompiled *)self)->charsmap;
    struct span source = text_span(text);
    struct skimmer skimmer = skim_start(workspace->cpu, &charsmap->triggers.bytes, source);
    struct rewriter rewriter = rewrite_start(workspace, text);
    size_t surplus = 0;
    for (size_t at = 0; (at = skim_triggers(&skimmer, &charsmap->triggers, at)) < source.size;) {
        struct match unit = lookup_unit(source, at);
        struct rule rule = charsmap_rule(charsmap, span_slice(source, unit.start, unit.end), RULE_SHORTEST);
        if (!rule.consumed && unit.start < at) {
            unit = (struct match){(uint32_t)at, (uint32_t)(at + utf8_length(source.data[at]))};
            rule = charsmap_rule(charsmap, span_slice(source, unit.start, unit.end), RULE_SHORTEST);
        }
        at = rule.consumed ? unit.end : at + utf8_length(source.data[at]);
        if (!rule.consumed)
            continue;
        /* In the reference, a surplus character takes the origin of a deleted one that follows it. */
        if (rule.replacement.size == 0 && rewriter.at == unit.start && rewriter.origins && !rewriter.failed)
            for (size_t i = 1; i <= surplus; i++)
                rewriter.origins[rewriter.size - i] = text_origin(text, unit.start);
        rewrite_keep(&rewriter, unit.start);
        surplus = replace_unit(&rewriter, unit.end, rule.replacement);
    }
    return rewrite_finish_rest(&rewriter, text);
}

const struct normalizer *precompiled_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    struct precompiled *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self || !charsmap_load(&self->charsmap, spec->charsmap, arena, err))
        return NULL;
    self->stage = (struct normalizer){apply, .local = self->charsmap.spares_seams};
    return &self->stage;
}
