/* GPT-2's byte-level BPE in two files: vocab.json and merges.txt, first published as encoder.json and vocab.bpe. */
#include "lib/base/saved_text.h"
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/json_vocabulary.h"
#include "lib/tokenizer/format/merges.h"
#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/stages.h"

static bool read_model_files(struct draft *draft, const char *const *paths) {
    json_t *vocabulary;
    struct span document, text, line;
    draft->spec.model.kind = MODEL_BPE;
    if (!file_read(draft->log, draft->arena, paths[0], &document, draft->err) ||
        !draft_read_lines(draft, paths[1], &text))
        return false;
    if (!json_vocabulary_parse(draft, document, &vocabulary) || !json_vocabulary_add(draft, vocabulary))
        return fail_in_file(draft, paths[0]);
    for (size_t number = 1; next_line(&text, &line); number++)
        if (!merges_add_line(draft, line))
            return fail_in(draft->err, "%s: line %zu", paths[1], number);
    return true;
}

/* Where no class is named the files are GPT-2's, unless they have the tokens of a model that wraps its text. */
static bool choose_family(struct draft *draft, const char *path) {
    static const char *const FOREIGN[] = {"<s>", "[CLS]", "<|startoftext|>"};
    if (draft->side->kind.data)
        return side_files_follow_class(draft, path, RECIPE_GPT2, RECIPE_WHISPER);
    draft->side->family = family_of_model_type(SPAN("gpt2"));
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (draft_find(draft, span_of(FOREIGN[i])) != NO_ID)
            return fail(draft->err, ERROR_INVALID_FILE,
                        "%s: it has %s, but nothing says which model it is for; put a tokenizer_config.json beside it "
                        "with a tokenizer_class such as \"RobertaTokenizer\" or \"GPT2Tokenizer\"",
                        path, FOREIGN[i]);
    return true;
}

static bool set_roberta_templates(struct draft *draft, const char *path, bool add_prefix_space) {
    struct template_item cls, sep;
    struct trim_spec trim = {draft_override(draft, OVERRIDE_PREFIX_SPACE, add_prefix_space)};
    bool trims = true;
    return side_files_need_role(draft, path, ROLE_CLS, &cls) && side_files_need_role(draft, path, ROLE_SEP, &sep) &&
           stages_set_templates(draft, ROBERTA_LAYOUTS, cls, sep) &&
           side_files_get_bool(draft, "trim_offsets", &trims) &&
           (!trims || draft_push(draft, &draft->spec.trims, trim));
}

static bool set_gpt2_templates(struct draft *draft, const char *path) {
    static const char *const LAYOUTS[2][2][2] = {{{"A", "A|B"}, {"A>", "A>|B>"}},
                                                 {{"<A", "<A|<B"}, {"<A>", "<A>|<B>"}}};
    struct template_item bos = {0}, eos = {0};
    bool opens = false, closes = false;
    return side_files_get_bool(draft, "add_bos_token", &opens) &&
           side_files_get_bool(draft, "add_eos_token", &closes) &&
           (!opens || side_files_need_role(draft, path, ROLE_BOS, &bos)) &&
           (!closes || side_files_need_role(draft, path, ROLE_EOS, &eos)) &&
           stages_set_templates(draft, LAYOUTS[opens][closes][0], LAYOUTS[opens][closes][1], bos, eos);
}

static bool add_whisper_prefix(struct draft *draft, const char *path, const char *name) {
    const char *text = arena_printf(draft->arena, draft->err, "<|%s|>", name);
    if (!text)
        return false;
    struct template_item item = {.source = TEMPLATE_TOKEN, .id = draft_find(draft, span_of(text))};
    if (item.id == NO_ID)
        return fail(draft->err, ERROR_UNSUPPORTED,
                    "%s: Whisper's template needs the token %s, which the model lacks; "
                    "give a language as its code, such as \"en\"",
                    path, text);
    return draft_push(draft, &draft->result.templates.single, item) &&
           draft_push(draft, &draft->result.templates.pair, item);
}

static bool set_whisper_templates(struct draft *draft, const char *path) {
    const json_t *config = draft->side->documents[SIDE_TOKENIZER_CONFIG];
    const char *const prefixes[] = {"startoftranscript", json_string_value(json_object_get(config, "language")),
                                    json_string_value(json_object_get(config, "task")),
                                    json_is_true(json_object_get(config, "predict_timestamps")) ? NULL
                                                                                                : "notimestamps"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (prefixes[i] && !add_whisper_prefix(draft, path, prefixes[i]))
            return false;
    struct template_item eos;
    return side_files_need_role(draft, path, ROLE_EOS, &eos) && stages_set_templates(draft, "A>", "A|B>", eos, eos);
}

bool read_vocab_and_merges(struct draft *draft, const char *const *paths) {
    bool add_prefix_space = false;
    if (!read_model_files(draft, paths) || !choose_family(draft, paths[0]) || !side_files_add_tokens(draft) ||
        !side_files_get_bool(draft, "add_prefix_space", &add_prefix_space) ||
        !stages_add_byte_level(draft, add_prefix_space, true) ||
        !stages_add_decoder(draft, DECODER_BYTE_LEVEL, SPAN("")))
        return false;
    if (draft->side->family->recipe == RECIPE_ROBERTA)
        return set_roberta_templates(draft, paths[0], add_prefix_space);
    return (draft->side->family->recipe == RECIPE_WHISPER ? set_whisper_templates : set_gpt2_templates)(draft,
                                                                                                        paths[0]);
}
