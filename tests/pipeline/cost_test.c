/* What a small request may cost. */
#include "tests/support/exchange.h"

TestSuite(cost, .init = rig_open, .fini = rig_close);

static struct answer send_within(size_t output, const struct pipeline *pipeline, struct span body) {
    return wire_send((struct request){pipeline, .limits.output = output}, body);
}

Test(cost, a_model_reads_a_shared_list_of_words_without_copying_it) {
    enum { COUNT = 2000 };
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    const char *end = "['b']]}, 'parameters': {'is_split_into_words': true, 'truncation': true, 'max_length': 8}}";
    struct span pairs = wire_repeat("'a'], 'text_pair': [", "['b'],", COUNT - 1, end);
    struct answer shared = send_within(1 << 20, bert, wire_repeat("{'inputs': {'text': [", "'a',", COUNT, pairs.data));
    pairs = wire_repeat("['a', 'a', 'a', 'a', 'a']], 'text_pair': [", "['b'],", COUNT - 1, end);
    struct span each = wire_repeat("{'inputs': {'text': [", "['a', 'a', 'a', 'a', 'a'],", COUNT - 1, pairs.data);
    expect_same_json(wire_json(shared), wire_json(send_within(1 << 20, bert, each)));
}

Test(cost, strfmt_counts_the_fields_that_a_list_repeats) {
    const struct pipeline *pipeline =
        wire_pipeline(NULL, "{'inputs': {'q': 'string', 'n': 'int32[]', 'c': 'string[]'}, 'outputs': ['text'],"
                            " 'steps': 'strfmt(`{q}{n}{c}`)|longer_than(1, key=`text`)'}");
    const char *text = wire_repeat("', 'n': [[]], 'c': [[", "'',", 2000, "'']]}}").data;
    const char *numbers = wire_repeat("1]], 'c': [[", "'',", 2000, "'']]}}").data;
    wire_json(send_within(1 << 20, pipeline, wire_repeat("{'inputs': {'q': '", "x", 100, text)));
    expect_answer_error(send_within(1 << 20, pipeline, wire_repeat("{'inputs': {'q': '", "x", 2000, text)),
                        ERROR_TOO_LARGE, "output limit");
    expect_answer_error(
        send_within(1 << 20, pipeline, wire_repeat("{'inputs': {'q': '', 'n': [[", "1,", 1000, numbers)),
        ERROR_TOO_LARGE, "output limit");
}

/* The rows are enough for several ranges, each of which is within the limit. */
Test(cost, padding_counts_alike_with_and_without_the_planner) {
    static const char *const SOURCES[] = {"copy(`ids`, `list`)", "setdefault(`list`, [1])"};
    for (size_t i = 0; i < 2 * COUNT_OF(SOURCES); i++) {
        const struct pipeline *pipeline =
            wire_pipeline(NULL, arena_printf(&rig.arena, &rig.err,
                                             "{'inputs': {'ids': 'int32[]'}, 'outputs': ['list'], 'planner': %s,"
                                             " 'steps': '%s|tolen(100, key=`list`)|getidx(`list`, index=0)'}",
                                             i % 2 ? "true" : "false", SOURCES[i / 2]));
        struct span body = wire_repeat("{'inputs': {'ids': [", "[1],", 30000, "[1]]}}");
        expect_answer_error(send_within(5 << 20, pipeline, body), ERROR_TOO_LARGE, "output limit");
        cr_expect_eq(send_within(6 << 20, pipeline, body).code, ERROR_NONE);
    }
}

Test(cost, a_shared_text_that_is_too_long_is_refused_without_being_copied) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    const char *pairs = wire_repeat("', 'text_pair': [", "'a',", 2000, "'a']}, 'parameters': {'max_length': 8}}").data;
    expect_answer_error(
        wire_send_in(16 << 20, (struct request){bert}, wire_repeat("{'inputs': {'text': '", "a ", 100000, pairs)),
        ERROR_ROW_TOO_LONG, "row 0: has 100004 tokens");
}

Test(cost, the_buffers_of_one_range_do_not_outlast_it) {
    const struct pipeline *bert = wire_pipeline("bert", NULL);
    const char *end = "'a']}, 'parameters': {'truncation': true, 'max_length': 8}, 'outputs': ['lengths']}";
    const char *pairs = wire_repeat("', 'text_pair': [", "'a',", 30000, end).data;
    struct answer answer =
        wire_send_in(16 << 20, (struct request){bert}, wire_repeat("{'inputs': {'text': '", "a,", 50000, pairs));
    cr_expect_eq(answer.code, ERROR_NONE, "%s", answer.message);
}

Test(cost, tok_encodes_a_shared_text_once_to_the_same_effect) {
    const struct named_tokenizer bytes = {"bytes", rig_load("byt5", NULL)};
    const char *settings = "{'inputs': {'text': 'string', 'n': 'int32'}, 'steps': 'tok(`bytes`, 4, eos=`sticky`)'}";
    struct pipeline_description description = {"p", rig_json(settings), .tokenizers = &bytes, .tokenizer_count = 1};
    const struct pipeline *pipeline = pipeline_build(&description, &rig.arena, &rig.err);
    cr_assert(pipeline, "%s", rig.err.message);
    static const char *const BODIES[][2] = {
        {"{'inputs': {'text': 'abcdef', 'n': [1, 2]}}", "{'inputs': {'text': ['abcdef', 'abcdef'], 'n': [1, 2]}}"},
        {"{'inputs': {'text': 'a', 'n': [1, 2]}}", "{'inputs': {'text': ['a', 'a'], 'n': [1, 2]}}"},
    };
    for (size_t i = 0; i < COUNT_OF(BODIES); i++) {
        struct answer shared = wire_post(pipeline, PROTOCOL_JSON, BODIES[i][0]),
                      each = wire_post(pipeline, PROTOCOL_JSON, BODIES[i][1]);
        expect_same_json(wire_json(shared), wire_json(each));
        cr_expect_arr_eq(&shared.reply.counts, &each.reply.counts, sizeof each.reply.counts);
    }
    const char *rows = wire_repeat("', 'n': [", "1,", 5000, "1]}}").data;
    wire_json(wire_send_in(4 << 20, (struct request){pipeline}, wire_repeat("{'inputs': {'text': '", "1", 5000, rows)));
}
