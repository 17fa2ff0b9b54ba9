/* Turns the names that a request gives into the view's tensors. */
#include "lib/pipeline/view.h"

#include "lib/base/nearest.h"
#include "lib/base/utf8.h"
#include "lib/tokenizer/load.h"

enum { NO_OUTPUT = -1 };

/* The names that the view adds. Each follows the lead sequence, or as OUTPUT_NAME any other. */
static const struct derived {
    struct span name;
    enum tensor_source source;
} DERIVED[] = {
    {{"attention_mask", sizeof "attention_mask" - 1}, SOURCE_MASK},
    {{"lengths", sizeof "lengths" - 1}, SOURCE_LENGTHS},
    {{"lod", sizeof "lod" - 1}, SOURCE_LOD},
};

struct selector {
    struct view *view;
    struct arena *arena;
    int lead; /* The sequence that `lengths` belongs to. */
    bool for_predictor;
};

static int find_output(const struct pipeline *pipeline, struct span name) {
    return pipeline_find_port(pipeline->outputs, pipeline->output_count, name);
}

static int find_sequence(const struct pipeline *pipeline, struct span name) {
    int output = find_output(pipeline, name);
    return output >= 0 && pipeline->outputs[output].type.sequence ? output : NO_OUTPUT;
}

/* The sequence that `pad_id` is for. */
static int main_sequence(const struct pipeline *pipeline) {
    int output = pipeline->model ? find_output(pipeline, SPAN("input_ids")) : NO_OUTPUT;
    for (size_t i = 0; output < 0 && i < pipeline->default_output_count; i++)
        output = find_sequence(pipeline, span_of(pipeline->default_outputs[i]));
    for (size_t i = 0; output < 0 && i < pipeline->output_count; i++)
        output = pipeline->outputs[i].type.sequence ? (int)i : NO_OUTPUT;
    return output;
}

static int lead_sequence(const struct pipeline *pipeline, struct selection selection) {
    for (size_t i = 0; !pipeline->model && i < selection.count && !span_is(selection.names[i], "default"); i++) {
        int output = find_sequence(pipeline, selection.names[i]);
        if (output >= 0)
            return output;
    }
    return main_sequence(pipeline);
}

static void refuse_name(const struct pipeline *pipeline, struct span name, struct error *err) {
    const char *names[PIPELINE_OUTPUTS_MAX + COUNT_OF(DERIVED) + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < pipeline->output_count; i++)
        names[count++] = pipeline->outputs[i].name;
    for (size_t i = 0; main_sequence(pipeline) >= 0 && i < COUNT_OF(DERIVED); i++)
        names[count++] = DERIVED[i].name.data;
    error_set_unknown(err, "output", name, names);
}

static int derived_from(const struct pipeline *pipeline, struct span name, struct span suffix, int lead) {
    if (!span_ends_with(name, suffix))
        return NO_OUTPUT;
    if (name.size == suffix.size)
        return lead;
    size_t stem = name.size - suffix.size - 1;
    return name.data[stem] == '_' ? find_sequence(pipeline, span_slice(name, 0, stem)) : NO_OUTPUT;
}

/* Sets `source` and `output`. */
static bool resolve(const struct pipeline *pipeline, struct span name, int lead, struct tensor *tensor,
                    struct error *err) {
    int output = find_output(pipeline, name);
    tensor->source = SOURCE_VALUES;
    for (size_t i = 0; output < 0 && i < COUNT_OF(DERIVED); i++) {
        output = derived_from(pipeline, name, DERIVED[i].name, lead);
        tensor->source = DERIVED[i].source;
    }
    if (output < 0) {
        refuse_name(pipeline, name, err);
        return false;
    }
    tensor->output = (size_t)output;
    return true;
}

bool view_check_name(const struct pipeline *pipeline, const char *name, struct error *err) {
    struct tensor tensor;
    return resolve(pipeline, span_of(name), main_sequence(pipeline), &tensor, err);
}

static void choose_pad(const struct selector *selector, struct tensor *tensor) {
    const struct pipeline *pipeline = selector->view->pipeline;
    enum element element = pipeline->outputs[tensor->output].type.element;
    int32_t pad_id = selector->view->parameters->pad_id;
    if (pad_id == PARAMETER_UNSET)
        return;
    if (pipeline->model && element == ELEMENT_STRING && strcmp(tensor->name, "tokens") == 0) {
        tensor->has_pad = true;
        tensor->pad.string = tokenizer_token(pipeline->model->tokenizer, pad_id);
        if (utf8_valid_prefix(tensor->pad.string) < tensor->pad.string.size)
            tensor->pad.string = SPAN("\uFFFD");
    } else if (element_is_integer(element) &&
               (int)tensor->output == (pipeline->model ? selector->lead : main_sequence(pipeline))) {
        tensor->has_pad = true;
        tensor->pad = element == ELEMENT_INT32 ? (union value){.int32 = pad_id} : (union value){.int64 = pad_id};
    }
}

/* Adds the tensor called `name`, which shows `from`. A name that is there already is passed over. */
static bool add_tensor(struct selector *selector, const char *name, struct span from, struct error *err) {
    struct view *view = selector->view;
    for (size_t i = 0; i < view->tensors.count; i++) {
        const struct tensor *other = &view->tensors.data[i];
        if (other->for_predictor == selector->for_predictor && other->name[0] == name[0] &&
            strcmp(other->name, name) == 0)
            return true;
    }
    if (!vector_push(selector->arena, &view->tensors, err, (struct tensor){0}))
        return false;
    struct tensor *tensor = &view->tensors.data[view->tensors.count - 1];
    if (!resolve(view->pipeline, from, selector->lead, tensor, err))
        return false;
    struct column_type type = {ELEMENT_INT64, .sequence = tensor->source == SOURCE_MASK, .width = 1};
    if (tensor->source == SOURCE_VALUES)
        type = view->pipeline->outputs[tensor->output].type;
    enum element integer = view->parameters->dtype == DTYPE_INT32 ? ELEMENT_INT32 : ELEMENT_INT64;
    tensor->name = name;
    tensor->element = element_is_integer(type.element) ? integer : type.element;
    tensor->sequence = type.sequence;
    tensor->inner = type.width;
    tensor->for_predictor = selector->for_predictor;
    if (tensor->source == SOURCE_VALUES)
        choose_pad(selector, tensor);
    view->wanted |= UINT64_C(1) << tensor->output;
    return true;
}

