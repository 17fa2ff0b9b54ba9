#include "proto/oip_tensor.h"

#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "proto/heading.h"

#include <math.h>

static const struct datatype {
    const char *name;
    enum element element; /* ELEMENT_INT64 for any integer. */
    uint8_t size;
    bool is_unsigned;
} DATATYPES[] = {
    {"BYTES", ELEMENT_STRING, 4},       {"INT64", ELEMENT_INT64, 8},        {"INT32", ELEMENT_INT64, 4},
    {"INT16", ELEMENT_INT64, 2},        {"INT8", ELEMENT_INT64, 1},         {"UINT64", ELEMENT_INT64, 8, true},
    {"UINT32", ELEMENT_INT64, 4, true}, {"UINT16", ELEMENT_INT64, 2, true}, {"UINT8", ELEMENT_INT64, 1, true},
    {"BOOL", ELEMENT_BOOL, 1},          {"FP32", ELEMENT_FLOAT32, 4},       {"FP64", ELEMENT_FLOAT32, 8},
};

static struct oip_tensor *current(const struct exchange *exchange) {
    const struct oip_tensors *tensors = exchange->state;
    return &tensors->list[tensors->count - 1];
}

/* The input whose lengths a tensor of this name holds, or -1. */
static int lengths_owner(const struct pipeline *pipeline, struct span name) {
    struct span suffix = SPAN("_lengths");
    if (!span_ends_with(name, suffix) || pipeline_find_port(pipeline->inputs, pipeline->input_count, name) >= 0)
        return -1;
    return pipeline_find_port(pipeline->inputs, pipeline->input_count, span_slice(name, 0, name.size - suffix.size));
}

static bool find_element(struct exchange *exchange, struct span name, enum element *element) {
    *element = ELEMENT_INT64;
    if (lengths_owner(exchange->pipeline, name) >= 0)
        return true;
    const struct input *input = exchange_find_input(exchange, name);
    if (input)
        *element = input->element;
    return input;
}

static bool read_name(struct exchange *exchange, struct reader *reader, enum token token) {
    current(exchange)->name = reader->text;
    return token == TOKEN_STRING || fail_token(reader, token, "a string");
}

static bool read_datatype(struct exchange *exchange, struct reader *reader, enum token token) {
    current(exchange)->datatype = reader->text;
    return token == TOKEN_STRING || fail_token(reader, token, "a string");
}

static bool read_shape(struct exchange *exchange, struct reader *reader, enum token token) {
    struct oip_tensor *tensor = current(exchange);
    tensor->has_shape = true;
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array");
    while ((token = reader_next(reader)) != TOKEN_CLOSE) {
        if (token != TOKEN_INTEGER || reader->integer < 0)
            return fail_token(reader, token, "a size");
        if (tensor->rank == OIP_RANK_MAX)
            return fail(exchange->err, ERROR_INVALID_INPUT, "expected at most %d dimensions", OIP_RANK_MAX);
        tensor->shape[tensor->rank++] = (size_t)reader->integer;
    }
    return true;
}

static bool read_binary_size(struct exchange *exchange, struct reader *reader, enum token token) {
    current(exchange)->is_binary = true;
    current(exchange)->binary_size = (size_t)reader->integer;
    return (token == TOKEN_INTEGER && reader->integer >= 0) || fail_token(reader, token, "a size");
}

static bool read_parameters(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {{"binary_data_size", read_binary_size}, {"content_type", skip_field}};
    return read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS));
}

static bool read_values(struct exchange *exchange, struct reader *reader, enum token token) {
    struct oip_tensor *tensor = current(exchange);
    return find_element(exchange, tensor->name, &tensor->values.element) &&
           input_read_flat(&tensor->values, reader, token, exchange->arena);
}

static bool opens_with_string(const struct reader *reader) {
    const char *at = reader->at;
    while (at < reader->end && (*at == '[' || (uint8_t)*at <= ' '))
        at++;
    return at < reader->end && *at == '"';
}

