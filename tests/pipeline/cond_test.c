#include "tests/support/steps.h"

TestSuite(cond, .fini = steps_release);

#define FLAGGED "{'text': 'string', 'flag': 'bool'}"
#define MIXED "{'text': ['A b', 'C', 'D e F'], 'flag': [true, false, true]}"

Test(cond, each_row_takes_its_own_branch) {
    EXPECT_EXAMPLES(
        {FLAGGED, "cond('flag', then='lower')", MIXED, "{'text': ['a b', 'C', 'd e f']}"},
        {FLAGGED, "cond('flag', otherwise='lower')", MIXED, "{'text': ['A b', 'c', 'D e F']}"},
        {FLAGGED, "cond('flag', then='lower')", "{'text': ['A', 'B'], 'flag': false}", "{'text': ['A', 'B']}"},
        {FLAGGED, "cond('flag', then='lower')", "{'text': ['A', 'B'], 'flag': true}", "{'text': ['a', 'b']}"},
        {FLAGGED, "cond('flag', then='split')|copy('text', 'x')", NULL,
         "\"text\" is string[] after then and string after otherwise"},
        {FLAGGED, "cond('flag', then=['split', 'tolen(2)'], otherwise=\"split('character')\")", MIXED,
         "{'text': [['A', 'b'], ['C'], ['D', 'e']]}"},
        {FLAGGED, "cond('flag', then='split', otherwise='split')", "{'text': [], 'flag': []}", "{'text': []}"},
        {FLAGGED, "strfmt('x', 'b')|cond('flag', then=\"copy('b', 'text')\")", MIXED, "{'text': ['x', 'C', 'x']}"},
        {FLAGGED, "cond('flag', then=\"setdefault('n', 1)\", otherwise=\"setdefault('n', 5000000000)\")", MIXED,
         "{'n': [1, 5000000000, 1]}"});
}

Test(cond, a_branch_runs_only_on_its_own_rows) {
    EXPECT_EXAMPLES({FLAGGED, "cond('flag', then=\"split|getidx('text', 1)\")", MIXED, "{'text': ['b', 'C', 'e']}"},
                    {FLAGGED, "cond('flag', then=\"split|getidx('text', 1)\")",
                     "{'text': ['a', 'a b', 'a'], 'flag': [false, true, true]}", "row 2: getidx"});
}

Test(cond, both_branches_are_checked_at_load) {
    EXPECT_EXAMPLES({FLAGGED, "cond('flag', then='lower', otherwise='lower|truncate(1)')", NULL,
                     "column 1 (cond): otherwise: column 7 (truncate): takes a list"},
                    {FLAGGED, "cond('text', then='lower')", NULL, "takes booleans, and \"text\" is string"},
                    {FLAGGED, "cond('flag', then=\"copy('text', 'only')\")|lower(key='only')", NULL, "unknown key"});
}

Test(cond, conditions_come_from_equality_and_length) {
    EXPECT_EXAMPLES({FLAGGED, "equal('C', inkey='text', outkey='is')", MIXED, "{'is': [false, true, false]}"},
                    {"{'a': 'int32', 'b': 'int64'}", "equal(inkey='a', value_key='b', outkey='is')",
                     "{'a': [1, 2], 'b': [1, 4294967298]}", "{'is': [true, false]}"},
                    {FLAGGED, "equal(1)", NULL, "expected a string"},
                    {FLAGGED, "longer_than(2, outkey='long')", "{'text': ['中文', 'abc'], 'flag': true}",
                     "{'long': [false, true]}"},
                    {FLAGGED, "split|tolen(9)|longer_than(2, outkey='long')", MIXED, "{'long': [false, false, true]}"});
}

Test(cond, conditions_nest) {
    EXPECT_EXAMPLES({FLAGGED,
                     "strfmt('<{text}>', 'outer')|longer_than(3, outkey='long')"
                     "|cond('flag', then='''cond('long', then=\"lower(inkey='outer')\")|strfmt('{text}{outer}')''')",
                     MIXED, "{'text': ['A b<A b>', 'C', '<d e f><D e F>']}"});
}

static const struct pipeline *long_branch(size_t steps) {
    byte_vector text = {0};
    struct error err;
    cr_assert(bytes_append(steps_arena(), &text, SPAN("cond('flag', then='"), &err));
    for (size_t i = 0; i < steps; i += 2)
        cr_assert(bytes_append(steps_arena(), &text, SPAN("split|strjoin(\" \")|"), &err));
    cr_assert(bytes_append(steps_arena(), &text, SPAN("')\0"), &err));
    return steps_build("{'inputs': " FLAGGED "}", text.data);
}

Test(cond, memory_does_not_grow_with_the_steps) {
    const char *text = formatted("%020000d", 0);
    json_t *request = steps_json(formatted("{'inputs': {'text': ['%s', 'a'], 'flag': [true, false]}}", text));
    struct memory memory = {.limit = 1 << 20};
    cr_assert_str_eq(steps_print(steps_request(long_branch(1000), request, &memory)),
                     formatted("{\"text\":[\"%s\",\"a\"]}", text));
}

Test(cond, rows_that_leave_an_input_out_keep_that_inside_a_branch) {
    const char *config = scratch_write(
        "config.json",
        steps_print(steps_json(
            "{'pipelines': {'p': {'inputs': {'flag': 'bool', 'n': 'int64?'}, 'outputs': ['n'], 'steps':"
            "'cond(\\'flag\\', \\'setdefault(\\u0027n\\u0027, 1)\\', \\'setdefault(\\u0027n\\u0027, 2)\\')'}}}")));
    assert_prints(
        TOKSERVE("{\"flag\": false}\n{\"flag\": true, \"n\": 7}\n{\"flag\": true}\n", "run", "--config", config),
        "{\"n\":2}\n{\"n\":7}\n{\"n\":1}\n");
}
