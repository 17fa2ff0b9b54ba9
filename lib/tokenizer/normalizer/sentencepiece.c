/* SentencePiece's normalizer. At each place it takes a protected piece, else the longest rule, else one character;
 * all that it writes for one of these has the origin of that place. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/normalizer/charsmap.h"
#include "lib/tokenizer/trie.h"

enum { MARKER_CODE_POINT = 0x2581 };

struct sentencepiece {
    struct normalizer stage;
    struct charsmap charsmap;
    struct trie protected_pieces;
    struct byte_set space;
    bool dummy_prefix, dummy_suffix, squeezes;
};

static struct rule rule_at(const struct sentencepiece *self, struct span text, size_t at) {
    struct span rest = span_slice(text, at, text.size);
    size_t size = trie_longest(&self->protected_pieces, self->protected_pieces.root, rest, NULL).size;
    if (size == 0) {
        struct rule rule = charsmap_rule(&self->charsmap, rest, RULE_LONGEST);
        if (rule.consumed)
            return rule;
        size = utf8_length(rest.data[0]);
    }
    return (struct rule){size, span_slice(rest, 0, size)};
}

static size_t leading_spaces(const struct sentencepiece *self, struct span text) {
    size_t at = 0;
    for (struct rule rule; at < text.size && span_is((rule = rule_at(self, text, at)).replacement, " ");)
        at += rule.consumed;
    return at;
}

/* Keeps text that no rule touches, less each space that follows another. */
static ALWAYS_INLINE void keep_squeezed(const struct sentencepiece *self, struct rewriter *rewriter, size_t end,
                                        bool *after_space) {
    struct span source = text_span(&rewriter->source);
    for (;;) {
        while (*after_space && rewriter->at < end && source.data[rewriter->at] == ' ')
            rewriter->at++;
        if (rewriter->at == end)
            return;
        size_t pair = find_pair(rewriter->workspace->cpu, span_slice(source, rewriter->at, end), &self->space);
        rewrite_keep(rewriter, size_min(rewriter->at + pair + 1, end));
        *after_space = source.data[rewriter->at - 1] == ' ';
    }
}

/* A typed marker becomes a space, but is not squeezed like one. */
static ALWAYS_INLINE void apply_rule(const struct sentencepiece *self, struct rewriter *rewriter, bool *after_space) {
    struct rule rule = rule_at(self, text_span(&rewriter->source), rewriter->at);
    uint32_t origin = text_origin(&rewriter->source, rewriter->at);
    size_t at = 0;
    while (*after_space && at < rule.replacement.size && rule.replacement.data[at] == ' ')
        at++;
    while (at < rule.replacement.size) {
        uint32_t code_point = utf8_next(rule.replacement.data, &at);
        *after_space = self->squeezes && code_point == ' ';
        rewrite_char(rewriter, code_point == MARKER_CODE_POINT ? ' ' : code_point, origin);
    }
    rewriter->at += rule.consumed;
}

/* The end takes the origin of the first trailing space that is dropped. */
static ALWAYS_INLINE bool finish(const struct sentencepiece *self, struct rewriter *rewriter, struct text *text) {
    uint32_t end_origin = text_origin(text, text->size);
    while (self->squeezes && !rewriter->failed && rewriter->size && rewriter->bytes[rewriter->size - 1] == ' ') {
        rewriter->size--;
        end_origin = rewriter->origins ? rewriter->origins[rewriter->size] : 0;
    }
    if (self->dummy_suffix)
        rewrite_char(rewriter, ' ', end_origin);
    if (!rewrite_finish(rewriter, text))
        return false;
    if (rewriter->origins)
        rewriter->origins[rewriter->size] = end_origin;
    return true;
}

static bool apply(const struct normalizer *stage, struct workspace *workspace, struct text *text) {
    const struct sentencepiece *self = (const struct sentencepiece *)stage;
    const struct triggers *triggers = &self->charsmap.triggers;
    struct span source = text_span(text);
    struct rewriter rewriter = rewrite_start(workspace, text);
    rewriter.at = self->squeezes ? leading_spaces(self, source) : 0;
    if (rewriter.at == source.size)
        return rewrite_finish(&rewriter, text);
    if (self->dummy_prefix)
        rewrite_char(&rewriter, ' ', text_origin(text, rewriter.at));

    struct skimmer skimmer = skim_start(workspace->cpu, &triggers->bytes, source);
    bool after_space = self->squeezes;
    while (rewriter.at < source.size) {
        size_t trigger = skim_triggers(&skimmer, triggers, rewriter.at);
        /* A rule may start one character before its first trigger. */
        size_t plain_end =
            rewriter.at < trigger && trigger < source.size ? utf8_start(source.data, trigger - 1) : trigger;
        if (self->squeezes)
            keep_squeezed(self, &rewriter, plain_end, &after_space);
        else
            rewrite_keep(&rewriter, plain_end);
        while (rewriter.at <= trigger && rewriter.at < source.size)
            apply_rule(self, &rewriter, &after_space);
    }
    return finish(self, &rewriter, text);
}

static bool protect_pieces(struct sentencepiece *self, const struct normalizer_spec *spec, struct arena *arena,
                           struct error *err) {
    size_t count = spec->protected_pieces.count;
    struct piece *pieces = arena_alloc(arena, count, sizeof *pieces, err);
    if (!pieces)
        return false;
    for (size_t i = 0; i < count; i++) {
        struct span text = spec->protected_pieces.data[i];
        if (text.size == 0 || utf8_valid_prefix(text) < text.size)
            return fail(err, ERROR_INVALID_FILE, "a user-defined piece is empty or not UTF-8");
        pieces[i] = (struct piece){text};
        triggers_add(&self->charsmap.triggers, utf8_peek(text.data, 0));
        self->stage.local &= !memchr(text.data, ' ', text.size);
    }
    bool ok = trie_build(&self->protected_pieces, pieces, count, arena, err);
    arena_free(arena, pieces, count * sizeof *pieces);
    return ok;
}

const struct normalizer *sentencepiece_normalizer_build(const struct normalizer_spec *spec, struct arena *arena,
                                                        struct error *err) {
    struct sentencepiece *self = arena_zalloc(arena, 1, sizeof *self, err);
    if (!self || !charsmap_load(&self->charsmap, spec->charsmap, arena, err))
        return NULL;
    self->dummy_prefix = spec->add_dummy_prefix && !spec->whitespace_as_suffix;
    self->dummy_suffix = spec->add_dummy_prefix && spec->whitespace_as_suffix;
    self->squeezes = spec->remove_extra_whitespaces;
    self->stage = (struct normalizer){apply, .local = self->charsmap.spares_seams && !self->dummy_suffix};
    byte_set_add(&self->space, ' ', ' ');
    triggers_add(&self->charsmap.triggers, MARKER_CODE_POINT);
    return protect_pieces(self, spec, arena, err) ? &self->stage : NULL;
}
