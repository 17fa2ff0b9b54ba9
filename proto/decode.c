/* {"ids": [[...]]} to {"outputs": {"text": [...]}}. To the rest of the exchange it looks like a pipeline. */
#include "proto/codec.h"

#include "lib/base/nearest.h"
#include "lib/tokenizer/load.h"

static const struct pipeline DECODER = {
    .inputs = &(const struct pipeline_port){"ids", {ELEMENT_INT32, .sequence = true, .width = 1}},
    .input_count = 1,
    .outputs = &(const struct pipeline_port){"text", {ELEMENT_STRING, .width = 1}},
    .output_count = 1,
    .default_outputs = (const char *const[]){"text"},
    .default_output_count = 1,
    .parameters = &PARAMETER_DEFAULTS,
};

struct decoding {
    bool skip_special_tokens;
};

static bool read_ids(struct exchange *exchange, struct reader *reader, enum token token) {
    return input_read(exchange->inputs, reader, token, exchange->request.limits.rows, true, exchange->arena);
}

static bool read_skip(struct exchange *exchange, struct reader *reader, enum token token) {
    ((struct decoding *)exchange->state)->skip_special_tokens = token == TOKEN_TRUE;
    return token == TOKEN_TRUE || token == TOKEN_FALSE || fail_token(reader, token, "true or false");
}

static bool read_parameters(struct exchange *exchange, struct reader *reader, enum token token) {
    return read_fields(exchange, reader, token, &(const struct field){"skip_special_tokens", read_skip}, 1);
}

static bool read_request(struct exchange *exchange, struct reader *reader, enum token token) {
    static const struct field FIELDS[] = {
        {"ids", read_ids}, {"parameters", read_parameters}, {"fingerprint", read_fingerprint}};
    return read_fields(exchange, reader, token, FIELDS, COUNT_OF(FIELDS));
}

static bool read_decode(struct exchange *exchange) {
    const struct request *request = &exchange->request;
    if (!request->pipeline->model)
        return fail(exchange->err, ERROR_UNSUPPORTED, "only a pipeline with a model can decode");
    exchange->state = arena_zalloc(exchange->arena, 1, sizeof(struct decoding), exchange->err);
    if (!exchange->state || !exchange_start_inputs(exchange, &DECODER) ||
        !read_document(exchange, request->body, request->body_size, read_request))
        return false;
    if (!exchange->inputs->given || exchange->inputs->bare)
        return fail(exchange->err, ERROR_INVALID_INPUT, "ids: expected an array of ids for each row");
    return exchange_bind(exchange);
}

static bool run_decode(const struct exchange *exchange, struct run *run, struct column *outputs, struct error *err) {
    const struct decoding *decoding = exchange->state;
    const struct column *ids = exchange->columns;
    *outputs = (struct column){ELEMENT_STRING, .rows = run->rows, .width = 1};
    outputs->strings = arena_alloc(run->arena, run->rows, sizeof(struct span), err);
    if (!outputs->strings)
        return false;
    for (size_t i = 0, row = run->first_row; i < run->rows; i++, row++) {
        if (!tokenizer_decode(exchange->request.pipeline->model, ids->int32s + ids->offsets[row],
                              column_row_size(ids, row), decoding->skip_special_tokens, run->arena,
                              &outputs->strings[i], err))
            return fail_in(err, "row %zu", row);
        run->counts.tokens += column_row_size(ids, row);
    }
    return true;
}

const struct codec DECODE_CODEC = {read_decode, run_decode, draft_json_reply};
