/* The normalizers that replace each character of some kind, whatever stands around it. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/skim.h"

struct substitution {
    struct normalizer stage;
    uint32_t changed; /* The trait of the characters that are substituted one by one. */
    struct byte_set candidates;
};

struct substitute {
    size_t count;
    uint32_t code_points[3];
};

typedef struct substitute substitute_fn(struct character character);

static const struct substitute NOTHING = {0}, SPACE = {1, {' '}};

/* Substitutes in place for as long as nothing moves, which spares storing origins. Leaves `found` at the first
 * character whose substitute has another size, or at the end. */
static ALWAYS_INLINE bool substitute_in_place(struct workspace *workspace, struct text *text, char *editable,
                                              struct skimmer *skimmer, uint32_t acts_on, substitute_fn *substitute,
                                              struct character *found) {
    uint32_t traits = text->traits;
    bool more;
    while ((more = skim_traits(skimmer, acts_on, found))) {
        struct substitute with = substitute(*found);
        char unused[UTF8_MAX];
        if (with.count != 1 || utf8_encode(with.code_points[0], unused) != found->end - found->start)
            break;
        if (!editable && !(editable = text_edit(workspace, text)))
            return false;
        utf8_encode(with.code_points[0], editable + found->start);
        traits |= unicode_traits(with.code_points[0]);
    }
    text->traits = traits;
    found->start = more ? found->start : text->size;
    return true;
}

/* `editable` is the text's bytes if they may be changed, or NULL. */
static ALWAYS_INLINE bool substitute_all(const struct normalizer *self, struct workspace *workspace, struct text *text,
                                         char *editable, substitute_fn *substitute) {
    const struct byte_set *candidates = &((const struct substitution *)self)->candidates;
    uint32_t acts_on = ((const struct substitution *)self)->changed;
    struct skimmer skimmer = skim_start(workspace->cpu, candidates, text_span(text));
    struct character found = {0};
    if (!substitute_in_place(workspace, text, editable, &skimmer, acts_on, substitute, &found))
        return false;
    if (found.start == text->size)
        return true;

    skimmer.text = text_span(text);
    struct rewriter rewriter = rewrite_start(workspace, text);
    do {
        struct substitute with = substitute(found);
        uint32_t origin = text_origin(&rewriter.source, found.start);
        rewrite_keep(&rewriter, found.start);
        rewriter.at = found.end;
#pragma GCC unroll 3
        for (size_t i = 0; i < with.count; i++)
            rewrite_char(&rewriter, with.code_points[i], origin);
    } while (skim_traits(&skimmer, acts_on, &found));
    return rewrite_finish_rest(&rewriter, text);
}

static ALWAYS_INLINE struct substitute bert_cleaned(struct character character) {
    return character.traits & TRAIT_BERT_DELETED ? NOTHING : SPACE;
}

static bool bert_clean(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    return substitute_all(self, workspace, text, NULL, bert_cleaned);
}

static ALWAYS_INLINE struct substitute nmt_cleaned(struct character character) {
    return character.traits & TRAIT_NMT_DELETED ? NOTHING : SPACE;
}

static bool nmt_clean(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    return substitute_all(self, workspace, text, NULL, nmt_cleaned);
}

static ALWAYS_INLINE struct substitute padded(struct character character) {
    return (struct substitute){3, {' ', character.code_point, ' '}};
}

static bool pad(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    return substitute_all(self, workspace, text, NULL, padded);
}

static ALWAYS_INLINE struct substitute dropped(struct character character) {
    (void)character;
    return NOTHING;
}

static bool drop(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    return substitute_all(self, workspace, text, NULL, dropped);
}

/* No lower case is longer than two characters. */
static ALWAYS_INLINE struct substitute lowered(struct character character) {
    const uint32_t *lower = &UNICODE_SEQUENCES[unicode_record(character.code_point)->lowercase];
    return (struct substitute){lower[1] ? 2 : 1, {lower[0], lower[1]}};
}

typedef uint8_t byte_stride __attribute__((vector_size(REWRITE_STRIDE), aligned(1), may_alias));

static bool lowercase(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    byte_vector *copy = spare_bytes(workspace, text);
    if (!vector_reserve(workspace->arena, copy, text->size + REWRITE_STRIDE, workspace->err))
        return false;
    const char *source = text->data;
    char *editable = copy->data;
    for (size_t at = 0, size = text->size; at < size; at += REWRITE_STRIDE) {
        byte_stride bytes = *(const byte_stride *)(source + at);
        *(byte_stride *)(editable + at) = bytes | ((byte_stride)(bytes - 'A' < 26) & ('a' - 'A'));
    }
    text->data = editable;
    text->traits |= ascii_traits('a');
    return !(text->traits & ((const struct substitution *)self)->changed) ||
           substitute_all(self, workspace, text, editable, lowered);
}

static const struct normalizer STAGES[] = {
    [NORMALIZER_BERT_CLEAN] = {bert_clean, TRAIT_BERT_UNCLEAN, .local = true},
    [NORMALIZER_BERT_IDEOGRAPHS] = {pad, TRAIT_BERT_IDEOGRAPH, .local = true},
    [NORMALIZER_BERT_ACCENTS] = {drop, TRAIT_BERT_ACCENT, .local = true},
    [NORMALIZER_LOWERCASE] = {lowercase, TRAIT_HAS_LOWERCASE, .local = true},
    [NORMALIZER_STRIP_ACCENTS] = {drop, TRAIT_STRIPPED_ACCENT, .local = true},
    [NORMALIZER_NMT] = {nmt_clean, TRAIT_NMT_UNCLEAN, .local = true},
};

const struct normalizer *substitution_build(const struct normalizer_spec *spec, struct arena *arena,
                                            struct error *err) {
    struct substitution *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    struct normalizer stage = STAGES[spec->kind];
    if (spec->kind == NORMALIZER_LOWERCASE && spec->newer_unicode)
        stage.acts_on |= TRAIT_NEWLY_LOWERED;
    *self = (struct substitution){stage, stage.acts_on, bytes_with_traits(stage.acts_on)};
    if (spec->kind == NORMALIZER_LOWERCASE)
        self->stage.acts_on |= TRAIT_UPPER; /* ASCII is lowered in bulk. */
    return &self->stage;
}
