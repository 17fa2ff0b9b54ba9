/* A row a line in, as text or JSON, and a JSON object a row out. */
#include "proto/codec.h"

#include "lib/base/saved_text.h"
#include "lib/base/utf8.h"

#include <stdio.h>

static void name_line_for_row(struct error *err, size_t row) {
    char place[32];
    int size = snprintf(place, sizeof place, "row %zu: ", row);
    const char *found = strstr(err->message, place);
    if (found)
        error_set(err, err->code, "line %zu: %.*s%s", row + 1, (int)(found - err->message), err->message, found + size);
}

static bool add_text(struct exchange *exchange, struct span line) {
    struct span *value = input_extend(exchange->inputs, 1, exchange->arena, exchange->err);
    if (!value)
        return false;
    *value = line;
    return exchange->request.cpu->is_utf8(line) ||
           fail(exchange->err, ERROR_BAD_REQUEST, "invalid UTF-8 at byte %zu", utf8_valid_prefix(line));
}

static bool read_value(struct exchange *exchange, struct input *input, struct reader *reader, enum token token) {
    const char *name = exchange->pipeline->inputs[input - exchange->inputs].name;
    if (input_rows(input) > exchange->rows)
        return fail(exchange->err, ERROR_INVALID_INPUT, "'%s' is given twice", name);
    return token == TOKEN_NULL || input_read_row(input, reader, token, exchange->arena) ||
           (reader->state != READER_FAILED && fail_in(exchange->err, "%s", name));
}

static bool read_line(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_columns(exchange, reader, token, read_value);
}

/* Notes the inputs that the line left out. */
static bool complete_row(struct exchange *exchange) {
    for (size_t i = 0; i < exchange->pipeline->input_count; i++) {
        const struct pipeline_port *port = &exchange->pipeline->inputs[i];
        struct input *input = &exchange->inputs[i];
        bool missing = input_rows(input) == exchange->rows;
        input->given |= !missing;
        if (missing && !port->type.optional)
            return fail(exchange->err, ERROR_INVALID_INPUT, "'%s' is missing", port->name);
        if (missing && !input_add_missing(input, exchange->arena, exchange->err))
            return false;
    }
    exchange->rows++;
    return true;
}

static bool prepare(struct exchange *exchange) {
    const struct request *request = &exchange->request;
    const struct pipeline *pipeline = request->pipeline;
    char *options = arena_copy(exchange->arena, request->options, exchange->err);
    if (!options || !exchange_start_inputs(exchange, pipeline))
        return false;
    /* Both describe a whole batch, so as a pipeline's defaults they do not apply. */
    exchange->parameters.layout = LAYOUT_ROWS;
    exchange->parameters.reply_as = REPLY_AS_USUAL;
    if (request->options.size > 0 && !read_document(exchange, options, request->options.size, read_options))
        return false;
    if (exchange->parameters.layout != LAYOUT_ROWS || exchange->parameters.reply_as != REPLY_AS_USUAL)
        return fail(exchange->err, ERROR_INVALID_PARAMETER, "layout and reply_as do not apply to a row a line");
    for (size_t i = 0; i < pipeline->input_count; i++) {
        exchange->inputs[i].given = !pipeline->inputs[i].type.optional;
        if (exchange_input_is_list(exchange, i) &&
            !input_start_rows(&exchange->inputs[i], exchange->arena, exchange->err))
            return false;
    }
    if (request->protocol == PROTOCOL_LINES && request->body_size > 0 &&
        (exchange->inputs[0].nested || exchange->inputs[0].element != ELEMENT_STRING))
        return fail(exchange->err, ERROR_INVALID_INPUT,
                    "the first input is not one string a row, so it takes JSON Lines (--format jsonl)");
    return true;
}

static bool read_lines(struct exchange *exchange) {
    const struct request *request = &exchange->request;
    if (!prepare(exchange))
        return false;
    for (struct span rest = {request->body, request->body_size}, line; next_line(&rest, &line);) {
        bool added = request->protocol == PROTOCOL_LINES
                         ? add_text(exchange, line)
                         : read_document(exchange, (char *)line.data, line.size, read_line);
        if (!added || !complete_row(exchange))
            return fail_in(exchange->err, "line %zu", request->lines_before + exchange->rows + 1);
    }
    exchange->view.rows_apart = true;
    return exchange_bind(exchange);
}

static bool draft_lines(struct exchange *exchange) {
    exchange->reply.content_type = "application/jsonl";
    draft_tensor(&exchange->draft, NULL, NOTATION_LINES);
    return true;
}

const struct codec LINES_CODEC = {read_lines, exchange_run_pipeline, draft_lines, .rename_row = name_line_for_row};
