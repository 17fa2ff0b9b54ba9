/* NFC, NFD, NFKC and NFKD, one segment at a time: a character and all that attaches to it.
 *
 * Origins follow the reference, which deals them out by position and not by identity. The first part of each source
 * character carries one claim, and a composite carries those of its parts. In the final order, a character with claims
 * takes the next unclaimed source character's origin, and one without takes that of the last one claimed. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/tokenizer/skim.h"

struct normal_form {
    struct normalizer stage;
    struct byte_set candidates;
    enum decomposition decomposition;
    bool composes, newer;
};

struct __attribute__((may_alias)) part {
    uint32_t code_point;
    uint16_t combining_class, claims;
};

_Static_assert(sizeof(struct part) == sizeof(uint64_t), "parts live in the workspace's scratch");

/* The tables know characters that the older normal forms leave alone. */
static bool is_known(const struct normal_form *form, uint32_t code_point) {
    return form->newer || !(unicode_traits(code_point) & TRAIT_NEWLY_NORMALIZED);
}

/* A stable counting sort, so that time stays linear however many marks there are. */
static void sort_marks(struct part *marks, size_t count, struct part *spare) {
    uint32_t places[UINT8_MAX + 2] = {0};
    for (size_t i = 0; i < count; i++)
        places[marks[i].combining_class + 1]++;
    for (size_t i = 1; i < COUNT_OF(places); i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < count; i++)
        spare[places[marks[i].combining_class]++] = marks[i];
    memcpy(marks, spare, count * sizeof *marks);
}

static bool reorder(struct workspace *workspace, size_t count) {
    for (size_t start = 0, end; start < count; start = end + 1) {
        const struct part *parts = (const struct part *)workspace->scratch.data;
        bool sorted = true;
        for (end = start; end < count && parts[end].combining_class; end++)
            sorted &= end == start || parts[end - 1].combining_class <= parts[end].combining_class;
        if (sorted)
            continue;
        if (!vector_reserve(workspace->arena, &workspace->scratch, count + end - start, workspace->err))
            return false;
        struct part *moved = (struct part *)workspace->scratch.data;
        sort_marks(moved + start, end - start, moved + count);
    }
    return true;
}

static size_t compose(const struct normal_form *form, struct part *parts, size_t count) {
    struct part *starter = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct part part = parts[i];
        bool reaches =
            starter && (starter == &parts[kept - 1] || parts[kept - 1].combining_class < part.combining_class);
        uint32_t composite = reaches ? unicode_compose(starter->code_point, part.code_point) : 0;
        if (composite && is_known(form, composite)) {
            starter->code_point = composite;
            starter->claims += part.claims;
            continue;
        }
        if (part.combining_class == 0)
            starter = &parts[kept];
        parts[kept++] = part;
    }
    return kept;
}

/* Puts the normal form of `segment` in the scratch and returns its length, or 0 on failure. */
static size_t normalize_segment(const struct normal_form *form, struct workspace *workspace, struct span segment) {
    size_t count = 0;
    workspace->scratch.count = 0;
    for (size_t at = 0; at < segment.size;) {
        if (!vector_reserve(workspace->arena, &workspace->scratch, count + DECOMPOSITION_MAX, workspace->err))
            return 0;
        struct part *parts = (struct part *)workspace->scratch.data;
        uint32_t code_points[DECOMPOSITION_MAX], code_point = utf8_next(segment.data, &at);
        if (!is_known(form, code_point)) {
            parts[count++] = (struct part){code_point, 0, 1};
            continue;
        }
        size_t length = unicode_decompose(code_point, form->decomposition, code_points);
        for (size_t i = 0; i < length; i++)
            parts[count++] = (struct part){code_points[i], unicode_record(code_points[i])->combining_class, i == 0};
    }
    if (!reorder(workspace, count))
        return 0;
    return form->composes ? compose(form, (struct part *)workspace->scratch.data, count) : count;
}

