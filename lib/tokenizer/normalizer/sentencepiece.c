/* SentencePiece's normalizer. At each place it takes a protected piece, else the longest rule, else one character;
 * all that it writes for one of these has the origin of that place. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/normalizer/charsmap.h"

#include <stdlib.h>

enum { MARKER_CODE_POINT = 0x2581 };

struct sentencepiece {
    struct normalizer stage;
    struct charsmap charsmap;
    struct span *protected_pieces; /* Sorted. */
    size_t protected_count;
    struct byte_set space;
    bool dummy_prefix, dummy_suffix, squeezes;
};

static int compare_pieces(const void *left, const void *right) {
    const struct span *a = left, *b = right;
    int order = memcmp(a->data, b->data, size_min(a->size, b->size));
    return order ? order : (a->size > b->size) - (a->size < b->size);
}

/* The size of the longest protected piece that `text` starts with. */
static size_t protected_prefix(const struct sentencepiece *self, struct span text) {
    for (;;) {
        size_t low = 0, high = self->protected_count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (compare_pieces(&self->protected_pieces[middle], &text) <= 0)
                low = middle + 1;
            else
                high = middle;
        }
        if (low == 0)
            return 0;
        struct span piece = self->protected_pieces[low - 1];
        size_t shared = 0;
        while (shared < piece.size && shared < text.size && piece.data[shared] == text.data[shared])
            shared++;
        if (shared == piece.size || shared == 0)
            return shared;
        text.size = shared;
    }
}

static struct rule rule_at(const struct sentencepiece *self, struct span text, size_t at) {
    struct span rest = span_slice(text, at, text.size);
    size_t size = protected_prefix(self, rest);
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
    bool may_trigger = !triggers->traits || text->traits & triggers->traits;
    bool after_space = self->squeezes;
    while (rewriter.at < source.size) {
        size_t trigger = may_trigger ? skim_triggers(&skimmer, triggers, rewriter.at) : source.size;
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
    self->protected_pieces = arena_alloc(arena, spec->protected_pieces.count, sizeof(struct span), err);
    if (!self->protected_pieces)
        return false;
    for (size_t i = 0; i < spec->protected_pieces.count; i++) {
        struct span piece = spec->protected_pieces.data[i];
        if (piece.size == 0 || utf8_valid_prefix(piece) < piece.size)
            return fail(err, ERROR_INVALID_FILE, "a user-defined piece is empty or not UTF-8");
        if (!(piece.data = arena_copy(arena, piece, err)))
            return false;
        self->protected_pieces[self->protected_count++] = piece;
        triggers_add(&self->charsmap.triggers, utf8_peek(piece.data, 0));
        self->stage.local &= !memchr(piece.data, ' ', piece.size);
    }
    qsort(self->protected_pieces, self->protected_count, sizeof(struct span), compare_pieces);
    return true;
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
