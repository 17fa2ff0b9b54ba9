#include "proto/documents.h"

#include "lib/base/json.h"
#include "lib/pipeline/model_pipeline.h"
#include "proto/heading.h"
#include "proto/scalars.h"

struct span error_body(const struct error *err, char buffer[ERROR_BODY_SIZE]) {
    char *out = put_string(put_bytes(buffer, SPAN("{\"error\":")), span_of(err->message));
    out = put_string(put_bytes(out, SPAN(",\"code\":")), span_of(error_name(err->code)));
    return (struct span){buffer, (size_t)(put_bytes(out, SPAN("}")) - buffer)};
}

/* Describes each output that a request could name, as the pipeline's defaults would show it. */
static json_t *list_outputs(const struct pipeline *pipeline,
                            json_t *(*describe)(const struct view *, const struct tensor *)) {
    struct memory unlimited = {0}; /* The configuration bounds this, not a request. */
    struct arena arena = {.memory = &unlimited};
    struct view view = {pipeline, pipeline->parameters};
    struct error err;
    json_t *list = view_select_all(&view, &arena, &err) ? json_array() : NULL;
    for (size_t i = 0; list && i < view.tensors.count; i++)
        json_array_append_new(list, describe(&view, &view.tensors.data[i]));
    arena_release(&arena);
    return list;
}

static json_t *describe_output(const struct view *view, const struct tensor *tensor) {
    (void)view;
    struct column_type type = {tensor->element, tensor->sequence, .width = 1};
    json_t *output = json_pack("{ss ss}", "name", tensor->name, "type", column_type_name(type).text);
    if (tensor->inner > 1)
        json_object_set_new(output, "width", json_integer((json_int_t)tensor->inner));
    return output;
}

static json_t *describe_model(const struct loaded_tokenizer *model) {
    json_t *tokens = json_object();
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        struct span text = tokenizer_token(model->tokenizer, model->role_ids[role]);
        if (text.data)
            json_object_set_new(tokens, TOKEN_ROLE_NAMES[role],
                                json_pack("{si ss%}", "id", model->role_ids[role], "text", text.data, text.size));
    }
    return json_pack("{ss sI so}", "format", model->format, "vocabulary_size",
                     (json_int_t)tokenizer_id_count(model->tokenizer), "special_tokens", tokens);
}

json_t *describe_pipeline(const struct pipeline *pipeline) {
    json_t *inputs = json_array(), *defaults = json_array();
    for (const struct pipeline_port *port = pipeline->inputs; port < pipeline->inputs + pipeline->input_count; port++)
        json_array_append_new(inputs,
                              json_pack("{ss ss}", "name", port->name, "type", column_type_name(port->type).text));
    for (size_t i = 0; i < pipeline->default_output_count; i++)
        json_array_append_new(defaults, json_string(pipeline->default_outputs[i]));
    return json_pack("{ss ss so so so so so}", "name", pipeline->name, "fingerprint", pipeline->fingerprint, "inputs",
                     inputs, "outputs", list_outputs(pipeline, describe_output), "default_outputs", defaults,
                     "parameters", parameters_describe(pipeline->parameters), "tokenizer",
                     pipeline->model ? describe_model(pipeline->model) : json_null());
}

json_t *oip_server_metadata(const char *version) {
    return json_pack("{ss ss s[sss]}", "name", "tokserve", "version", version, "extensions", "binary_tensor_data",
                     "model_configuration", "parameters");
}

/* The metadata and the configuration spell a tensor differently. */
static json_t *oip_tensor(json_t *name, enum element element, json_t *shape, bool for_config) {
    if (!for_config)
        return json_pack("{so ss so}", "name", name, "datatype", oip_datatype(element), "shape", shape);
    return json_pack("{so ss+ so}", "name", name, "data_type", "TYPE_",
                     element == ELEMENT_STRING ? "STRING" : oip_datatype(element), "dims", shape);
}

static json_t *oip_output(const struct view *view, const struct tensor *tensor, bool for_config) {
    size_t shape[RANK_MAX], rank = tensor_shape(view, tensor, shape);
    bool ends_fixed = tensor->inner > 1 || (tensor->sequence && view->parameters->layout == LAYOUT_LOD);
    json_t *dimensions = json_array();
    for (size_t i = 0; i < rank; i++)
        json_array_append_new(dimensions, json_integer(ends_fixed && i == rank - 1 ? (json_int_t)shape[i] : -1));
    return oip_tensor(json_string(tensor->name), tensor->element, dimensions, for_config);
}

static json_t *metadata_output(const struct view *view, const struct tensor *tensor) {
    return oip_output(view, tensor, false);
}

static json_t *config_output(const struct view *view, const struct tensor *tensor) {
    return oip_output(view, tensor, true);
}

static void add_oip_input(json_t *list, json_t *name, struct column_type type, bool for_config) {
    json_t *shape = type.sequence ? json_pack("[ii]", -1, -1) : json_pack("[i]", -1);
    json_t *tensor = oip_tensor(name, type.element, shape, for_config);
    if (for_config)
        json_object_set_new(tensor, "optional", json_boolean(type.optional));
    json_array_append_new(list, tensor);
}

static json_t *oip_inputs(const struct pipeline *pipeline, bool for_config) {
    json_t *list = json_array();
    for (const struct pipeline_port *port = pipeline->inputs; port < pipeline->inputs + pipeline->input_count; port++) {
        add_oip_input(list, json_string(port->name), port->type, for_config);
        if (port->type.sequence)
            add_oip_input(list, json_pack("s+", port->name, "_lengths"),
                          (struct column_type){ELEMENT_INT64, .optional = true}, for_config);
    }
    return list;
}

json_t *oip_model_metadata(const struct pipeline *pipeline) {
    return json_pack("{ss s[s] ss so so}", "name", pipeline->name, "versions", OIP_MODEL_VERSION, "platform",
                     "tokserve", "inputs", oip_inputs(pipeline, false), "outputs",
                     list_outputs(pipeline, metadata_output));
}

json_t *oip_model_config(const struct pipeline *pipeline) {
    return json_pack("{ss ss ss si so so}", "name", pipeline->name, "platform", "tokserve", "backend", "tokserve",
                     "max_batch_size", 0, "input", oip_inputs(pipeline, true), "output",
                     list_outputs(pipeline, config_output));
}

json_t *oip_model_ready(const struct pipeline *pipeline) {
    return json_pack("{ss sb}", "name", pipeline->name, "ready", true);
}

json_t *oip_index_entry(const struct pipeline *pipeline) {
    return json_pack("{ss ss ss ss}", "name", pipeline->name, "version", OIP_MODEL_VERSION, "state", "READY", "reason",
                     "");
}
