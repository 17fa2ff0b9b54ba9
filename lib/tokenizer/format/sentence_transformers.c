/* What sentence-transformers does to a model's tokenizer: it sets the limit, and may lowercase the text first. */
#include "lib/tokenizer/format/side_files.h"

static bool apply_limit(struct draft *draft) {
    size_t positions = 0, *limit = &draft->result.max_length;
    if (!side_files_get_limit(draft, SIDE_MODEL_CONFIG, "max_position_embeddings", &positions))
        return false;
    if (positions && (*limit == 0 || positions < *limit))
        *limit = positions;
    return side_files_get_limit(draft, SIDE_SENTENCE_BERT, "max_seq_length", limit);
}

/* The library looks for a Lowercase normalizer, and does not see the one inside BERT's. */
static bool lowercases_already(const struct tokenizer_spec *spec) {
    bool found = false;
    for (size_t i = 0; i < spec->normalizers.count; i++) {
        if (spec->normalizers.data[i].kind == NORMALIZER_BERT_CLEAN)
            return false;
        found |= spec->normalizers.data[i].kind == NORMALIZER_LOWERCASE;
    }
    return found;
}

static bool apply_lowercase(struct draft *draft) {
    struct tokenizer_spec *spec = &draft->spec;
    const struct normalizer_spec lowercase = {.kind = NORMALIZER_LOWERCASE};
    bool wanted = false;
    if (!json_get_bool(draft->side->documents[SIDE_SENTENCE_BERT], "do_lower_case", &wanted, draft->err))
        return fail_in_file(draft, draft->side->paths[SIDE_SENTENCE_BERT]);
    if (!wanted || !draft_override(draft, OVERRIDE_LOWER_CASE, true) || lowercases_already(spec))
        return true;
    if (!draft_push(draft, &spec->normalizers, lowercase))
        return false;
    memmove(spec->normalizers.data + 1, spec->normalizers.data, (spec->normalizers.count - 1) * sizeof lowercase);
    spec->normalizers.data[0] = lowercase;
    return true;
}

static bool check_no_default_prompt(struct draft *draft) {
    const json_t *config = draft->side->documents[SIDE_SENTENCE_PROMPTS];
    const char *name = json_string_value(json_object_get(config, "default_prompt_name"));
    struct span prompt = json_span(json_object_get(json_object_get(config, "prompts"), name));
    return prompt.size == 0 ||
           fail(draft->err, ERROR_UNSUPPORTED,
                "%s: the default prompt \"%.*s\" is not supported; set the option sentence_transformers to false and "
                "add the prompt with a strfmt step",
                draft->side->paths[SIDE_SENTENCE_PROMPTS], SPAN_ARGS(prompt));
}

bool side_files_apply_sentence_transformers(struct draft *draft) {
    bool present = draft->side->documents[SIDE_SENTENCE_BERT] != NULL;
    if (!draft_override(draft, OVERRIDE_SENTENCE_TRANSFORMERS, present))
        return true;
    if (!present)
        return fail(draft->err, ERROR_NOT_FOUND, "%s: no such file, and the option sentence_transformers needs it",
                    draft->side->paths[SIDE_SENTENCE_BERT]);
    return check_no_default_prompt(draft) && apply_limit(draft) && apply_lowercase(draft);
}
