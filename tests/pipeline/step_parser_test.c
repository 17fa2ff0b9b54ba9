#include "tests/support/steps.h"

TestSuite(step, .fini = steps_release);

#define TEXT "{'text': 'string'}"
#define VALUE(literal, json)                                                                                           \
    { TEXT, "setdefault('v', " literal ")", "['']", "{'v': [" json "]}" }

Test(step, values_are_python_literals) {
    EXPECT_EXAMPLES(VALUE("'a|b'", "'a|b'"), VALUE("'a\\x7cb' \"c\"", "'a|bc'"),
                    VALUE("'\\n\\101\\u4e2d\\U0001F600\\q\\0'", "'\\nA中😀\\\\q\\u0000'"), VALUE("r'\\n'", "'\\\\n'"),
                    VALUE("'''a\"b'''", "'a\\u0022b'"), VALUE("''", "''"), VALUE("-12", "-12"), VALUE("2.5e-1", "0.25"),
                    VALUE("False", "false"), VALUE("[1, 2,],", "[1, 2]"), VALUE("(1,)", "[1]"), VALUE("(1)", "1"));
}

Test(step, spaces_and_empty_steps_are_fine) {
    EXPECT_EXAMPLES({TEXT, " | lower \n|| split ( ) |", "['A b']", "{'text': [['a', 'b']]}"},
                    {TEXT, "lower(key='no', key='text')", "['A']", "{'text': ['a']}"});
}

Test(step, errors_name_the_column) {
    EXPECT_EXAMPLES({TEXT, "lower|lowr", NULL, "steps: column 7 (lowr): unknown op"},
                    {TEXT, "strfmt('中文', outky='a')", NULL, "column 14 (strfmt): unknown argument"},
                    {TEXT, "lower(key='txet')", NULL, "column 1 (lower): unknown key"},
                    {TEXT, "lookup('words')", NULL, "unknown vocabulary \"words\"; the configuration defines none"},
                    {TEXT, "tok('byte')", NULL, "unknown tokenizer"},
                    {TEXT, "lower('text')", NULL, "column 7 (lower): takes 0 arguments without a keyword"},
                    {TEXT, "tolen(sticky_end=true)", NULL, "column 18: a bare word is not a value"},
                    {TEXT, "tolen(1+2)", NULL, "column 8: expected ',' or ')'"},
                    {TEXT, "tolen(key='a', 2)", NULL, "column 16: an argument without a keyword cannot follow"},
                    {TEXT, "tolen(99999999999999999999)", NULL, "column 7: this number is out of range"},
                    {TEXT, "strfmt('a)", NULL, "column 8: this string has no closing quote"},
                    {TEXT, "strfmt('\\ud800')", NULL, "not a Unicode character"},
                    {TEXT, "strfmt('\\x4')", NULL, "too few hexadecimal digits"},
                    {TEXT, "concat([['a']])", NULL, "column 9: no op takes a dictionary, or a list inside a list"},
                    {TEXT, "lower() split", NULL, "column 9: expected '|'"},
                    {TEXT, "lower(", NULL, "column 7: expected a value"},
                    {TEXT, "", NULL, "the pipeline has no outputs"},
                    {"{'text': 'str'}", "lower", NULL, "inputs: text: unknown type"},
                    {"{'text': 'string?'}", "lower", NULL, "at least one must be required"});
}

Test(step, errors_name_the_string_of_a_list) {
    struct error err;
    cr_assert(!steps_try_build(steps_json("{'steps': ['lower', 'split|nope']}"), NULL, steps_arena(), &err));
    assert_contains(err.message, "steps[1]: column 7");
}

Test(step, every_prefix_of_a_string_is_read_safely) {
    const char *steps = "setdefault('v', [1, -2.5])|strfmt(r'\\'' '''\\u4e2d\\x41''' \"\\101\", outkey = u'中')";
    size_t loaded = 0;
    for (int size = 0; size <= (int)strlen(steps); size++) {
        struct error err;
        if ((steps[size] & 0xC0) != 0x80)
            loaded += steps_try_build(steps_json("{}"), formatted("%.*s", size, steps), steps_arena(), &err) != NULL;
    }
    cr_assert_eq(loaded, 3, "only the first step, with or without its bar, and the whole string load; got %zu", loaded);
}

Test(step, a_pipeline_may_make_only_so_many_columns) {
    struct error err;
    const char *steps = "lower";
    for (int doublings = 0; doublings < 12; doublings++)
        steps = formatted("%s|%s", steps, steps);
    cr_assert_null(steps_try_build(steps_json("{}"), steps, steps_arena(), &err));
    assert_contains(err.message, "at most 4096 columns");
}

static const char *fingerprint(const char *settings, const char *steps) {
    return steps_build(settings, steps)->fingerprint;
}

Test(step, the_fingerprint_follows_meaning_and_not_spelling) {
    steps_vocabulary("v", "{}", "a\n");
    steps_vocabulary("same", "{}", "a\n");
    steps_vocabulary("other", "{}", "b\n");
    steps_vocabulary("masked", "{'mask_token': ''}", "a\n");
    const char *base = fingerprint("{}", "split|truncate(2)|lookup('v')");
    cr_expect_str_eq(base, fingerprint("{'planner': false}", "split() | truncate(max_seq_len=2)|lookup(\"same\")"));
    cr_expect_str_neq(base, fingerprint("{}", "split|truncate(3)|lookup('v')"));
    cr_expect_str_neq(base, fingerprint("{}", "split|truncate(2)|lookup('other')"));
    cr_expect_str_neq(base, fingerprint("{}", "split|truncate(2)|lookup('masked')"));
    cr_expect_str_neq(base, fingerprint("{'parameters': {'padding': false}}", "split|truncate(2)|lookup('v')"));
    cr_expect_str_neq(fingerprint("{}", "equal('', outkey='e')|cond('e', then='lower')"),
                      fingerprint("{}", "equal('', outkey='e')|cond('e', otherwise='lower')"));
}
