/* Split, for any pattern. */
#include "lib/tokenizer/pattern.h"
#include "lib/tokenizer/pretokenizer/delimiters.h"
#include "lib/tokenizer/pretokenizer/general.h"

struct split {
    struct delimiters delimiters;
    const struct pattern *pattern;
};

static bool find(const struct delimiters *self, struct workspace *workspace, struct span word) {
    return pattern_find_all(((const struct split *)self)->pattern, workspace, word);
}

const struct pretokenizer *split_build(const struct pretokenizer_spec *spec, struct arena *arena, struct error *err) {
    struct split *split = arena_alloc(arena, 1, sizeof *split, err);
    const struct pattern *pattern = split ? pattern_build(&spec->pattern, arena, err) : NULL;
    if (!pattern)
        return NULL;
    enum seam_effect effect = spec->invert ? SEAM_UNKNOWN : pattern_seam_effect(pattern);
    struct pretokenizer stage = {
        delimiters_apply,
        .local = effect != SEAM_UNKNOWN,
        .cuts_at_seams = effect == SEAM_SPACE_MATCHES && spec->behavior != SPLIT_MERGED_WITH_PREVIOUS,
    };
    *split = (struct split){{stage, find, spec->behavior, spec->invert}, pattern};
    return &split->delimiters.stage;
}