/* Reading changes strings, so they cannot wait for the name as other values can. */
static bool read_data(struct exchange *exchange, struct reader *reader, enum token token) {
    struct oip_tensor *tensor = current(exchange);
    tensor->has_data = true;
    if (tensor->name.data)
        return read_values(exchange, reader, token);
    if (token != TOKEN_ARRAY || opens_with_string(reader))
        return input_read_flat(&tensor->values, reader, token, exchange->arena);
    tensor->unread = reader->at - 1;
    if (!reader_skip(reader, token))
        return false;
    tensor->unread_size = (size_t)(reader->at - tensor->unread);
    return true;
}

static bool read_tensor(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {{"name", read_name},
                                          {"shape", read_shape},
                                          {"datatype", read_datatype},
                                          {"data", read_data},
                                          {"parameters", read_parameters}};
    struct oip_tensor *tensor = current(exchange);
    *tensor = (struct oip_tensor){.values.element = ELEMENT_STRING};
    if (!read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS)))
        return false;
    if (!tensor->name.data || !tensor->datatype.data || !tensor->has_shape || tensor->has_data == tensor->is_binary)
        return fail(exchange->err, ERROR_INVALID_INPUT,
                    "a tensor needs name, datatype, shape, and either data or parameters.binary_data_size");
    return !tensor->unread || read_document(exchange, tensor->unread, tensor->unread_size, read_values);
}

bool oip_read_tensors(struct exchange *exchange, struct reader *reader, enum token token) {
    struct oip_tensors *tensors = exchange->state;
    size_t room = 2 * exchange->pipeline->input_count;
    if (token != TOKEN_ARRAY)
        return fail_token(reader, token, "an array of tensors");
    tensors->list = arena_alloc(exchange->arena, room, sizeof *tensors->list, exchange->err);
    while (tensors->list && (token = reader_next(reader)) > TOKEN_ERROR && token != TOKEN_CLOSE) {
        if (tensors->count++ == room)
            return fail(exchange->err, ERROR_INVALID_INPUT, "there are more tensors than the pipeline takes");
        if (!read_tensor(exchange, reader, token))
            return false;
    }
    return token == TOKEN_CLOSE;
}

static bool check_text(const struct exchange *exchange, struct span text, size_t index) {
    return exchange->request.cpu->is_utf8(text) ||
           fail(exchange->err, ERROR_BAD_REQUEST, "element %zu: invalid UTF-8 at byte %zu", index,
                utf8_valid_prefix(text));
}

static bool unpack_strings(struct exchange *exchange, struct span bytes, struct span *strings, size_t count) {
    size_t at = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t size;
        memcpy(&size, bytes.data + at, sizeof size); /* The arena's padding covers this. */
        if (bytes.size - at < sizeof size + size)
            return fail(exchange->err, ERROR_BAD_REQUEST, "element %zu runs past binary_data_size", i);
        strings[i] = (struct span){bytes.data + at + sizeof size, size};
        at += sizeof size + size;
        if (!check_text(exchange, strings[i], i))
            return false;
    }
    return at == bytes.size ||
           fail(exchange->err, ERROR_BAD_REQUEST, "%zu bytes follow its %zu elements", bytes.size - at, count);
}

/* Whether the value fits. */
static bool unpack_number(const struct datatype *type, const char *bytes, enum element element, void *values,
                          size_t i) {
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } raw;
    memcpy(&raw, bytes, sizeof raw);
    size_t spare = 64 - 8 * type->size;
    int64_t integer = type->is_unsigned ? (int64_t)(raw.bits << spare >> spare) : (int64_t)(raw.bits << spare) >> spare;
    switch (element) {
    case ELEMENT_BOOL:
        ((bool *)values)[i] = integer != 0;
        return true;
    case ELEMENT_FLOAT32:
        ((float *)values)[i] = type->size == sizeof(float) ? raw.narrow : (float)raw.wide;
        return isfinite(((float *)values)[i]);
    case ELEMENT_INT32:
        ((int32_t *)values)[i] = (int32_t)integer;
        return integer == (int32_t)integer && (!type->is_unsigned || integer >= 0);
    default:
        ((int64_t *)values)[i] = integer;
        return !type->is_unsigned || integer >= 0;
    }
}

