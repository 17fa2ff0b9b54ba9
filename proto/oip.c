/* Inference in the Open Inference Protocol, with its binary tensor extension: JSON, and then the bytes of the tensors
 * that have `binary_data_size`, in their order. */
#include "proto/codec.h"

#include "proto/documents.h"
#include "proto/heading.h"
#include "proto/oip_tensor.h"

#include <stdlib.h>

struct inference {
    struct oip_tensors tensors; /* First, so that their reader finds them in `state`. */
    struct span id;
    bool binary_outputs;
    VECTOR(struct span) output_names;
    VECTOR(enum choice) output_forms; /* Whether each is binary. */
    struct span name;                 /* Of the output being read. */
    enum choice form;
};

static bool read_id(struct exchange *exchange, struct reader *reader, enum token token) {
    ((struct inference *)exchange->state)->id = reader->text;
    return token == TOKEN_STRING || fail_token(reader, token, "a string");
}

/* The protocol's parameters are scalars, so a list may come as "16,32,64". */
static void split_list(struct setting *setting) {
    struct span text = setting->string;
    *setting = (struct setting){SETTING_LIST, .count = 1};
    for (size_t i = 0; i < text.size && setting->kind == SETTING_LIST; i++) {
        int64_t *item = &setting->items[setting->count - 1];
        bool may_grow = *item == 0 || (*item <= INT32_MAX && text.data[i - 1] != ' ');
        if (text.data[i] >= '0' && text.data[i] <= '9' && may_grow)
            *item = *item * 10 + text.data[i] - '0';
        else if (text.data[i] == ',' && setting->count < MAX_PAD_LENGTHS)
            setting->count++;
        else if (text.data[i] != ' ')
            setting->kind = SETTING_OTHER;
    }
}

static bool set_parameter(struct exchange *exchange, struct span name, struct setting *setting) {
    if (span_is(name, "binary_data_output")) {
        ((struct inference *)exchange->state)->binary_outputs = setting->integer;
        return setting->kind == SETTING_BOOL ||
               fail(exchange->err, ERROR_INVALID_PARAMETER, "binary_data_output: expected true or false");
    }
    /* Clients send these for schedulers and runtimes that are not here. */
    if (span_is(name, "priority") || span_is(name, "timeout") || span_is(name, "content_type"))
        return true;
    if (span_is(name, "fingerprint"))
        return setting->kind == SETTING_STRING
                   ? exchange_check_fingerprint(exchange, setting->string)
                   : fail(exchange->err, ERROR_INVALID_PARAMETER, "fingerprint: expected a string");
    if (span_is(name, "pad_to_lengths") && setting->kind == SETTING_STRING)
        split_list(setting);
    return parameters_set(&exchange->parameters, name, setting, exchange->err);
}

static bool read_parameters(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_settings(exchange, reader, token, set_parameter);
}

static bool read_output_name(struct exchange *exchange, struct reader *reader, enum token token) {
    ((struct inference *)exchange->state)->name = reader->text;
    return token == TOKEN_STRING || fail_token(reader, token, "a string");
}

static bool read_binary_data(struct exchange *exchange, struct reader *reader, enum token token) {
    ((struct inference *)exchange->state)->form = token == TOKEN_TRUE ? CHOICE_YES : CHOICE_NO;
    return token == TOKEN_TRUE || token == TOKEN_FALSE || fail_token(reader, token, "true or false");
}

static bool read_output_parameters(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {{"binary_data", read_binary_data}, {"content_type", skip_field}};
    return read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS));
}

static bool read_outputs(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {{"name", read_output_name}, {"parameters", read_output_parameters}};
    struct inference *inference = exchange->state;
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array");
    while ((token = reader_next(reader)) != TOKEN_CLOSE) {
        inference->name = (struct span){0};
        inference->form = CHOICE_DEFAULT;
        if (!read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS)))
            return false;
        if (!inference->name.data || inference->output_names.count == OUTPUT_NAMES_MAX)
            return fail(exchange->err, ERROR_INVALID_INPUT, "expected up to %d objects, each with a name",
                        OUTPUT_NAMES_MAX);
        if (!vector_push(exchange->arena, &inference->output_names, exchange->err, inference->name) ||
            !vector_push(exchange->arena, &inference->output_forms, exchange->err, inference->form))
            return false;
    }
    exchange->selection = (struct selection){inference->output_names.data, inference->output_names.count,
                                             .exact = inference->output_names.count > 0};
    return true;
}

static bool read_request(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {
        {"inputs", oip_read_tensors}, {"parameters", read_parameters}, {"outputs", read_outputs}, {"id", read_id},
        {"model_name", skip_field},   {"model_version", skip_field},
    };
    return read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS));
}

