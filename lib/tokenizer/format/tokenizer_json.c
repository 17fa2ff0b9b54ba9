/* Hugging Face's tokenizer.json. The json_*.c files read its parts. */
#include "lib/tokenizer/format/formats.h"
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/json_merges.h"
#include "lib/tokenizer/format/json_unigram.h"
#include "lib/tokenizer/format/json_vocabulary.h"
#include "lib/tokenizer/format/side_files.h"
#include "lib/tokenizer/format/stages.h"

static bool check_version(struct draft *draft, const json_t *document) {
    struct span version = SPAN("1.0");
    return json_get_span(document, "version", &version, draft->err) &&
           (span_is(version, "1.0") || span_is(version, "2.0") ||
            fail(draft->err, ERROR_UNSUPPORTED, "version \"%.*s\" is not supported, only 1.0 and 2.0",
                 SPAN_ARGS(version)));
}

/* tokenizers 1.0 has newer Unicode, except in those behaviours of Punctuation that its fast splitter does not serve. */
static void choose_rules(struct tokenizer_spec *spec, const json_t *document) {
    if (!span_is(json_span(json_object_get(document, "version")), "2.0"))
        return;
    for (size_t i = 0; i < spec->added_tokens.count; i++)
        spec->added_tokens.data[i].newer_rules = true;
    for (size_t i = 0; i < spec->normalizers.count; i++)
        spec->normalizers.data[i].newer_unicode = true;
    for (size_t i = 0; i < spec->pretokenizers.count; i++) {
        struct pretokenizer_spec *stage = &spec->pretokenizers.data[i];
        stage->newer_unicode = stage->kind != PRETOKENIZER_PUNCTUATION || stage->behavior == SPLIT_ISOLATED ||
                               stage->behavior == SPLIT_REMOVED;
    }
}

/* The reference ignores the ids that the file gives them. */
static bool read_added_tokens(struct draft *draft, const json_t *document) {
    json_t *entries = NULL;
    if (!json_get(document, "added_tokens", JSON_ARRAY, &entries, draft->err))
        return false;
    for (size_t i = 0; i < json_array_size(entries); i++) {
        struct added_token token = {0};
        if (!draft_parse_token(draft, json_array_get(entries, i), &token) || !draft_add_token(draft, token))
            return fail_in(draft->err, "added_tokens[%zu]", i);
    }
    return true;
}

static int32_t id_of(const struct draft *draft, const json_t *text) {
    return json_is_string(text) ? draft_find(draft, json_span(text)) : NO_ID;
}

/* Saved padding and truncation are not applied, but their token and sides are the defaults for the side files. */
static void read_defaults(struct draft *draft, const json_t *document) {
    struct loaded_tokenizer *result = &draft->result;
    const json_t *padding = json_object_get(document, "padding"), *truncation = json_object_get(document, "truncation");
    for (int role = 0; role < ROLE_COUNT; role++)
        result->role_ids[role] =
            id_of(draft, json_object_get(json_object_get(document, "role_to_token"), TOKEN_ROLE_NAMES[role]));
    if (result->role_ids[ROLE_PAD] == NO_ID)
        result->role_ids[ROLE_PAD] = id_of(draft, json_object_get(padding, "pad_token"));
    /* Many byte-level models name Llama's class, which cannot be theirs; transformers then takes no defaults from it.
     */
    if (draft->side->family == family_of_class(SPAN("Llama")) && stages_are_byte_level(draft))
        draft->side->family = NULL;
    result->pads_left = json_is_object(padding) ? span_is(json_span(json_object_get(padding, "direction")), "Left")
                                                : draft->side->family && draft->side->family->pads_left;
    result->truncates_left = span_is(json_span(json_object_get(truncation, "direction")), "Left");
}

static bool parse(struct draft *draft, struct span whole, json_t **document) {
    struct span rest = whole;
    if (json_unigram_take_pieces(draft, &rest) && json_merges_set_aside(draft, &rest) &&
        json_vocabulary_parse(draft, rest, document))
        return true;
    /* Only the whole text gives the right line and column. */
    struct error first = *draft->err;
    if ((first.code != ERROR_MALFORMED_JSON && first.code != ERROR_INVALID_FILE) ||
        json_vocabulary_parse(draft, whole, document))
        *draft->err = first;
    return false;
}

static bool check_is_tokenizer(struct draft *draft, const json_t *document) {
    return !json_object_get(document, "pipelines") ||
           fail(draft->err, ERROR_INVALID_FILE, "this is a configuration and not a tokenizer; give it with --config");
}

bool read_tokenizer_json(struct draft *draft, const char *const *paths) {
    struct span text;
    json_t *document;
    if (!file_read(draft->log, draft->arena, paths[0], &text, draft->err))
        return false;
    if (!parse(draft, text, &document) || !check_is_tokenizer(draft, document) || !check_version(draft, document) ||
        !read_normalizers(draft, document) || !read_pretokenizers(draft, document) || !read_model(draft, document) ||
        !read_added_tokens(draft, document) || !read_post_processors(draft, document) ||
        !read_decoders(draft, document))
        return fail_in_file(draft, paths[0]);
    choose_rules(&draft->spec, document);
    read_defaults(draft, document);
    return side_files_add_tokens(draft);
}
