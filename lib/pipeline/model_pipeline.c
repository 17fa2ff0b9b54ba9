#include "lib/pipeline/model_pipeline.h"

#include "lib/base/size.h"

enum { MODEL_STEP_COUNT = 2 };

const char *const TOKEN_PART_KEYS[TEXT_COUNT][PART_COUNT] = {
    {"text.ids", "text.spans", "text.openings", "text.words", "text.tokens"},
    {"text_pair.ids", "text_pair.spans", "text_pair.openings", "text_pair.words", "text_pair.tokens"},
};

void model_parameters(const struct loaded_tokenizer *model, struct parameters *parameters) {
    parameters->for_model = true;
    parameters->max_length = model->max_length ? (int32_t)size_min(model->max_length, INT32_MAX) : PARAMETER_UNSET;
    parameters->pad_id = model->pad_id;
    parameters->padding_side = model->pads_left ? SIDE_LEFT : SIDE_RIGHT;
    parameters->truncation_side = model->truncates_left ? SIDE_LEFT : SIDE_RIGHT;
}

bool model_add_steps(struct builder *builder, const struct loaded_tokenizer *model, struct error *err) {
    static const char *const OFFERED[] = {"input_ids", "token_type_ids", "offset_mapping",
                                          "word_ids",  "sequence_ids",   "special_tokens_mask",
                                          "tokens",    "truncated",      "overflow_to_sample_mapping"};
    if (!builder_add_op(builder, "tokenize", tokenize_build, model, err) ||
        !builder_add_op(builder, "assemble", assemble_build, model, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(OFFERED); i++)
        if (!builder_offer_output(builder, OFFERED[i], err))
            return false;
    return builder_default_output(builder, "input_ids", err) &&
           (!model->has_token_type_ids || builder_default_output(builder, "token_type_ids", err)) &&
           builder_default_output(builder, "attention_mask", err) && builder_default_output(builder, "lengths", err);
}

bool model_check_parameters(const struct pipeline *pipeline, const struct parameters *parameters, struct error *err) {
    if (parameters->is_split_into_words && pipeline->plan_size > MODEL_STEP_COUNT)
        return fail(err, ERROR_UNSUPPORTED, "is_split_into_words cannot be used where steps prepare the model's text");
    if (parameters->stride == 0 || parameters->truncation == TRUNCATION_NONE)
        return true;
    int32_t room =
        parameters->max_length - (int32_t)template_token_count(model_template(pipeline->model, parameters, false));
    return room < 0 || parameters->stride <= room ||
           fail(err, ERROR_INVALID_PARAMETER, "stride (%d) is more than the %d tokens of text that max_length leaves",
                parameters->stride, room);
}

const template_items *model_template(const struct loaded_tokenizer *model, const struct parameters *parameters,
                                     bool pair) {
    if (parameters->add_special_tokens)
        return pair ? &model->templates.pair : &model->templates.single;
    return pair ? &model->templates.bare_pair : &model->templates.bare_single;
}

size_t template_token_count(const template_items *template) {
    size_t count = 0;
    for (size_t i = 0; i < template->count; i++)
        count += template->data[i].source == TEMPLATE_TOKEN;
    return count;
}
