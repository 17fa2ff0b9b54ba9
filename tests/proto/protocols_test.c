/* Decoding, explaining, lines, predictors' bodies and the Open Inference Protocol. */
#include "proto/documents.h"
#include "tests/support/exchange.h"

TestSuite(protocols, .init = rig_open, .fini = rig_close);

#define ECHO_INTEGERS "{'inputs': {'y': 'int64[]'}, 'steps': 'copy(inkey=`y`, outkey=`x`)', 'outputs': ['x']}"

static void expect_field(struct answer answer, const char *field, const char *expected) {
    json_t *document = wire_json(answer);
    expect_same_json(field ? json_object_get(document, field) : document, rig_json(expected));
}

Test(protocols, decodes) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    expect_field(wire_post(bert, PROTOCOL_DECODE, "{'ids': [[2, 108, 189, 3], []]}"), "outputs",
                 "{'text': ['[CLS] the cat [SEP]', '']}");
    expect_field(wire_post(bert, PROTOCOL_DECODE, "{'ids': [2, 108, 3], 'parameters': {'skip_special_tokens': true}}"),
                 "outputs", "{'text': ['the']}");
    expect_answer_error(wire_post(bert, PROTOCOL_DECODE, "{'ids': [[2], [9999999]]}"), ERROR_INVALID_INPUT, "row 1");
    expect_answer_error(wire_post(wire_pipeline(NULL, ECHO_INTEGERS), PROTOCOL_DECODE, "{'ids': []}"),
                        ERROR_UNSUPPORTED, "model");
}

Test(protocols, explains_each_step) {
    const struct pipeline *query = wire_pipeline("bert", "{'steps': 'strfmt(`the {text}`)'}");
    json_t *document =
        wire_json(wire_post(query, PROTOCOL_EXPLAIN, "{'inputs': 'cat', 'parameters': {'max_length': 9}}"));
    json_t *steps = json_object_get(document, "steps");
    cr_expect_eq(json_integer_value(json_object_get(json_object_get(document, "parameters"), "max_length")), 9);
    cr_assert_eq(json_array_size(steps), 3);
    expect_same_json(json_object_get(json_array_get(steps, 0), "columns"), rig_json("{'text': ['the cat']}"));
    const char *text = wire_post(query, PROTOCOL_EXPLAIN_TEXT, "{'inputs': 'cat'}").body.data;
    cr_expect(strstr(text, "  input_ids       [2,108,189,3]\n"), "%s", text);
}

static struct answer send_lines(enum protocol protocol, const char *parameters, const char *body) {
    const char *options =
        arena_printf(&rig.arena, &rig.err, "{'outputs': ['input_ids'], 'parameters': {%s}}", parameters);
    struct request request = {wire_pipeline("bert", NULL), .protocol = protocol, .options = wire_text(options),
                              .lines_before = 10};
    return wire_send(request, wire_text(body));
}

Test(protocols, lines_are_rows_of_their_own) {
    cr_expect_str_eq(send_lines(PROTOCOL_LINES, "", "a b\r\n\na").body.data,
                     wire_text("{'input_ids':[2,35,36,3]}\n{'input_ids':[2,3]}\n{'input_ids':[2,35,3]}\n").data);
    cr_expect_str_eq(
        send_lines(PROTOCOL_JSON_LINES, "'pad_to_multiple_of': 4", "'a'\n{'text': 'a', 'text_pair': 'b'}\n").body.data,
        wire_text("{'input_ids':[2,35,3,0]}\n{'input_ids':[2,35,3,36,3,0,0,0]}\n").data);
    cr_expect_str_eq(send_lines(PROTOCOL_LINES, "", "").body.data, "");
    expect_answer_error(send_lines(PROTOCOL_LINES, "", "a\n\xFF\n"), ERROR_BAD_REQUEST, "line 12: invalid UTF-8");
    expect_answer_error(send_lines(PROTOCOL_LINES, "'max_length': 3", "a\na b\n"), ERROR_ROW_TOO_LONG,
                        "line 12: has 4");
    expect_answer_error(send_lines(PROTOCOL_JSON_LINES, "", "'a'\n{'text_pair': 'b'}"), ERROR_INVALID_INPUT,
                        "line 12: 'text' is missing");
}