static ALWAYS_INLINE bool rewrite_segment(const struct normal_form *form, struct rewriter *rewriter, size_t end) {
    const struct text *source = &rewriter->source;
    size_t count = normalize_segment(form, rewriter->workspace, span_slice(text_span(source), rewriter->at, end));
    const struct part *parts = (const struct part *)rewriter->workspace->scratch.data;
    for (size_t i = 0; i < count; i++) {
        size_t from = parts[i].claims || rewriter->at == 0 ? rewriter->at : rewriter->at - 1;
        rewrite_char(rewriter, parts[i].code_point, text_origin(source, from));
        for (size_t claim = 0; claim < parts[i].claims; claim++)
            rewriter->at += utf8_length(source->data[rewriter->at]);
    }
    return count > 0;
}

/* The usual segment, a single character, needs no sorting, and all its parts have its origin. */
static ALWAYS_INLINE void rewrite_decomposed(const struct normal_form *form, struct rewriter *rewriter,
                                             struct character character) {
    uint32_t code_points[DECOMPOSITION_MAX], origin = text_origin(&rewriter->source, character.start);
    size_t length = unicode_decompose(character.code_point, form->decomposition, code_points);
    for (size_t i = 0; i < length; i++)
        rewrite_char(rewriter, code_points[i], origin);
    rewriter->at = character.end;
}

static ALWAYS_INLINE bool attaches(const struct normal_form *form, struct span text, size_t at) {
    uint32_t attaching = TRAIT_ATTACHES | (form->stage.acts_on & TRAIT_NEWLY_NORMALIZED);
    return at < text.size && unicode_traits(utf8_peek(text.data, at)) & attaching;
}

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    const struct normal_form *form = (const struct normal_form *)self;
    struct span source = text_span(text);
    uint32_t acts_on = self->acts_on;
    struct skimmer skimmer = skim_start(workspace->cpu, &form->candidates, source);
    struct rewriter rewriter = rewrite_start(workspace, text);
    size_t last_mark_end = 0;
    uint8_t last_class = 0;
    for (struct character found = {0}; skim_traits(&skimmer, acts_on, &found);) {
        if ((found.traits & acts_on) == TRAIT_REORDERS) {
            uint8_t class_before = found.start == last_mark_end ? last_class : 0;
            last_mark_end = found.end;
            last_class = unicode_record(found.code_point)->combining_class;
            if (class_before <= last_class)
                continue;
        }
        size_t start = found.start, end = found.end;
        while (start > rewriter.at && attaches(form, source, start))
            start = utf8_start(source.data, start - 1);
        while (attaches(form, source, end))
            end += utf8_length(source.data[end]);
        rewrite_keep(&rewriter, start);
        if (!form->composes && start == found.start && end == found.end)
            rewrite_decomposed(form, &rewriter, found);
        else if (!rewrite_segment(form, &rewriter, end))
            return false;
        skim_past(&skimmer, end);
    }
    return rewrite_finish_rest(&rewriter, text);
}

const struct normalizer *normal_form_build(const struct normalizer_spec *spec, struct arena *arena, struct error *err) {
    struct normal_form *form = arena_alloc(arena, 1, sizeof *form, err);
    if (!form)
        return NULL;
    bool composes = spec->kind == NORMALIZER_NFC || spec->kind == NORMALIZER_NFKC;
    bool compatible = spec->kind == NORMALIZER_NFKC || spec->kind == NORMALIZER_NFKD;
    uint32_t acts_on = TRAIT_REORDERS | (spec->newer_unicode ? TRAIT_NEWLY_NORMALIZED : 0);
    if (composes)
        acts_on |= TRAIT_COMBINES | (compatible ? TRAIT_CHANGES_IN_NFKC : TRAIT_CHANGES_IN_NFC);
    else
        acts_on |= compatible ? TRAIT_CHANGES_IN_NFKD : TRAIT_CHANGES_IN_NFD;
    *form = (struct normal_form){
        .stage = {apply, acts_on, .local = true},
        .candidates = bytes_with_traits(acts_on),
        .decomposition = compatible ? DECOMPOSITION_COMPATIBLE : DECOMPOSITION_CANONICAL,
        .composes = composes,
        .newer = spec->newer_unicode,
    };
    return &form->stage;
}
