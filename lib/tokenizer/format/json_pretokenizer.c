/* tokenizer.json's `pre_tokenizer`. Version 2.0 takes Metaspace and ByteLevel apart, into a `piece_normalizer`, a Split
 * and a flag on the model. They are put together again here, so that both versions run on the same stages. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/stages.h"
#include "lib/tokenizer/pretokenizer/patterns.h"

static bool add(struct draft *draft, const struct pretokenizer_spec *spec) {
    return draft_push(draft, &draft->spec.pretokenizers, *spec);
}

static bool read_plain(struct draft *draft, const json_t *component, int kind) {
    (void)component;
    return add(draft, &(struct pretokenizer_spec){.kind = kind});
}

static bool read_split(struct draft *draft, const json_t *component, int kind) {
    static const char *const BEHAVIORS[] = {[SPLIT_REMOVED] = "Removed",
                                            [SPLIT_ISOLATED] = "Isolated",
                                            [SPLIT_MERGED_WITH_PREVIOUS] = "MergedWithPrevious",
                                            [SPLIT_MERGED_WITH_NEXT] = "MergedWithNext",
                                            [SPLIT_CONTIGUOUS] = "Contiguous",
                                            NULL};
    struct pretokenizer_spec spec = {.kind = kind};
    int behavior = SPLIT_ISOLATED;
    if (!json_get_choice(component, "behavior", BEHAVIORS, &behavior, draft->err))
        return false;
    spec.behavior = (enum split_behavior)behavior;
    if (kind == PRETOKENIZER_SPLIT && !(need_pattern(draft, component, &spec.pattern) &&
                                        json_get_bool(component, "invert", &spec.invert, draft->err)))
        return false;
    return add(draft, &spec);
}

static bool read_delimiter(struct draft *draft, const json_t *component, int kind) {
    struct pretokenizer_spec spec = {.kind = kind, .pattern.syntax = PATTERN_LITERAL, .behavior = SPLIT_REMOVED};
    return need_character(draft, component, "delimiter", &spec.pattern.text) && add(draft, &spec);
}

static bool read_digits(struct draft *draft, const json_t *component, int kind) {
    bool individual = false;
    return json_get_bool(component, "individual_digits", &individual, draft->err) &&
           add(draft,
               &(struct pretokenizer_spec){.kind = kind, .behavior = individual ? SPLIT_ISOLATED : SPLIT_CONTIGUOUS});
}

static bool read_fixed_length(struct draft *draft, const json_t *component, int kind) {
    int64_t length = 5;
    return json_get_integer(component, "length", 1, UINT32_MAX, &length, draft->err) &&
           add(draft, &(struct pretokenizer_spec){.kind = kind, .length = (uint32_t)length});
}

static bool add_metaspace(struct draft *draft, const json_t *component, bool split) {
    struct pretokenizer_spec spec = {.kind = PRETOKENIZER_METASPACE, .split = split};
    struct span replacement;
    if (!need_metaspace(draft, component, &replacement, &spec.prepend))
        return false;
    spec.replacement = utf8_peek(replacement.data, 0);
    return add(draft, &spec);
}

static bool read_metaspace(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    bool split = true;
    return json_get_bool(component, "split", &split, draft->err) && add_metaspace(draft, component, split);
}

static bool read_byte_level(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    bool add_prefix_space = false, use_regex = true;
    return need_bool(draft, component, "add_prefix_space", &add_prefix_space) &&
           json_get_bool(component, "use_regex", &use_regex, draft->err) &&
           stages_add_byte_level(draft, add_prefix_space, use_regex);
}

static const struct component_kind PRETOKENIZERS[] = {
    {"BertPreTokenizer", read_plain, PRETOKENIZER_BERT},
    {"Whitespace", read_plain, PRETOKENIZER_WHITESPACE},
    {"WhitespaceSplit", read_plain, PRETOKENIZER_WHITESPACE_SPLIT},
    {"UnicodeScripts", read_plain, PRETOKENIZER_UNICODE_SCRIPTS},
    {"Split", read_split, PRETOKENIZER_SPLIT},
    {"Punctuation", read_split, PRETOKENIZER_PUNCTUATION},
    {"CharDelimiterSplit", read_delimiter, PRETOKENIZER_SPLIT},
    {"Digits", read_digits, PRETOKENIZER_DIGITS},
    {"FixedLength", read_fixed_length, PRETOKENIZER_FIXED_LENGTH},
    {"Metaspace", read_metaspace},
    {"ByteLevel", read_byte_level},
    {0},
};

static bool read_piece_metaspace(struct draft *draft, const json_t *component, int kind) {
    static const char *const MATCHES[] = {"only_space", "any_unicode", NULL};
    int any_white_space = 0;
    return json_get_choice(component, "whitespace_match", MATCHES, &any_white_space, draft->err) &&
           (!any_white_space || read_plain(draft, component, kind)) && add_metaspace(draft, component, false);
}

static bool read_prefix_space(struct draft *draft, const json_t *component, int kind) {
    (void)component;
    return !draft_override(draft, OVERRIDE_PREFIX_SPACE, true) ||
           add(draft, &(struct pretokenizer_spec){.kind = kind, .replacement = ' ', .prepend = PREPEND_ALWAYS});
}

static const struct component_kind PIECE_NORMALIZERS[] = {
    {"Metaspace", read_piece_metaspace, PRETOKENIZER_WHITESPACE_SPLIT},
    {"PrefixSpace", read_prefix_space, PRETOKENIZER_METASPACE},
    {0},
};

static bool is_split(const struct pretokenizer_spec *stage, bool literal, struct span text,
                     enum split_behavior behavior) {
    return stage->kind == PRETOKENIZER_SPLIT && (stage->pattern.syntax == PATTERN_LITERAL) == literal &&
           span_equal(stage->pattern.text, text) && stage->behavior == behavior && !stage->invert;
}

/* The piece normalizer made the stages before `next`, and the last of those is a Metaspace. */
static bool rejoin_metaspace(struct draft *draft, size_t next) {
    struct pretokenizer_spec *stages = draft->spec.pretokenizers.data, *metaspace = &stages[next - 1];
    size_t *count = &draft->spec.pretokenizers.count;
    char mark[UTF8_MAX];
    struct span replacement = {mark, utf8_encode(metaspace->replacement, mark)};
    metaspace->split = next < *count && is_split(&stages[next], true, replacement, SPLIT_MERGED_WITH_NEXT);
    if (metaspace->split)
        memmove(&stages[next], &stages[next + 1], (--*count - next) * sizeof *stages);
    if (stages[0].kind == PRETOKENIZER_WHITESPACE_SPLIT && !(metaspace->split && metaspace->prepend == PREPEND_ALWAYS))
        return fail(draft->err, ERROR_UNSUPPORTED,
                    "piece_normalizer: \"any_unicode\" is supported only with prepend \"always\" and a Split on the "
                    "replacement");
    return true;
}

static bool rejoin_byte_level(struct draft *draft) {
    const struct pretokenizer_spec *stages = draft->spec.pretokenizers.data;
    size_t *count = &draft->spec.pretokenizers.count;
    bool use_regex = *count > 0 && is_split(&stages[*count - 1], false, SPAN(GPT2_PATTERN), SPLIT_ISOLATED);
    *count -= use_regex;
    bool add_prefix_space = *count == 1 && stages[0].kind == PRETOKENIZER_METASPACE && stages[0].replacement == ' ' &&
                            stages[0].prepend == PREPEND_ALWAYS && !stages[0].split;
    *count -= add_prefix_space;
    return stages_add_byte_level(draft, add_prefix_space, use_regex);
}

bool read_pretokenizers(struct draft *draft, const json_t *document) {
    if (!read_components(draft, document, "piece_normalizer", NULL, PIECE_NORMALIZERS))
        return false;
    size_t piece_stages = draft->spec.pretokenizers.count;
    return read_components(draft, document, "pre_tokenizer", "pretokenizers", PRETOKENIZERS) &&
           (piece_stages == 0 || rejoin_metaspace(draft, piece_stages)) &&
           (!has_byte_level_model(document) || rejoin_byte_level(draft));
}
