/* Builds a pipeline from its description. */
#include "lib/pipeline/graph.h"
#include "lib/pipeline/model_pipeline.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/view.h"
#include "lib/tokenizer/load.h"

static const struct pipeline_port TEXT_INPUTS[] = {
    {"text", {.element = ELEMENT_STRING, .width = 1}},
    {"text_pair", {.element = ELEMENT_STRING, .optional = true, .width = 1}},
};

int pipeline_find_port(const struct pipeline_port *ports, size_t count, struct span name) {
    for (size_t i = 0; i < count; i++)
        if ((name.size == 0 || name.data[0] == ports[i].name[0]) && span_is(name, ports[i].name))
            return (int)i;
    return -1;
}

bool pipeline_uses(const struct pipeline *pipeline, const void *resource) {
    for (size_t i = 0; i < pipeline->program->resources.count; i++)
        if (pipeline->program->resources.data[i] == resource)
            return true;
    return false;
}

static bool copy_name(struct builder *builder, const char *name, const char **copy, struct error *err) {
    *copy = arena_copy(builder->arena, span_of(name), err);
    return *copy;
}

static bool read_parameters(struct builder *builder, struct pipeline *pipeline, struct error *err) {
    struct parameters *parameters = arena_alloc(builder->arena, 1, sizeof *parameters, err);
    json_t *object = NULL;
    if (!parameters || !json_get(builder->description->settings, "parameters", JSON_OBJECT, &object, err))
        return false;
    *parameters = PARAMETER_DEFAULTS;
    if (pipeline->model)
        model_parameters(pipeline->model, parameters);
    builder->parameters = pipeline->parameters = parameters;
    return !object || (parameters_read(parameters, object, err) && parameters_check(parameters, err)) ||
           fail_in(err, "parameters");
}

static bool read_declared_inputs(struct builder *builder, json_t *declared, struct pipeline *pipeline,
                                 struct error *err) {
    struct pipeline_port *input = arena_alloc(builder->arena, json_object_size(declared), sizeof *input, err);
    if (!input)
        return false;
    pipeline->inputs = input;
    pipeline->input_count = json_object_size(declared);
    bool any_required = false;
    const char *name;
    json_t *type;
    json_object_foreach(declared, name, type) {
        if (!json_expect(type, JSON_STRING, err) || !column_type_parse(json_string_value(type), &input->type, err) ||
            !copy_name(builder, name, &input->name, err))
            return fail_in(err, "%s", name);
        any_required |= !input++->type.optional;
    }
    return any_required || fail(err, ERROR_INVALID_PARAMETER, "at least one must be required, to count the rows by");
}

static bool read_inputs(struct builder *builder, struct pipeline *pipeline, struct error *err) {
    json_t *declared = NULL;
    pipeline->inputs = TEXT_INPUTS;
    pipeline->input_count = pipeline->model ? 2 : 1;
    if (!json_get(builder->description->settings, "inputs", JSON_OBJECT, &declared, err))
        return false;
    if (declared && !read_declared_inputs(builder, declared, pipeline, err))
        return fail_in(err, "inputs");
    for (size_t i = 0; i < pipeline->input_count; i++)
        if (!builder_add_input(builder, pipeline->inputs[i], err))
            return false;
    return true;
}

static bool add_model(struct builder *builder, const struct loaded_tokenizer *model, struct error *err) {
    return builder_use(builder, model, model->digest, err) && model_add_steps(builder, model, err);
}

/* A model offers its own outputs. Other pipelines offer the keys that their configuration names. */
static bool offer_if_key(struct builder *builder, const char *name, struct error *err) {
    return builder->description->model || keys_find(&builder->keys, name) == NO_INDEX ||
           builder_offer_output(builder, name, err);
}

static bool output_written_keys(struct builder *builder, struct error *err) {
    for (size_t i = 0; i < builder->keys.count; i++) {
        struct binding binding = builder->keys.data[i];
        const struct program_value *value = &builder->program->values.data[binding.value];
        bool untouched = value->node == NO_INDEX && strcmp(value->key, binding.key) == 0;
        if (!untouched &&
            !(builder_offer_output(builder, binding.key, err) && builder_default_output(builder, binding.key, err)))
            return false;
    }
    return true;
}

static bool output_listed_names(struct builder *builder, const json_t *listed, struct error *err) {
    const char *const *usual = builder->default_outputs.data;
    size_t usual_count = builder->default_outputs.count;
    memset(&builder->default_outputs, 0, sizeof builder->default_outputs);
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *entry = json_array_get(listed, i);
        const char *name;
        if (!json_expect(entry, JSON_STRING, err) || !copy_name(builder, json_string_value(entry), &name, err))
            return false;
        if (usual_count && strcmp(name, "default") == 0) {
            for (size_t j = 0; j < usual_count; j++)
                if (!builder_default_output(builder, usual[j], err))
                    return false;
        } else if (!offer_if_key(builder, name, err) || !builder_default_output(builder, name, err)) {
            return false;
        }
    }
    return true;
}

static bool read_outputs(struct builder *builder, struct error *err) {
    json_t *listed = NULL;
    if (!json_get(builder->description->settings, "outputs", JSON_ARRAY, &listed, err))
        return false;
    if (listed ? !output_listed_names(builder, listed, err)
               : !builder->description->model && !output_written_keys(builder, err))
        return fail_in(err, "outputs");
    return builder->default_outputs.count ||
           fail(err, ERROR_INVALID_PARAMETER, "the pipeline has no outputs; give it a model, or steps and outputs");
}