Test(protocols, replies_as_a_predictor_s_request) {
    const struct pipeline *ner =
        wire_pipeline("bert", "{'predictor': {'ids': {'from': 'input_ids', 'dtype': 'int32'}}}");
    struct answer answer =
        wire_post(ner, PROTOCOL_JSON,
                  "{'inputs': ['a b c', ''], 'parameters': {'reply_as': 'oip', 'truncation': true, 'max_length': 3}}");
    expect_field(answer, NULL,
                 "{'inputs': [{'name': 'ids', 'datatype': 'INT32', 'shape': [2, 3], 'data': [2, 35, 3, 2, 3, 0]}]}");
    cr_expect_str_eq(wire_header(answer, "Tokserve-Truncated-Rows"), "1");
    answer = wire_post(wire_pipeline("roberta", "{'outputs': ['input_ids', 'tokens']}"), PROTOCOL_JSON,
                       "{'inputs': 'a', 'parameters': {'reply_as': 'tfserving'}, 'outputs': ['word_ids']}");
    expect_field(answer, "request", "{'inputs': {'input_ids': [[0, 69, 2]], 'attention_mask': [[1, 1, 1]]}}");
    expect_field(answer, "outputs", "{'word_ids': [[-1, 0, -1]]}");
    expect_request_error(ner, "{'inputs': ['a', ''], 'parameters': {'reply_as': 'oip', 'padding': false}}",
                         ERROR_INVALID_PARAMETER, "ragged");
}

Test(protocols, paddle_gets_a_lod_that_it_cannot_misread) {
    const struct pipeline *echo = wire_pipeline(NULL, ECHO_INTEGERS);
    expect_field(
        wire_post(echo, PROTOCOL_JSON,
                  "{'inputs': [[5, 6, 7], [], [8, 9]], 'parameters': {'reply_as': 'paddle', 'layout': 'lod'}}"),
        "tensor",
        "[{'name': 'x', 'alias_name': 'x', 'elem_type': 0, 'int64_data': [5, 6, 7, 8, 9], 'shape': [5, 1], 'lod': [0, "
        "3, 3, 5]}]");
    expect_request_error(echo, "{'inputs': [[], [8]], 'parameters': {'reply_as': 'paddle', 'layout': 'lod'}}",
                         ERROR_INVALID_INPUT, "row 0");
}

Test(protocols, oip_takes_json_tensors_with_keys_in_any_order) {
    struct answer answer =
        wire_post(wire_pipeline("bert", NULL), PROTOCOL_OIP,
                  "{'inputs': [{'data': [['\\u0061 b'], ['a']], 'datatype': 'BYTES', 'name': 'text', 'shape': [2, "
                  "1]}], 'id': '7',"
                  " 'outputs': [{'name': 'input_ids'}], 'parameters': {'pad_to_lengths': '2, 5', 'timeout': 10}}");
    expect_field(answer, "id", "'7'");
    expect_field(
        answer, "outputs",
        "[{'name': 'input_ids', 'datatype': 'INT64', 'shape': [2, 5], 'data': [2, 35, 36, 3, 0, 2, 35, 3, 0, 0]}]");
}

Test(protocols, oip_refuses_what_it_would_have_to_guess) {
#define TEXT "{'name': 'text', 'datatype': 'BYTES', 'shape': [1], 'data': ['a']}"
#define LENGTHS(of) "{'name': '" of "_lengths', 'datatype': 'INT64', 'shape': [1], 'data': [1]}"
    static const char *const CASES[][2] = {
        {"{'inputs': [" TEXT "], 'parameters': {'pad_to_lengths': '16 32'}}", "pad_to_lengths: expected"},
        {"{'inputs': [" TEXT ", " LENGTHS("text_pair") "]}", "text_pair_lengths: there is no tensor text_pair"},
        {"{'inputs': [" TEXT
         ", " LENGTHS("text") ", " LENGTHS("text") "], 'parameters': {'is_split_into_words': true}}",
         "text_lengths: it is given twice"},
    };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct answer answer = wire_post(bert, PROTOCOL_OIP, CASES[i][0]);
        cr_expect(answer.code != ERROR_NONE && strstr(answer.message, CASES[i][1]), "%s", CASES[i][0]);
    }
}

