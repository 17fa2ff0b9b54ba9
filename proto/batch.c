/* Turns the inputs that a codec has read into a batch. */
#include "proto/codec.h"

#include "lib/base/nearest.h"
#include "lib/pipeline/model_pipeline.h"

enum { NAMES_SUGGESTED = 64 };

bool exchange_start_inputs(struct exchange *exchange, const struct pipeline *pipeline) {
    exchange->pipeline = pipeline;
    exchange->parameters = *pipeline->parameters;
    exchange->inputs = arena_alloc(exchange->arena, pipeline->input_count, sizeof(struct input), exchange->err);
    for (size_t i = 0; exchange->inputs && i < pipeline->input_count; i++)
        exchange->inputs[i] = (struct input){pipeline->inputs[i].type.element, pipeline->inputs[i].type.optional};
    return exchange->inputs;
}

struct input *exchange_find_input(struct exchange *exchange, struct span name) {
    const struct pipeline *pipeline = exchange->pipeline;
    int index = pipeline_find_port(pipeline->inputs, pipeline->input_count, name);
    if (index >= 0)
        return &exchange->inputs[index];
    const char *names[NAMES_SUGGESTED + 1] = {0};
    for (size_t i = 0; i < pipeline->input_count && i < NAMES_SUGGESTED; i++)
        names[i] = pipeline->inputs[i].name;
    error_set_unknown(exchange->err, "input", name, names);
    return NULL;
}

bool exchange_check_fingerprint(struct exchange *exchange, struct span pinned) {
    const char *fingerprint = exchange->request.pipeline->fingerprint;
    return span_is(pinned, fingerprint) ||
           fail(exchange->err, ERROR_FINGERPRINT_MISMATCH, "the request pins '%.*s', but the pipeline's is '%s'",
                SPAN_ARGS(pinned), fingerprint);
}

bool exchange_input_is_list(const struct exchange *exchange, size_t index) {
    const struct pipeline_port *port = &exchange->pipeline->inputs[index];
    return port->type.sequence || (exchange->parameters.is_split_into_words &&
                                   (strcmp(port->name, "text") == 0 || strcmp(port->name, "text_pair") == 0));
}

/* An input's rows that are values make a flat array beside it ambiguous. */
static bool has_rows_of_values(const struct exchange *exchange) {
    for (size_t i = 0; i < exchange->pipeline->input_count; i++)
        if (exchange->inputs[i].given && !exchange->inputs[i].bare && !exchange_input_is_list(exchange, i))
            return true;
    return false;
}

/* Where rows are arrays, one flat array is a single value. */
static bool settle_shape(struct exchange *exchange, size_t index) {
    struct input *input = &exchange->inputs[index];
    const char *element = element_name(input->element);
    struct error *err = exchange->err;
    if (input->nested == exchange_input_is_list(exchange, index))
        return true;
    size_t first = input_leading_missing(input);
    if (input->nested)
        return fail(err, ERROR_INVALID_INPUT, "row %zu: expected a %s, got an array%s", first, element,
                    exchange->pipeline->model ? ". Send words with \"is_split_into_words\": true, and pairs as "
                                                "{\"text\": [...], \"text_pair\": [...]}"
                                              : "");
    bool has_values = first < input->count;
    if (has_values && (input->bare || input->missing.count > 0 || has_rows_of_values(exchange)))
        return fail(err, ERROR_INVALID_INPUT, "row %zu: expected an array of %ss, got one %s", first, element, element);
    input->bare = has_values;
    return input_start_rows(input, exchange->arena, err) &&
           (!input->bare || input_end_row(input, exchange->arena, err));
}

static bool bind_inputs(struct exchange *exchange) {
    const struct pipeline *pipeline = exchange->pipeline;
    const char *counted = NULL;
    exchange->rows = 1;
    for (size_t i = 0; i < pipeline->input_count; i++) {
        struct input *input = &exchange->inputs[i];
        const char *name = pipeline->inputs[i].name;
        if (!input->given && !pipeline->inputs[i].type.optional)
            return fail(exchange->err, ERROR_INVALID_INPUT, "inputs: '%s' is missing", name);
        if (input->given && !settle_shape(exchange, i))
            return fail_in(exchange->err, "inputs: %s", name);
        if (!input_finish(input, &exchange->columns[i], exchange->arena, exchange->err))
            return false;
        if (!input->given || input->bare)
            continue;
        if (counted && input_rows(input) != exchange->rows)
            return fail(exchange->err, ERROR_INVALID_INPUT,
                        "inputs: '%s' has %zu row%s, but '%s' has %zu. To use one value for every row, send it "
                        "without the array around it",
                        name, input_rows(input), input_rows(input) == 1 ? "" : "s", counted, exchange->rows);
        counted = name;
        exchange->rows = input_rows(input);
    }
    return check_row_limit(exchange->rows, exchange->request.limits.rows, exchange->err);
}

bool exchange_bind(struct exchange *exchange) {
    const struct pipeline *pipeline = exchange->pipeline;
    if (!parameters_check(&exchange->parameters, exchange->err) ||
        (pipeline->model && !model_check_parameters(pipeline, &exchange->parameters, exchange->err)))
        return fail_in(exchange->err, "parameters");
    exchange->columns = arena_alloc(exchange->arena, pipeline->input_count, sizeof(struct column), exchange->err);
    exchange->view.pipeline = pipeline;
    exchange->view.parameters = &exchange->parameters;
    return exchange->columns && bind_inputs(exchange) &&
           view_select(&exchange->view, exchange->selection, exchange->arena, exchange->err);
}