static bool read_tensor(struct builder *builder, const json_t *entry, struct predictor_tensor *tensor,
                        struct error *err) {
    static const char *const FIELDS[] = {"from", "dtype", NULL};
    const char *from = tensor->name;
    int dtype = -1;
    if (!json_check_fields(entry, FIELDS, err) || !json_get_string(entry, "from", &from, err) ||
        !json_get_choice(entry, "dtype", ELEMENT_NAMES, &dtype, err) || !copy_name(builder, from, &tensor->from, err))
        return false;
    tensor->casts = dtype >= 0;
    tensor->element = tensor->casts ? (enum element)dtype : ELEMENT_INT64;
    return offer_if_key(builder, tensor->from, err);
}

static bool read_predictor(struct builder *builder, struct pipeline *pipeline, struct error *err) {
    json_t *mapping = NULL;
    if (!json_get(builder->description->settings, "predictor", JSON_OBJECT, &mapping, err))
        return false;
    struct predictor_tensor *tensor = arena_alloc(builder->arena, json_object_size(mapping), sizeof *tensor, err);
    if (!tensor)
        return false;
    pipeline->predictor = tensor;
    pipeline->predictor_count = json_object_size(mapping);
    const char *name;
    json_t *entry;
    json_object_foreach(mapping, name, entry) {
        if (!copy_name(builder, name, &tensor->name, err) || !read_tensor(builder, entry, tensor++, err))
            return fail_in(err, "predictor: %s", name);
    }
    return true;
}

/* For a pipeline of steps, the nearest key is a better hint than the nearest output. */
static bool check_output_name(const struct builder *builder, const struct pipeline *pipeline, const char *name,
                              struct error *err) {
    size_t value;
    return view_check_name(pipeline, name, err) || (!pipeline->model && builder_find(builder, name, &value, err));
}

static bool check_output_names(const struct builder *builder, const struct pipeline *pipeline, struct error *err) {
    for (size_t i = 0; i < pipeline->default_output_count; i++)
        if (!check_output_name(builder, pipeline, pipeline->default_outputs[i], err))
            return fail_in(err, "outputs");
    for (size_t i = 0; i < pipeline->predictor_count; i++)
        if (!check_output_name(builder, pipeline, pipeline->predictor[i].from, err))
            return fail_in(err, "predictor: %s", pipeline->predictor[i].name);
    return true;
}

/* The builder's digest already holds the steps, and the tokenizers and vocabularies that they use. Users pin the
 * result, so what is added later may count only where it differs from its default, as parameters do. */
static bool take_fingerprint(const struct builder *builder, struct pipeline *pipeline, struct error *err) {
    struct digest digest = builder->digest;
    digest_add_number(&digest, pipeline->input_count);
    for (size_t i = 0; i < pipeline->input_count; i++) {
        digest_add(&digest, span_of(pipeline->inputs[i].name));
        digest_add(&digest, span_of(column_type_name(pipeline->inputs[i].type).text));
    }
    digest_add_number(&digest, pipeline->default_output_count);
    for (size_t i = 0; i < pipeline->default_output_count; i++)
        digest_add(&digest, span_of(pipeline->default_outputs[i]));
    for (size_t i = 0; i < pipeline->predictor_count; i++) {
        const struct predictor_tensor *tensor = &pipeline->predictor[i];
        digest_add(&digest, span_of(tensor->name));
        digest_add(&digest, span_of(tensor->from));
        digest_add(&digest, span_of(tensor->casts ? element_name(tensor->element) : ""));
    }
    if (!json_digest(builder->arena, parameters_describe_changes(pipeline->parameters), &digest, err))
        return false;
    digest_format(digest, pipeline->fingerprint);
    return true;
}

static bool build(struct builder *builder, struct pipeline *pipeline, struct error *err) {
    const json_t *settings = builder->description->settings;
    struct program *program = builder->program;
    bool optimize = true;
    if (!copy_name(builder, builder->description->name, &pipeline->name, err) ||
        !vector_push(builder->arena, &program->scopes, err, (struct scope){0}) ||
        !json_get_bool(settings, "planner", &optimize, err) || !read_parameters(builder, pipeline, err) ||
        !read_inputs(builder, pipeline, err) ||
        !builder_add_steps(builder, "steps", json_object_get(settings, "steps"), err) ||
        (pipeline->model && !add_model(builder, pipeline->model, err)) || !read_outputs(builder, err) ||
        !read_predictor(builder, pipeline, err) || !program_plan(program, optimize, builder->arena, err))
        return false;
    pipeline->outputs = builder->outputs.data;
    pipeline->output_count = builder->outputs.count;
    pipeline->default_outputs = builder->default_outputs.data;
    pipeline->default_output_count = builder->default_outputs.count;
    pipeline->plan = program->plan.data;
    pipeline->plan_size = program->plan.count;
    return check_output_names(builder, pipeline, err) && take_fingerprint(builder, pipeline, err);
}

const struct pipeline *pipeline_build(const struct pipeline_description *description, struct arena *arena,
                                      struct error *err) {
    struct pipeline *pipeline = arena_alloc(arena, 1, sizeof *pipeline, err);
    struct program *program = pipeline ? arena_zalloc(arena, 1, sizeof *program, err) : NULL;
    if (!program)
        return NULL;
    *pipeline = (struct pipeline){.model = description->model, .program = program};
    struct builder builder = {.description = description, .arena = arena, .program = program};
    struct json_scope scope;
    json_begin(&scope, arena);
    bool built = build(&builder, pipeline, err);
    return json_end(&scope, err) && built ? pipeline : NULL;
}
