#include "tests/support/exchange.h"

#include <zlib.h>

TestSuite(exchange, .init = rig_open, .fini = rig_close);

Test(exchange, takes_every_form_of_a_request) {
    static const char *const BODIES[] = {
        "{'inputs': 'a', 'outputs': ['input_ids']}",
        "\xEF\xBB\xBF {\r\n'outputs': ['input_ids', 'input_ids'],\t'inputs': ['\\u0061'], 'parameters': null}\n",
        "{'inputs': {'text_pair': null, 'text': ['a']}, 'outputs': ['input_ids']}",
        "{'inputs': {'text_pair': [null], 'text': ['a']}, 'outputs': ['input_ids']}",
        "{'inputs': ['a'], 'outputs': ['input_ids'], 'parameters': {'is_split_into_words': true}}",
        ("{'inputs': {'text': [['a']], 'text_pair': [null]}, 'outputs': ['input_ids'],"
         " 'parameters': {'is_split_into_words': true}}"),
    };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    for (size_t i = 0; i < COUNT_OF(BODIES); i++)
        expect_outputs(bert, BODIES[i], "{'input_ids': [[2, 35, 3]]}");
}

Test(exchange, rows_of_words_may_start_with_nulls) {
    expect_outputs(wire_pipeline("bert", NULL),
                   "{'inputs': {'text': [['a'], ['a'], ['a']], 'text_pair': [null, null, ['a']]}, 'outputs': "
                   "['input_ids'], 'parameters': {'is_split_into_words': true, 'padding': false}}",
                   "{'input_ids': [[2, 35, 3], [2, 35, 3], [2, 35, 3, 35, 3]]}");
}

Test(exchange, a_fresh_row_may_follow_many_repeated_ones_whatever_the_outputs) {
    const struct pipeline *bert = wire_pipeline("bert", "{'steps': 'setdefault(`text_pair`, `a a a a a a a a`)'}");
    static const char *const ENDS[] = {"'a']}, 'outputs': ['offset_mapping']}", "'a']}, 'outputs': ['word_ids']}"};
    static const char *const LAST_ROWS[] = {"[[0,0],[0,1],[0,0],[0,1],[0,0],", "[-1,0,-1,0,-1,-1,"};
    for (size_t i = 0; i < COUNT_OF(ENDS); i++) {
        struct span body = wire_repeat("{'inputs': {'text': 'a', 'text_pair': [", "null,", 1000, ENDS[i]);
        struct answer answer = wire_send((struct request){bert}, body);
        cr_assert_eq(answer.code, ERROR_NONE, "%s", answer.message);
        cr_expect(memmem(answer.body.data, answer.body.size, LAST_ROWS[i], strlen(LAST_ROWS[i])));
    }
}

Test(exchange, a_repeated_row_is_cut_before_it_is_copied) {
    const char *word = arena_copy(&rig.arena, wire_repeat("", "%", 5000, ""), &rig.err);
    const char *settings =
        arena_printf(&rig.arena, &rig.err,
                     "{'inputs': {'n': 'int64', 'text': 'string?'}, 'steps': 'setdefault(`text`, `%s`)'}", word);
    struct request request = {wire_pipeline("roberta", settings), .limits.output = 1 << 20};
    struct span rows =
        wire_repeat("{'parameters': {'truncation': true, 'max_length': 4}, 'inputs': {'n': [", "1,", 999, "1]}}");
    struct answer answer = wire_send(request, rows);
    cr_assert_eq(answer.code, ERROR_NONE, "%s", answer.message);
    cr_expect_eq(answer.reply.counts.tokens, 4000);
}

static struct exchange *open_exchange(const struct pipeline *pipeline, struct span body) {
    struct request request = {pipeline, rig.cpu, .body = arena_copy(&rig.arena, body, &rig.err),
                              .body_size = body.size};
    return exchange_open(&request, &rig.arena, &rig.err);
}

Test(exchange, a_long_shared_text_is_not_read_again_for_every_few_rows) {
    struct span rows = wire_repeat("', 'text_pair': [", "'a',", 20000, "'a']}}");
    struct span body = wire_repeat("{'inputs': {'text': '", "a ", 1 << 20, arena_copy(&rig.arena, rows, &rig.err));
    struct exchange *exchange = open_exchange(wire_pipeline("bert", NULL), body);
    cr_assert_eq(exchange_advance(exchange), 1);
    exchange_work(exchange, 0, NULL);
    size_t ranges = exchange_advance(exchange);
    cr_expect(ranges > 1 && ranges < 20, "%zu ranges", ranges);
}

