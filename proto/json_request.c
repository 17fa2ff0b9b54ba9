/* Reads {"inputs": ..., "parameters": {...}, "outputs": [...], "fingerprint": "..."}. */
#include "proto/codec.h"

#include "lib/base/nearest.h"

enum { SETTINGS_MAX = 32 }; /* More than any protocol knows. */

bool read_document(struct exchange *exchange, char *text, size_t size, field_reader *read) {
    struct reader reader;
    if (!reader_open(&reader, text, size, exchange->request.limits.depth, exchange->request.cpu, exchange->err))
        return false;
    bool understood = read(exchange, &reader, reader_next(&reader));
    if (!understood && error_status(exchange->err->code) != error_status(ERROR_INVALID_INPUT))
        return false;
    return reader_finish(&reader) && understood;
}

static bool refuse_field(struct span name, const struct field *fields, size_t count, struct error *err) {
    const char *names[FIELDS_MAX] = {0};
    for (size_t i = 0; i < count; i++)
        names[i] = fields[i].name;
    return fail_unknown(err, "field", name, names);
}

bool read_fields(struct exchange *exchange, struct reader *reader, enum token token, const struct field *fields,
                 size_t count) {
    if (token != TOKEN_OBJECT)
        return fail_token(reader, token, "an object");
    bool seen[FIELDS_MAX] = {0};
    while ((token = reader_next(reader)) == TOKEN_KEY) {
        size_t i = 0;
        while (i < count && !(reader->text.data[0] == fields[i].name[0] && span_is(reader->text, fields[i].name)))
            i++;
        if (i == count)
            return refuse_field(reader->text, fields, count, exchange->err);
        if (seen[i])
            return fail(exchange->err, ERROR_INVALID_INPUT, "'%s' is given twice", fields[i].name);
        seen[i] = true;
        token = reader_next(reader);
        if (token != TOKEN_NULL && !fields[i].read(exchange, reader, token))
            return reader->state != READER_FAILED && fail_in(exchange->err, "%s", fields[i].name);
    }
    return token == TOKEN_CLOSE;
}

static bool read_list_setting(struct reader *reader, struct setting *setting) {
    setting->kind = SETTING_LIST;
    setting->count = 0;
    for (enum token token; (token = reader_next(reader)) != TOKEN_CLOSE; setting->count++) {
        if (!reader_skip(reader, token))
            return false;
        if (token != TOKEN_INTEGER)
            setting->kind = SETTING_OTHER;
        if (setting->count < MAX_PAD_LENGTHS)
            setting->items[setting->count] = reader->integer;
    }
    return true;
}

static bool read_setting(struct reader *reader, struct setting *setting) {
    enum token token = reader_next(reader);
    setting->string = reader->text;
    setting->integer = token == TOKEN_INTEGER ? reader->integer : token == TOKEN_TRUE;
    switch (token) {
    case TOKEN_NULL:
        setting->kind = SETTING_NULL;
        return true;
    case TOKEN_TRUE:
    case TOKEN_FALSE:
        setting->kind = SETTING_BOOL;
        return true;
    case TOKEN_INTEGER:
        setting->kind = SETTING_INTEGER;
        return true;
    case TOKEN_STRING:
        setting->kind = SETTING_STRING;
        return true;
    case TOKEN_ARRAY:
        return read_list_setting(reader, setting);
    default:
        setting->kind = SETTING_OTHER;
        return reader_skip(reader, token);
    }
}

bool read_settings(struct exchange *exchange, struct reader *reader, enum token token, setting_taker *take) {
    if (token != TOKEN_OBJECT)
        return fail_token(reader, token, "an object");
    struct span seen[SETTINGS_MAX];
    for (size_t count = 0; count < SETTINGS_MAX && (token = reader_next(reader)) == TOKEN_KEY; count++) {
        struct span name = seen[count] = reader->text;
        for (size_t i = 0; i < count; i++)
            if (span_equal(seen[i], name))
                return fail(exchange->err, ERROR_INVALID_INPUT, "'%.*s' is given twice", SPAN_ARGS(name));
        struct setting setting;
        if (!read_setting(reader, &setting) || !take(exchange, name, &setting))
            return false;
    }
    return token == TOKEN_CLOSE;
}

static bool set_parameter(struct exchange *exchange, struct span name, struct setting *setting) {
    return parameters_set(&exchange->parameters, name, setting, exchange->err);
}

static bool read_parameters(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_settings(exchange, reader, token, set_parameter);
}

bool skip_field(struct exchange *exchange, struct reader *reader, enum token token) {
    (void)exchange;
    return reader_skip(reader, token);
}

static bool read_outputs(struct exchange *exchange, struct reader *reader, enum token token) {
    VECTOR(struct span) names = {0};
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array of names");
    while ((token = reader_next(reader)) == TOKEN_STRING && names.count < OUTPUT_NAMES_MAX)
        if (!vector_push(exchange->arena, &names, exchange->err, reader->text))
            return false;
    if (token != TOKEN_CLOSE && token != TOKEN_STRING)
        return fail_token(reader, token, "a name");
    exchange->selection = (struct selection){names.data, names.count};
    return (token == TOKEN_CLOSE && names.count > 0) ||
           fail(exchange->err, ERROR_INVALID_INPUT, "expected 1 to %d names", OUTPUT_NAMES_MAX);
}

bool read_fingerprint(struct exchange *exchange, struct reader *reader, enum token token) {
    return token == TOKEN_STRING ? exchange_check_fingerprint(exchange, reader->text)
                                 : fail_token(reader, token, "a string");
}

static bool read_column(struct exchange *exchange, struct input *input, struct reader *reader, enum token token) {
    const struct pipeline_port *port = &exchange->pipeline->inputs[input - exchange->inputs];
    if (input->given)
        return fail(exchange->err, ERROR_INVALID_INPUT, "'%s' is given twice", port->name);
    return token == TOKEN_NULL ||
           input_read(input, reader, token, exchange->request.limits.rows, port->type.sequence, exchange->arena) ||
           (reader->state != READER_FAILED && fail_in(exchange->err, "%s", port->name));
}

bool read_columns(struct exchange *exchange, struct reader *reader, enum token token, column_reader *read) {
    if (token != TOKEN_OBJECT)
        return read(exchange, exchange->inputs, reader, token);
    while ((token = reader_next(reader)) == TOKEN_KEY) {
        struct input *input = exchange_find_input(exchange, reader->text);
        if (!input || !read(exchange, input, reader, reader_next(reader)))
            return false;
    }
    return token == TOKEN_CLOSE;
}

static bool read_inputs(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_columns(exchange, reader, token, read_column);
}

static const struct field FIELDS[] = {
    {"inputs", read_inputs},
    {"parameters", read_parameters},
    {"outputs", read_outputs},
    {"fingerprint", read_fingerprint},
};

static bool read_request(struct exchange *exchange, struct reader *reader, enum token token) {
    if (token != TOKEN_OBJECT)
        return fail_token(reader, token, "an object such as {\"inputs\": [\"some text\"]}");
    return read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS));
}

bool read_options(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_fields(exchange, reader, token, FIELDS + 1, COUNT_OF(FIELDS) - 1);
}

bool read_json_request(struct exchange *exchange) {
    const struct request *request = &exchange->request;
    return exchange_start_inputs(exchange, request->pipeline) &&
           read_document(exchange, request->body, request->body_size, read_request) && exchange_bind(exchange);
}