Test(protocols, oip_ragged_rows_lie_end_to_end_or_padded) {
    static const char *const FORMS[] = {"'data': [1, 2, 3], 'shape': [3]", "'data': [[1, 9], [2, 3]], 'shape': [2, 2]"};
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        const char *body =
            arena_printf(&rig.arena, &rig.err,
                         "{'outputs': [{'name': 'x'}], 'inputs': [{%s, 'name': 'y', 'datatype': 'INT32'},"
                         " {'name': 'y_lengths', 'datatype': 'INT64', 'shape': [2], 'data': [1, 2]}]}",
                         FORMS[i]);
        expect_field(wire_post(wire_pipeline(NULL, ECHO_INTEGERS), PROTOCOL_OIP, body), "outputs",
                     "[{'name': 'x', 'datatype': 'INT64', 'shape': [2, 2], 'data': [1, 0, 2, 3]}]");
    }
}

static struct answer send_binary(const char *shape, struct span tensor) {
    struct span json = wire_text(arena_printf(
        &rig.arena, &rig.err,
        "{'inputs': [{'name': 'text', 'datatype': 'BYTES', 'shape': %s, 'parameters': {'binary_data_size': %zu}}],"
        " 'parameters': {'binary_data_output': true, 'dtype': 'int32'},"
        " 'outputs': [{'name': 'input_ids'}, {'name': 'lengths', 'parameters': {'binary_data': false}}]}",
        shape, tensor.size));
    byte_vector body = {0};
    cr_assert(bytes_append(&rig.arena, &body, json, &rig.err) && bytes_append(&rig.arena, &body, tensor, &rig.err));
    struct request request = {wire_pipeline("bert", NULL), .protocol = PROTOCOL_OIP,
                              .json_size = arena_printf(&rig.arena, &rig.err, "%zu", json.size)};
    return wire_send(request, bytes_span(&body));
}

Test(protocols, oip_speaks_binary_tensors) {
    static const int32_t IDS[] = {2, 35, 3, 2, 3, 0};
    struct answer answer = send_binary("[2]", SPAN("\1\0\0\0a\0\0\0\0"));
    cr_assert_eq(answer.code, ERROR_NONE, "%s", answer.message);
    size_t json_size = strtoul(wire_header(answer, "Inference-Header-Content-Length"), NULL, 10);
    cr_expect(
        span_equal(span_slice(answer.body, json_size, answer.body.size), (struct span){(const char *)IDS, sizeof IDS}));
    answer.body.size = json_size;
    expect_field(answer, "outputs",
                 "[{'name': 'input_ids', 'datatype': 'INT32', 'shape': [2, 3], 'parameters': {'binary_data_size': 24}},"
                 " {'name': 'lengths', 'datatype': 'INT32', 'shape': [2], 'data': [3, 2]}]");
}

Test(protocols, oip_trusts_no_size) {
    expect_answer_error(send_binary("[1]", SPAN("\xFF\xFF\xFF\xFFz")), ERROR_BAD_REQUEST, "element 0 runs past");
    expect_answer_error(send_binary("[1]", SPAN("\1\0\0\0ab")), ERROR_BAD_REQUEST, "1 bytes follow");
    expect_answer_error(send_binary("[1]", SPAN("\1\0\0\0\xFF")), ERROR_BAD_REQUEST, "invalid UTF-8");
    expect_answer_error(send_binary("[4611686018427387904, 4]", SPAN("")), ERROR_BAD_REQUEST,
                        "does not suit its shape");
    expect_answer_error(send_binary("[-1]", SPAN("")), ERROR_INVALID_INPUT, "expected a size");
    struct request request = {wire_pipeline("bert", NULL), .protocol = PROTOCOL_OIP, .json_size = "3"};
    expect_answer_error(wire_send(request, SPAN("{}")), ERROR_BAD_REQUEST, "Inference-Header-Content-Length");
}

Test(protocols, the_api_description_lists_every_error_code) {
    json_t *document = json_parse(&rig.arena, openapi_document(), JSON_REJECT_DUPLICATES, &rig.err), *codes = NULL;
    cr_assert(document, "%s", rig.err.message);
    cr_assert_eq(json_unpack(document, "{s{s{s{s{s{so}}}}}}", "components", "schemas", "Error", "properties", "code",
                             "enum", &codes),
                 0);
#define ERROR_NAME(code, name, status) name,
    static const char *const NAMES[] = {ERROR_CODES(ERROR_NAME)};
    cr_assert_eq(json_array_size(codes), COUNT_OF(NAMES) - 1);
    for (size_t i = 1; i < COUNT_OF(NAMES); i++)
        cr_expect_str_eq(json_string_value(json_array_get(codes, i - 1)), NAMES[i]);
}