static bool unpack(struct exchange *exchange, struct input *input, const struct datatype *type, struct span bytes,
                   size_t count) {
    bool strings = type->element == ELEMENT_STRING;
    if (strings ? size_mul(count, type->size) > bytes.size : size_mul(count, type->size) != bytes.size)
        return fail(exchange->err, ERROR_BAD_REQUEST, "binary_data_size is %zu, which does not suit its shape",
                    bytes.size);
    void *values = input_extend(input, count, exchange->arena, exchange->err);
    if (!values || strings)
        return values && unpack_strings(exchange, bytes, values, count);
    for (size_t i = 0; i < count; i++)
        if (!unpack_number(type, bytes.data + i * type->size, input->element, values, i))
            return fail(exchange->err, ERROR_INVALID_INPUT, "element %zu is out of range for %s", i,
                        element_name(input->element));
    return true;
}

/* Checks a tensor against its own heading, and takes its bytes from the start of `binary`. */
static bool complete(struct exchange *exchange, struct oip_tensor *tensor, struct span *binary) {
    enum element element;
    if (!find_element(exchange, tensor->name, &element))
        return false;
    const struct datatype *type = DATATYPES, *end = DATATYPES + COUNT_OF(DATATYPES);
    while (type < end && !span_is(tensor->datatype, type->name))
        type++;
    if (type == end || type->element != (element == ELEMENT_INT32 ? ELEMENT_INT64 : element) ||
        (tensor->has_data && tensor->values.element != element))
        return fail(exchange->err, ERROR_INVALID_INPUT, "expected the datatype %s, and data to match",
                    oip_datatype(element));
    size_t count = 1;
    for (size_t i = 0; i < tensor->rank; i++)
        count = size_mul(count, tensor->shape[i]);
    if (tensor->has_data)
        return count == tensor->values.count ||
               fail(exchange->err, ERROR_INVALID_INPUT, "its shape holds %zu elements, but its data has %zu", count,
                    tensor->values.count);
    if (tensor->binary_size > binary->size)
        return fail(exchange->err, ERROR_BAD_REQUEST,
                    "binary_data_size is %zu, but only %zu bytes are left after Inference-Header-Content-Length",
                    tensor->binary_size, binary->size);
    struct span bytes = span_slice(*binary, 0, tensor->binary_size);
    *binary = span_slice(*binary, bytes.size, binary->size);
    tensor->values.element = element;
    return unpack(exchange, &tensor->values, type, bytes, count);
}

static bool cut_rows(struct exchange *exchange, const struct oip_tensor *tensor, const struct input *lengths,
                     struct input *input) {
    const int64_t *given = lengths ? (const int64_t *)lengths->values.data : NULL;
    size_t rows = lengths ? lengths->count : tensor->shape[0], width = tensor->shape[1], total = 0;
    if (!check_row_limit(rows, exchange->request.limits.rows, exchange->err) ||
        !input_start_rows(input, exchange->arena, exchange->err) ||
        !vector_reserve(exchange->arena, &input->offsets, rows, exchange->err))
        return false;
    bool padded = tensor->rank == 2 && tensor->shape[0] == rows;
    for (size_t row = 0; row < rows; row++) {
        size_t length = given ? (size_t)given[row] : width;
        padded &= length <= width;
        input->offsets.data[input->offsets.count++] = total = size_add(total, length);
    }
    if (total == input->count)
        return true;
    if (!padded)
        return fail(exchange->err, ERROR_INVALID_INPUT, "its lengths do not add up to its %zu elements", input->count);
    size_t size = element_size(input->element);
    for (size_t row = 0, *offsets = input->offsets.data; row < rows; row++)
        memmove(input->values.data + offsets[row] * size, input->values.data + row * width * size,
                (offsets[row + 1] - offsets[row]) * size);
    return true;
}