Test(exchange, errors_name_the_place_and_the_cause) {
    static const struct {
        const char *body, *words;
        enum error_code code;
    } CASES[] = {
        {"", "the text is empty", ERROR_MALFORMED_JSON},
        {"{'inputs': [1, ", "ends too early", ERROR_MALFORMED_JSON},
        {"['a']", "expected an object", ERROR_INVALID_INPUT},
        {"{}", "'text' is missing", ERROR_INVALID_INPUT},
        {"{'inputs': ['a', 'b', 7]}", "inputs: text: row 2: expected a string, got the number 7", ERROR_INVALID_INPUT},
        {"{'inputs': [['a', 'b']]}", "is_split_into_words", ERROR_INVALID_INPUT},
        {"{'inputs': {'text': ['a'], 'text_pair': ['a', 'b']}}", "has 2 rows, but 'text' has 1", ERROR_INVALID_INPUT},
        {"{'inputs': 'a', 'inputs': 'b'}", "given twice", ERROR_INVALID_INPUT},
        {"{'inputs': 'a', 'parameters': {'truncation': false, 'dtype': 'int32', 'truncation': true}}",
         "'truncation' is given twice", ERROR_INVALID_INPUT},
        {"{'input': 'a'}", "inputs", ERROR_UNKNOWN_FIELD},
        {"{'inputs': {'txt': 'a'}}", "text", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'outputs': ['word_id']}", "word_ids", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'outputs': ['offsets']}", "did you mean \"offset_mapping\"", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'truncation': true}", "expected \"inputs\", \"parameters\",", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'parameters': {'return_offsets_mapping': true}}", "\"outputs\"", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'parameters': {'max_len': 3}}", "max_length", ERROR_UNKNOWN_FIELD},
        {"{'inputs': 'a', 'parameters': {'max_length': -1}}", "max_length: expected an integer",
         ERROR_INVALID_PARAMETER},
        {"{'inputs': 'a', 'parameters': {'dtype': 1}}", "expected \"int64\" or \"int32\"", ERROR_INVALID_PARAMETER},
        {"{'inputs': 'a', 'fingerprint': 'old'}", "pins 'old'", ERROR_FINGERPRINT_MISMATCH},
    };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        expect_request_error(bert, CASES[i].body, CASES[i].code, CASES[i].words);
}

Test(exchange, limits_refuse_by_name) {
    struct request request = {wire_pipeline("bert", NULL), .limits = {.rows = 3, .depth = 4, .output = 4000}};
    cr_expect_eq(wire_send(request, wire_text("{'inputs': ['a', 'b', 'c']}")).code, ERROR_NONE);
    expect_answer_error(wire_send(request, wire_text("{'inputs': ['a', 'b', 'c', 'd']}")), ERROR_TOO_LARGE,
                        "--max-rows");
    expect_answer_error(wire_send(request, wire_repeat("{'inputs': ", "[", 100000, "")), ERROR_TOO_LARGE,
                        "--max-depth");
    expect_answer_error(
        wire_send(request,
                  wire_text("{'inputs': 'a', 'parameters': {'padding': 'max_length', 'max_length': 2000000000}}")),
        ERROR_TOO_LARGE, "--max-output");
}

Test(exchange, ranges_in_any_order_make_one_reply) {
    struct request request = {wire_pipeline("bert", NULL)};
    struct answer answer =
        wire_send(request, wire_repeat("{'outputs': ['input_ids'], 'inputs': [", "'a',", 300000, "'a b']}"));
    struct span outputs = wire_repeat("'outputs':{'input_ids':[", "[2,35,3,0],", 300000, "[2,35,36,3]]}}");
    cr_expect(span_ends_with(answer.body, outputs));
    cr_expect_gt(answer.reply.piece_count, 1);
    struct reply_counts counts = answer.reply.counts;
    cr_expect(counts.rows == 300001 && counts.tokens == 900004 && counts.padding == 300000);
}

Test(exchange, an_error_names_the_lowest_row) {
    struct span rows = wire_repeat("", "'a',", 20000, "'a b c',");
    const char *unit = arena_copy(&rig.arena, rows, &rig.err);
    expect_answer_error(wire_send((struct request){wire_pipeline("bert", NULL)},
                                  wire_repeat("{'parameters': {'max_length': 4}, 'inputs': [", unit, 4, "'a']}")),
                        ERROR_ROW_TOO_LONG, "row 20000:");
}

static bool stays_light(const struct pipeline *pipeline, struct span body) {
    struct exchange *exchange = open_exchange(pipeline, body);
    for (size_t tasks; (tasks = exchange_advance(exchange)) > 0;) {
        if (!exchange_is_light(exchange))
            return false;
        for (size_t i = 0; i < tasks; i++)
            exchange_work(exchange, i, NULL);
    }
    return true;
}

Test(exchange, is_light_only_if_small_in_input_and_output) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    cr_expect(stays_light(bert, wire_repeat("{'inputs': [", "'the cat sat on the mat',", 31, "'a']}")));
    cr_expect_not(stays_light(bert, wire_repeat("{'inputs': [", "'the cat sat on the mat',", 9000, "'a']}")));
    cr_expect_not(stays_light(
        bert, wire_text("{'inputs': 'a', 'parameters': {'padding': 'max_length', 'max_length': 1000000}}")));
}

Test(exchange, inflates_within_the_body_limit) {
    struct span body = wire_repeat("{'inputs': 'a', 'outputs': ['lengths']", " ", 200000, "}");
    Bytef packed[1000];
    uLongf size = sizeof packed;
    cr_assert_eq(compress(packed, &size, (const Bytef *)body.data, body.size), Z_OK);
    struct request request = {wire_pipeline("bert", NULL), .content_encoding = "deflate", .limits.body = body.size};
    expect_same_json(json_object_get(wire_json(wire_send(request, (struct span){(char *)packed, size})), "outputs"),
                     rig_json("{'lengths': [3]}"));
    expect_answer_error(wire_send(request, (struct span){(char *)packed, size - 1}), ERROR_BAD_REQUEST,
                        "ends too early");
    request.limits.body--;
    expect_answer_error(wire_send(request, (struct span){(char *)packed, size}), ERROR_TOO_LARGE, "--max-body");
    request.content_encoding = "br";
    expect_answer_error(wire_send(request, body), ERROR_BAD_REQUEST, "'br' is not supported");
}
