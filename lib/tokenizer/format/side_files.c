#include "lib/tokenizer/format/side_files.h"

#include "lib/tokenizer/format/stages.h"

const char *const SIDE_FILE_NAMES[SIDE_FILE_COUNT] = {
    "tokenizer_config.json", "special_tokens_map.json",   "added_tokens.json",
    "config.json",           "sentence_bert_config.json", "config_sentence_transformers.json",
};

static struct span get_name(const struct side_files *side, enum side_file file, const char *key) {
    return json_span(json_object_get(side->documents[file], key));
}

static bool find_family(struct draft *draft) {
    struct side_files *side = draft->side;
    enum side_file file = SIDE_TOKENIZER_CONFIG;
    if (!get_name(side, file, "tokenizer_class").data)
        file = SIDE_MODEL_CONFIG;
    side->kind = get_name(side, file, "tokenizer_class");
    side->family = family_of_class(side->kind);
    if (!side->kind.data) {
        side->kind = get_name(side, file, "model_type");
        side->family = family_of_model_type(side->kind);
    }
    if (family_is_python_only(side->family))
        return fail(draft->err, ERROR_UNSUPPORTED,
                    "%s: \"%.*s\" is not supported, since its tokenizer exists only as Python code", side->paths[file],
                    SPAN_ARGS(side->kind));
    return true;
}

static bool read_optional(struct draft *draft, const char *path, json_t **document) {
    struct span text;
    if (!file_read_optional(draft->log, draft->arena, path, &text, draft->err))
        return false;
    if (!text.data)
        return true;
    /* "No limit" is saved as an integer of 31 digits. */
    *document = json_parse(draft->arena, text, JSON_DECODE_INT_AS_REAL, draft->err);
    return (*document && json_expect(*document, JSON_OBJECT, draft->err)) || fail_in_file(draft, path);
}

bool side_files_read(struct draft *draft, struct span folder) {
    struct side_files *side = draft->side = arena_zalloc(draft->arena, 1, sizeof *side, draft->err);
    if (!side)
        return false;
    for (int i = 0; i < SIDE_FILE_COUNT; i++) {
        side->paths[i] =
            arena_printf(draft->arena, draft->err, "%.*s%s", (int)folder.size, folder.data, SIDE_FILE_NAMES[i]);
        if (!side->paths[i] || !read_optional(draft, side->paths[i], &side->documents[i]))
            return false;
    }
    return find_family(draft);
}

bool side_files_get_bool(struct draft *draft, const char *key, bool *out) {
    return json_get_bool(draft->side->documents[SIDE_TOKENIZER_CONFIG], key, out, draft->err) ||
           fail_in_file(draft, draft->side->paths[SIDE_TOKENIZER_CONFIG]);
}

bool side_files_follow_class(struct draft *draft, const char *path, enum recipe first, enum recipe last) {
    const struct family *family = draft->side->family;
    draft->side->class_decides = true;
    return (family && family->recipe >= first && family->recipe <= last) ||
           fail(draft->err, ERROR_UNSUPPORTED,
                "%s: \"%.*s\" is supported only with a tokenizer.json; save one with transformers' save_pretrained",
                path, SPAN_ARGS(draft->side->kind));
}

bool side_files_get_limit(struct draft *draft, enum side_file file, const char *key, size_t *limit) {
    json_t *value = NULL;
    if (!json_get(draft->side->documents[file], key, JSON_REAL, &value, draft->err))
        return fail_in_file(draft, draft->side->paths[file]);
    double number = json_number_value(value);
    if (value)
        *limit = number >= 1 && number <= INT32_MAX ? (size_t)number : 0;
    return true;
}

static bool get_side(struct draft *draft, const char *key, bool *left) {
    static const char *const SIDES[] = {"right", "left", NULL};
    int side = *left;
    if (!json_get_choice(draft->side->documents[SIDE_TOKENIZER_CONFIG], key, SIDES, &side, draft->err))
        return fail_in_file(draft, draft->side->paths[SIDE_TOKENIZER_CONFIG]);
    *left = side;
    return true;
}

/* The model decides, where it is known; a tokenizer's class only suggests one. */
static bool takes_token_types(const struct draft *draft) {
    const struct side_files *side = draft->side;
    const struct family *family = family_of_model_type(get_name(side, SIDE_MODEL_CONFIG, "model_type"));
    const json_t *type_count = json_object_get(side->documents[SIDE_MODEL_CONFIG], "type_vocab_size");
    const json_t *names = json_object_get(side->documents[SIDE_TOKENIZER_CONFIG], "model_input_names");
    if (family)
        return family->takes_token_types;
    if (json_is_number(type_count))
        return json_number_value(type_count) > 1;
    for (size_t i = 0; i < json_array_size(names); i++)
        if (span_is(json_span(json_array_get(names, i)), "token_type_ids"))
            return true;
    return !json_is_array(names) && side->family && side->family->takes_token_types;
}

/* transformers ignores the setting for BPE, whose text it would corrupt, unless a second one insists. */
static bool add_clean_up(struct draft *draft) {
    bool wanted = false, applies = draft->spec.model.kind != MODEL_BPE;
    return side_files_get_bool(draft, "clean_up_tokenization_spaces", &wanted) &&
           (applies ||
            side_files_get_bool(draft, "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output",
                                &applies)) &&
           (!wanted || !applies || stages_add_decoder(draft, DECODER_CLEAN_UP, SPAN("")));
}

bool side_files_apply(struct draft *draft) {
    struct loaded_tokenizer *result = &draft->result;
    result->has_token_type_ids = takes_token_types(draft);
    result->pad_type_id = draft->side->family ? draft->side->family->pad_type_id : 0;
    return side_files_get_limit(draft, SIDE_TOKENIZER_CONFIG, "max_len", &result->max_length) &&
           side_files_get_limit(draft, SIDE_TOKENIZER_CONFIG, "model_max_length", &result->max_length) &&
           get_side(draft, "padding_side", &result->pads_left) &&
           get_side(draft, "truncation_side", &result->truncates_left) &&
           side_files_get_bool(draft, "split_special_tokens", &result->split_special_tokens) && add_clean_up(draft) &&
           side_files_apply_sentence_transformers(draft);
}