static const struct input *find_lengths(const struct exchange *exchange, size_t index) {
    const struct oip_tensors *tensors = exchange->state;
    for (size_t i = 0; i < tensors->count; i++)
        if (lengths_owner(exchange->pipeline, tensors->list[i].name) == (int)index)
            return &tensors->list[i].values;
    return NULL;
}

static bool bind(struct exchange *exchange, const struct oip_tensor *tensor) {
    struct input *input = exchange_find_input(exchange, tensor->name);
    size_t index = (size_t)(input - exchange->inputs);
    const struct input *lengths = find_lengths(exchange, index);
    if (input->given)
        return fail(exchange->err, ERROR_INVALID_INPUT, "it is given twice");
    *input = tensor->values;
    input->given = true;
    if (!exchange_input_is_list(exchange, index)) {
        if (lengths || (tensor->rank == 2 && tensor->shape[1] != 1))
            return fail(exchange->err, ERROR_INVALID_INPUT,
                        "it has one value a row: expected the shape [N] or [N, 1], and no lengths");
    } else if (!lengths && tensor->rank != 2) {
        return fail(exchange->err, ERROR_INVALID_INPUT,
                    "its rows are arrays: expected the shape [N, L], or a tensor %.*s_lengths",
                    SPAN_ARGS(tensor->name));
    } else if (!cut_rows(exchange, tensor, lengths, input)) {
        return false;
    }
    input->bare = input_rows(input) == 1;
    return true;
}

static bool check_lengths(struct exchange *exchange, const struct oip_tensor *tensor, size_t owner) {
    if (!exchange->inputs[owner].given)
        return fail(exchange->err, ERROR_INVALID_INPUT, "there is no tensor %s",
                    exchange->pipeline->inputs[owner].name);
    return find_lengths(exchange, owner) == &tensor->values ||
           fail(exchange->err, ERROR_INVALID_INPUT, "it is given twice");
}

bool oip_bind_tensors(struct exchange *exchange, struct span binary) {
    const struct oip_tensors *tensors = exchange->state;
    for (size_t i = 0; i < tensors->count; i++)
        if (!complete(exchange, &tensors->list[i], &binary))
            return fail_in(exchange->err, "inputs: %.*s", SPAN_ARGS(tensors->list[i].name));
    if (binary.size > 0)
        return fail(exchange->err, ERROR_BAD_REQUEST, "%zu bytes of the body belong to no tensor", binary.size);
    for (size_t i = 0; i < tensors->count; i++) {
        const struct oip_tensor *tensor = &tensors->list[i];
        if (lengths_owner(exchange->pipeline, tensor->name) < 0 && !bind(exchange, tensor))
            return fail_in(exchange->err, "inputs: %.*s", SPAN_ARGS(tensor->name));
    }
    for (size_t i = 0; i < tensors->count; i++) {
        int owner = lengths_owner(exchange->pipeline, tensors->list[i].name);
        if (owner >= 0 && !check_lengths(exchange, &tensors->list[i], (size_t)owner))
            return fail_in(exchange->err, "inputs: %.*s", SPAN_ARGS(tensors->list[i].name));
    }
    return true;
}

bool oip_bind_raw(struct exchange *exchange, struct span body) {
    struct input *input = exchange->inputs;
    if (input->element != ELEMENT_STRING)
        return fail(exchange->err, ERROR_INVALID_INPUT,
                    "a body without JSON is one text, and this pipeline takes none");
    struct span *text = input_extend(input, 1, exchange->arena, exchange->err);
    if (!text)
        return false;
    *text = body;
    input->given = input->bare = true;
    return check_text(exchange, body, 0);
}
