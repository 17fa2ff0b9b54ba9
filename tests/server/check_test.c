#include "tests/support/command.h"

static const char *bert;

static void make_model(void) {
    bert = scratch_bert("bert", "hello\nworld\n");
}

TestSuite(check, .init = make_model, .fini = scratch_remove, .timeout = 60);

static struct outcome expect(const char *lines) {
    return TOKSERVE(lines, "check", bert, "--expect", "-");
}

Test(check, reports_the_model_and_its_files) {
    struct outcome outcome = TOKSERVE("", "check", bert, "bytes=byt5");
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    const char *const parts[] = {"bert\n  fingerprint", "at most 8 a row", "cls_token [CLS] = 2", "bert/vocab.txt",
                                 "\nbytes\n"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_contains(outcome.out, parts[i]);
}

Test(check, shows_what_the_planner_fused) {
    scratch_write("ids.txt", "6\n5\n");
    const char *config = scratch_write(
        "config.json",
        "{\"tokenizers\": {\"t\": {\"source\": \"bert\"}}, \"vocabularies\": {\"v\": {\"file\": \"ids.txt\"}},"
        " \"pipelines\": {\"p\": {\"inputs\": {\"text\": \"string\"}, \"outputs\": [\"ids\"],"
        " \"steps\": \"tok('t', inkey='text', outkey='ids')|lookup('v', key='ids')\"}}}");
    struct outcome planned = TOKSERVE("", "check", "--config", config);
    assert_contains(planned.out, "fused    lookup('v', key='ids')");
    assert_contains(planned.out, "ids.txt");
    assert_contains(TOKSERVE("", "check", "--config", config, "--no-planner").out, "runs     lookup(");
}

Test(check, passes_when_outputs_are_as_expected) {
    struct outcome outcome =
        expect("\xEF\xBB\xBF{\"inputs\": [\"hello\", \"\"], \"expected\": {\"input_ids\": [[2,5,3],[2,3,0]]}}\r\n\r\n"
               "{\"pipeline\": \"bert\", \"inputs\": \"world\", \"parameters\": {\"add_special_tokens\": false},"
               " \"expected\": {\"offset_mapping\": [[[0,5]]], \"lengths\": [1]}}");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
    assert_contains(outcome.out, "2 of 2 requests gave");
}

Test(check, any_output_may_be_expected_whatever_the_defaults) {
    const char *config =
        scratch_write("config.json", "{\"pipelines\": {\"p\": {\"model\": \"bert\", \"outputs\": [\"input_ids\"]}}}");
    const char *line = "{\"inputs\": [\"hello\"], \"expected\": {\"attention_mask\": [[1,1,1]], \"lengths\": [3],"
                       " \"input_ids_attention_mask\": [[1,1,1]]}}";
    struct outcome outcome = TOKSERVE(line, "check", "--config", config, "--expect", "-");
    cr_assert_eq(outcome.status, 0, "%s%s", outcome.out, outcome.err);
}

Test(check, shows_the_first_row_and_token_that_differ) {
    const char *const cases[][2] = {
        {"\"input_ids\": [[2,5,3],[2,5,4]]", "input_ids: row 1: token 1: expected 5 (hello), got 6 (world)"},
        {"\"input_ids\": [[2,5]]", "input_ids: row 0: token 2: expected nothing more, got 3 ([SEP])"},
        {"\"input_ids\": []", "input_ids: row 0: expected nothing more, got [2,5,3]"},
        {"\"lengths\": [3,3,1]", "lengths: row 2: expected 1, got nothing more"},
        {"\"offset_mapping\": [[[0,0],[0,4]]]", "offset_mapping: row 0: token 1: expected [0,4], got [0,5]"},
        {"\"ids\": []", "unknown output"},
        {"", "needs \"expected\""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct outcome outcome =
            expect(formatted("\n{\"inputs\": [\"hello\", \"world\"], \"expected\": {%s}}", cases[i][0]));
        assert_fails(outcome, 1, "1 of 1 requests did not");
        assert_contains(outcome.out, formatted("line 2: %s", cases[i][1]));
    }
    assert_fails(expect("\n\n"), 1, "holds no requests");
}