static bool add_named(struct selector *selector, const char *name, struct error *err) {
    return add_tensor(selector, name, span_of(name), err);
}

static bool add_defaults(struct selector *selector, struct error *err) {
    const struct pipeline *pipeline = selector->view->pipeline;
    for (size_t i = 0; i < pipeline->default_output_count; i++) {
        const char *name = pipeline->default_outputs[i];
        if (!(selector->for_predictor && strcmp(name, "lengths") == 0) && !add_named(selector, name, err))
            return false;
    }
    return true;
}

static bool add_requested(struct selector *selector, struct selection selection, struct error *err) {
    if (!selection.names)
        return add_defaults(selector, err);
    for (size_t i = 0; i < selection.count; i++) {
        struct span from = selection.names[i];
        if (span_is(from, "default")) {
            if (!add_defaults(selector, err))
                return false;
            continue;
        }
        const char *name = arena_copy(selector->arena, from, err);
        if (!name || !add_tensor(selector, name, from, err))
            return false;
    }
    return true;
}

static bool has_sequence(const struct view *view) {
    for (size_t i = 0; i < view->tensors.count; i++)
        if (view->tensors.data[i].sequence)
            return true;
    return false;
}

/* What a client needs to make sense of the rest. */
static bool add_companions(struct selector *selector, bool exact, struct error *err) {
    const struct view *view = selector->view;
    const struct parameters *parameters = view->parameters;
    bool sequences = has_sequence(view);
    return (!sequences || exact || view->pipeline->model || add_named(selector, "lengths", err)) &&
           (!sequences || parameters->layout != LAYOUT_LOD || add_named(selector, "lod", err)) &&
           (exact || parameters->truncation == TRUNCATION_NONE || add_named(selector, "truncated", err)) &&
           (!parameters->return_overflowing_tokens || add_named(selector, "overflow_to_sample_mapping", err));
}

static bool cast_latest(struct view *view, enum element element, struct error *err) {
    struct tensor *tensor = &view->tensors.data[view->tensors.count - 1];
    if ((tensor->element == ELEMENT_STRING) != (element == ELEMENT_STRING) ||
        (tensor->element == ELEMENT_FLOAT32 && element != ELEMENT_FLOAT32))
        return fail(err, ERROR_UNSUPPORTED, "the predictor's '%s' cannot be cast from %s to %s", tensor->name,
                    element_name(tensor->element), element_name(element));
    tensor->element = element;
    return true;
}

/* Whatever else the configuration has made a default. */
static bool add_model_inputs(struct selector *selector, struct error *err) {
    return add_named(selector, "input_ids", err) &&
           (!selector->view->pipeline->model->has_token_type_ids || add_named(selector, "token_type_ids", err)) &&
           add_named(selector, "attention_mask", err);
}

static bool add_predictor(struct selector *selector, struct error *err) {
    struct view *view = selector->view;
    const struct pipeline *pipeline = view->pipeline;
    selector->for_predictor = true;
    selector->lead = main_sequence(pipeline);
    for (size_t i = 0; i < pipeline->predictor_count; i++) {
        const struct predictor_tensor *entry = &pipeline->predictor[i];
        if (!add_tensor(selector, entry->name, span_of(entry->from), err) ||
            (entry->casts && !cast_latest(view, entry->element, err)))
            return false;
    }
    if (pipeline->predictor_count > 0)
        return true;
    /* Paddle's tensors each carry their own LoD. */
    bool needs_lod = view->parameters->layout == LAYOUT_LOD && view->parameters->reply_as != REPLY_AS_PADDLE;
    return (pipeline->model ? add_model_inputs : add_defaults)(selector, err) &&
           (!needs_lod || !has_sequence(view) || add_named(selector, "lod", err));
}

bool view_select(struct view *view, struct selection selection, struct arena *arena, struct error *err) {
    struct selector selector = {view, arena, lead_sequence(view->pipeline, selection)};
    bool predicts = view->parameters->reply_as != REPLY_AS_USUAL;
    if (view->parameters->return_overflowing_tokens) { /* Errors name rows through it, even if no reply shows it. */
        view->samples = find_output(view->pipeline, SPAN("overflow_to_sample_mapping"));
        view->wanted |= UINT64_C(1) << view->samples;
    }
    if ((!predicts || selection.names) &&
        !(add_requested(&selector, selection, err) && add_companions(&selector, selection.exact, err)))
        return false;
    return !predicts || add_predictor(&selector, err);
}

bool view_select_all(struct view *view, struct arena *arena, struct error *err) {
    const struct pipeline *pipeline = view->pipeline;
    struct selector selector = {view, arena, main_sequence(pipeline)};
    if (!add_defaults(&selector, err))
        return false;
    for (size_t i = 0; i < pipeline->output_count; i++)
        if (!add_named(&selector, pipeline->outputs[i].name, err))
            return false;
    for (size_t i = 0; selector.lead >= 0 && i < COUNT_OF(DERIVED); i++)
        if (!add_named(&selector, DERIVED[i].name.data, err))
            return false;
    return true;
}
