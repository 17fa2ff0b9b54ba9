#include "lib/tokenizer/pretokenizer/delimiters.h"

#include "lib/tokenizer/skim.h"

/* Whether a part ends between two stretches of a word, by which of them are delimiters. */
static const bool CUTS[][2][2] = {
    [SPLIT_REMOVED] = {{true, true}, {true, true}},
    [SPLIT_ISOLATED] = {{true, true}, {true, true}},
    [SPLIT_MERGED_WITH_PREVIOUS] = {{true, false}, {true, true}},
    [SPLIT_MERGED_WITH_NEXT] = {{true, true}, {false, true}},
    [SPLIT_CONTIGUOUS] = {{false, true}, {true, false}},
};

struct cutter {
    struct workspace *workspace;
    struct words *parts;
    enum split_behavior behavior;
    size_t start, end; /* Of the part so far. */
    bool ends_in_delimiter;
};

static ALWAYS_INLINE bool cut(struct cutter *cutter) {
    size_t start = cutter->start;
    cutter->start = cutter->end;
    return (cutter->behavior == SPLIT_REMOVED && cutter->ends_in_delimiter) ||
           words_add(cutter->workspace, cutter->parts, start, cutter->end);
}

static ALWAYS_INLINE bool take_stretch(struct cutter *cutter, size_t end, bool is_delimiter) {
    if (CUTS[cutter->behavior][cutter->ends_in_delimiter][is_delimiter] && !cut(cutter))
        return false;
    cutter->end = end;
    cutter->ends_in_delimiter = is_delimiter;
    return true;
}

/* An empty match is a stretch, but the nothing between two matches is not. */
static bool cut_word(const struct delimiters *self, struct workspace *workspace, size_t start, size_t end,
                     struct words *parts) {
    struct cutter cutter = {workspace, parts, self->behavior, start, start};
    for (size_t i = 0; i < workspace->matches.count; i++) {
        struct match match = workspace->matches.data[i];
        if ((cutter.end < start + match.start && !take_stretch(&cutter, start + match.start, self->invert)) ||
            !take_stretch(&cutter, start + match.end, !self->invert))
            return false;
    }
    return (cutter.end == end || take_stretch(&cutter, end, self->invert)) && cut(&cutter);
}

bool delimiters_apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                      const struct words *words, struct words *parts) {
    const struct delimiters *delimiters = (const struct delimiters *)self;
    for (size_t i = 0; i < words->starts.count; i++) {
        size_t start = words->starts.data[i], end = words->ends.data[i];
        if (!delimiters->find(delimiters, workspace, span_slice(text_span(text), start, end)) ||
            !cut_word(delimiters, workspace, start, end, parts))
            return false;
    }
    return true;
}

struct trait_delimiters {
    struct delimiters delimiters;
    uint32_t trait;
    struct byte_set candidates;
};

static bool find_trait(const struct delimiters *delimiters, struct workspace *workspace, struct span word) {
    const struct trait_delimiters *self = (const struct trait_delimiters *)delimiters;
    struct skimmer skimmer = skim_start(workspace->cpu, &self->candidates, word);
    workspace->matches.count = 0;
    for (struct character found = {0}; skim_traits(&skimmer, self->trait, &found);)
        if (!matches_add(workspace, found.start, found.end))
            return false;
    return true;
}

const struct pretokenizer *trait_delimiters_build(uint32_t trait, enum split_behavior behavior, struct arena *arena,
                                                  struct error *err) {
    struct trait_delimiters *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct trait_delimiters){
        {{delimiters_apply, .local = true}, find_trait, behavior}, trait, bytes_with_traits(trait)};
    return &self->delimiters.stage;
}