static bool find_json_size(const struct request *request, size_t *size, struct error *err) {
    const char *text = request->json_size;
    char *end = NULL;
    *size = text ? strtoull(text, &end, 10) : request->body_size;
    return !text || (*text >= '0' && *text <= '9' && *end == '\0' && *size <= request->body_size) ||
           fail(err, ERROR_BAD_REQUEST, "Inference-Header-Content-Length must be a number up to the body's %zu bytes",
                request->body_size);
}

static void choose_forms(struct exchange *exchange) {
    const struct inference *inference = exchange->state;
    for (size_t i = 0; i < exchange->view.tensors.count; i++) {
        struct tensor *tensor = &exchange->view.tensors.data[i];
        tensor->binary = inference->binary_outputs;
        for (size_t j = 0; j < inference->output_names.count; j++)
            if (span_is(inference->output_names.data[j], tensor->name))
                tensor->binary = choice_or(inference->output_forms.data[j], inference->binary_outputs);
    }
}

static bool read_inference(struct exchange *exchange) {
    const struct request *request = &exchange->request;
    struct inference *inference = exchange->state = arena_zalloc(exchange->arena, 1, sizeof *inference, exchange->err);
    size_t json_size;
    if (!inference || !exchange_start_inputs(exchange, request->pipeline) ||
        !find_json_size(request, &json_size, exchange->err))
        return false;
    struct span binary = {request->body + json_size, request->body_size - json_size};
    bool raw = request->json_size && json_size == 0;
    inference->binary_outputs = raw;
    exchange->parameters.reply_as = REPLY_AS_USUAL; /* A client of this protocol expects its reply, unless it asks. */
    if (!(raw ? oip_bind_raw(exchange, binary)
              : read_document(exchange, request->body, json_size, read_request) && oip_bind_tensors(exchange, binary)))
        return false;
    if (exchange->parameters.reply_as != REPLY_AS_USUAL && exchange->selection.names)
        return fail(exchange->err, ERROR_INVALID_PARAMETER, "this protocol has no place for both reply_as and outputs");
    if (!exchange_bind(exchange))
        return false;
    choose_forms(exchange);
    return true;
}

static void draft_preamble(struct exchange *exchange) {
    const struct inference *inference = exchange->state;
    struct reply_draft *draft = &exchange->draft;
    draft_literal(draft, "{\"model_name\":");
    draft_name(draft, exchange->pipeline->name);
    draft_literal(draft, ",\"model_version\":\"" OIP_MODEL_VERSION "\"");
    if (inference->id.data) {
        draft_literal(draft, ",\"id\":");
        draft_string(draft, inference->id);
    }
    draft_literal(draft, ",\"parameters\":{\"fingerprint\":");
    draft_name(draft, exchange->pipeline->fingerprint);
    draft_offset_unit(exchange);
    draft_literal(draft, "},\"outputs\":[");
}

static bool draft_output(struct exchange *exchange, const struct tensor *tensor) {
    struct reply_draft *draft = &exchange->draft;
    if (!draft_oip_heading(exchange, tensor))
        return false;
    if (tensor->binary) {
        size_t size = draft_tensor_size(draft, tensor, NOTATION_BINARY);
        exchange->binary_size += size;
        exchange->has_binary = true;
        exchange->reply.content_type = "application/octet-stream";
        draft_literal(draft, ",\"parameters\":{\"binary_data_size\":");
        draft_integer(draft, size);
        draft_literal(draft, "}}");
    } else {
        draft_literal(draft, ",\"data\":");
        draft_tensor(draft, tensor, NOTATION_FLAT);
        draft_literal(draft, "}");
    }
    return true;
}

static bool draft_inference(struct exchange *exchange) {
    const struct view *view = &exchange->view;
    if (exchange->parameters.reply_as != REPLY_AS_USUAL)
        return draft_predictor_request(exchange);
    draft_preamble(exchange);
    for (size_t i = 0; i < view->tensors.count; i++) {
        if (i > 0)
            draft_literal(&exchange->draft, ",");
        if (!draft_output(exchange, &view->tensors.data[i]))
            return false;
    }
    draft_literal(&exchange->draft, "]}");
    for (size_t i = 0; i < view->tensors.count; i++)
        if (view->tensors.data[i].binary)
            draft_tensor(&exchange->draft, &view->tensors.data[i], NOTATION_BINARY);
    return true;
}

const struct codec OIP_CODEC = {read_inference, exchange_run_pipeline, draft_inference};
