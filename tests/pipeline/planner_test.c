#include "lib/pipeline/parameters.h"
#include "tests/support/steps.h"

TestSuite(planner, .fini = steps_release);

#define TYPES                                                                                                          \
    "{'s0': 'string', 's1': 'string', 'w0': 'string[]', 'w1': 'string[]', 'i0': 'int32[]', 'i1': 'int32[]', 'b0': "    \
    "'bool', 'b1': 'bool'}"

static const char *fates(const struct pipeline *pipeline) {
    const char *text = "";
    for (size_t i = 0; i < pipeline->plan_size; i++)
        text = formatted("%s%s%s", text, i ? " " : "", step_fate_name(pipeline->plan[i].fate));
    return text;
}

Test(planner, folds_drops_and_fuses) {
    steps_vocabulary("v", "{}", "100\n");
    const char *steps = "tok('bytes', text='a', key='c')|add_token(1, key='c')|lower(outkey='unused')"
                        "|tok('bytes')|lookup('v')|concat(['text', 'c'])|keep('text')";
    cr_expect_str_eq(fates(steps_build("{}", steps)), "folded folded dropped runs fused runs renames");
    cr_expect_str_eq(fates(steps_build("{'planner': false}", steps)), "runs runs runs runs runs runs renames");
}

Test(planner, does_not_fuse_what_would_change_results) {
    steps_vocabulary("v", "{}", "100\n");
    steps_vocabulary("strict", "{'num_oov_indices': 0}", "100\n");
    cr_expect_str_eq(fates(steps_build("{}", "tok('bytes')|lookup('v', outkey='ids')")), "runs runs");
    EXPECT_EXAMPLES({"{'text': 'string'}", "tok('bytes')|lookup('strict')", "['a', 'b']", "row 1: lookup"});
}

Test(planner, runs_only_what_a_request_asks_for) {
    const struct pipeline *pipeline =
        steps_build("{'outputs': ['low', 'number']}", "lower(outkey='low')|to_int(outkey='number')");
    cr_expect_str_eq(steps_print(steps_request(pipeline, steps_json("{'inputs': ['A'], 'outputs': ['low']}"), NULL)),
                     "{\"low\":[\"a\"]}");
    assert_contains(steps_print(steps_request(pipeline, steps_json("{'inputs': ['A']}"), NULL)),
                    "not a 64-bit integer");
}

Test(planner, an_error_names_the_lowest_row_whichever_step_finds_it) {
    EXPECT_EXAMPLES({"{'text': 'string'}", "split|getidx('text', 0)|to_int", "['1', 'x', '']", "row 1: to_int"});
}

/* Random pipelines. A key's letter is its type, which no step changes: string, words, ids or boolean. A lower-case
 * letter after % stands for either key of that type, and %n for a small number. */
static const char *const PATTERNS[] = {
    "lower(inkey='%s', outkey='%s')",
    "standardize(inkey='%w', outkey='%w')",
    "strfmt('{%s} {%i}{%b}', '%s')",
    "strfmt('Ab c%n', '%s')",
    "strfmt('{%w}!', '%w')",
    "split(inkey='%s', outkey='%w')",
    "split('character', inkey='%w', outkey='%w')|truncate(9, key='%w')",
    "ngrams(2, inkey='%w', outkey='%w')",
    "translate('pairs', inkey='%w', outkey='%w')",
    "mentions('pairs', inkey='%w', outkey='%i')",
    "strjoin('-', inkey='%w', outkey='%s')",
    "add_token('x', inkey='%w', outkey='t')|majority(inkey='t', outkey='%s')",
    "add_token('y', False, inkey='%w', outkey='t')|getidx('t', 0, '%s')",
    "getidx('%w', 0, '%s')",
    "tok('bytes', inkey='%s', outkey='%i')",
    "tok('bpe', %n, eos='sticky', inkey='%s', outkey='t')|lookup('ids', inkey='t', outkey='%i')",
    "tok('bytes', inkey='%s', outkey='i0')|lookup('ids', key='i0')",
    "tok('bytes', text='a%n', key='%i')",
    "lookup('ids', inkey='%i', outkey='%i')",
    "lookup('ids', inkey='%w', outkey='%i')",
    "tolen(%n, pad_value=%n, inkey='%i', outkey='%i')",
    "tolen(%n, sticky_end=True, inkey='%w', outkey='%w')",
    "masked_concat(['%i', '%i'], 'i0', i1=[%n, %n])",
    "concat(['%w', '%w'], '%w')",
    "setdefault('%w', ['d'])",
    "copy('%s', '%s')",
    "copy('%i', '%i')",
    "longer_than(%n, inkey='%w', outkey='%b')",
    "equal(inkey='%s', value_key='%s', outkey='%b')",
};

static unsigned pick(uint64_t *state, size_t bound) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return (unsigned)((*state >> 33) % bound);
}

static const char *random_steps(uint64_t *state, size_t count, const char *then, const char *otherwise,
                                const char *quote) {
    const char *steps = "";
    for (size_t i = 0; i < count; i++) {
        if (then && pick(state, 4) == 0) {
            steps = formatted("%scond('b%u', then=%s%s%s, otherwise=%s%s%s)|", steps, pick(state, 2), quote, then,
                              quote, quote, pick(state, 2) ? otherwise : "", quote);
            continue;
        }
        const char *pattern = PATTERNS[pick(state, COUNT_OF(PATTERNS))];
        for (const char *mark; (mark = strchr(pattern, '%')); pattern = mark + 2)
            steps = formatted("%s%.*s%.*s%u", steps, (int)(mark - pattern), pattern, mark[1] != 'n', mark + 1,
                              pick(state, mark[1] == 'n' ? 6 : 2));
        steps = formatted("%s%s|drop('t')|", steps, pattern);
    }
    return steps;
}

/* Conditions nest two deep. */
static const char *random_pipeline(uint64_t *state) {
    const char *inner[2] = {random_steps(state, 2, NULL, NULL, NULL), random_steps(state, 2, NULL, NULL, NULL)};
    const char *then = random_steps(state, 3, inner[0], inner[1], "\"");
    const char *otherwise = random_steps(state, 2, inner[1], inner[0], "\"");
    return random_steps(state, 1 + pick(state, 10), then, otherwise, "'''");
}

static const char *const ROWS[] = {
    "'s0': ['Ab c', '', 'a b'], 's1': ['a', 'D, e', 'a b'], 'w0': [['a', 'b'], ['B!'], ['c', 'c', 'a']], 'w1': [['b'], "
    "['a', 'b', ''], ['z']], "
    "'i0': [[100], [], [1, 101]], 'i1': [[], [7, 8, 9], [100]], 'b0': [true, false, true], 'b1': [false, false, true]",
    "'s0': ['a b'], 's1': ['a b'], 'w0': [['c', 'c', 'a']], 'w1': [['z']], 'i0': [[1, 101]], 'i1': [[100]], 'b0': "
    "[true], 'b1': [true]",
};

static void add_vocabularies(void) {
    steps_vocabulary("ids", "{'mask_token': '', 'num_oov_indices': 2}", "100\n101\n-1\na\nb\n");
    steps_vocabulary("pairs", "{'format': 'from-to'}", "a\tA\nab\tB\n");
}

static json_t *run_random(const char *steps, const char *outputs, bool planner, const char *rows, const char *asked) {
    const char *settings =
        formatted("{'inputs': " TYPES ", 'outputs': %s, 'planner': %s}", outputs, planner ? "true" : "false");
    const char *request = formatted("{'inputs': {%s}, 'outputs': %s, 'parameters': {'padding': %s}}", rows, asked,
                                    strlen(steps) % 2 ? "true" : "false");
    return steps_request(steps_build(settings, steps), steps_json(request), NULL);
}

/* Without the planner a step that nobody needs still runs, and may refuse a row. Such pipelines prove nothing. */
Test(planner, results_are_the_same_without_it) {
    static const char *const OUTPUTS[][2] = {{"['s0', 's1', 'w0', 'w1', 'i0', 'i1', 'b0', 'b1']", "['default']"},
                                             {"['s0', 'w0', 'i0', 'i1']", "['i1', 's0']"},
                                             {"['i0']", "['i0']"},
                                             {"['w1', 's1']", "['w1']"}};
    enum { CASES = 1000 };
    add_vocabularies();
    size_t compared = 0;
    for (uint64_t seed = 0; seed < CASES; seed++) {
        uint64_t state = seed;
        const char *steps = random_pipeline(&state);
        const char *const *outputs = OUTPUTS[pick(&state, COUNT_OF(OUTPUTS))];
        const char *rows = ROWS[pick(&state, 4) == 0];
        json_t *plain = run_random(steps, outputs[0], false, rows, outputs[1]);
        json_t *planned = run_random(steps, outputs[0], true, rows, outputs[1]);
        compared += json_is_object(plain);
        cr_assert(!json_is_object(plain) || json_equal(plain, planned), "seed %d: %s\n%s\n%s", (int)seed, steps,
                  steps_print(plain), steps_print(planned));
    }
    cr_assert_gt(compared, CASES * 3 / 4);
}

/* The second set of rows is the last row of the first. */
Test(planner, a_row_does_not_depend_on_its_neighbours) {
    add_vocabularies();
    size_t compared = 0;
    for (uint64_t seed = 0; seed < 300; seed++) {
        uint64_t state = seed;
        const struct pipeline *pipeline =
            steps_build("{'inputs': " TYPES ", 'outputs': ['s0', 'w0', 'i0', 'b0'], 'parameters': {'padding': false}}",
                        random_pipeline(&state));
        json_t *batch = steps_request(pipeline, steps_json(formatted("{'inputs': {%s}}", ROWS[0])), NULL);
        json_t *alone = steps_request(pipeline, steps_json(formatted("{'inputs': {%s}}", ROWS[1])), NULL);
        const char *name;
        json_t *rows;
        json_object_foreach(batch, name, rows) {
            cr_assert(json_equal(json_array_get(rows, 2), json_array_get(json_object_get(alone, name), 0)),
                      "seed %d: %s", (int)seed, name);
            compared++;
        }
    }
    cr_assert_gt(compared, 1000);
}

Test(planner, any_refused_allocation_is_a_clean_error) {
    add_vocabularies();
    const char *steps = "tok('bytes', text='a', key='c')|add_token(1, key='c')|tok('bytes', inkey='s0', "
                        "outkey='i0')|lookup('ids', key='i0')"
                        "|cond('b0', then=\"mentions('pairs', inkey='w0', outkey='i1')|strfmt('{s0}{i1}', "
                        "'s1')\")|concat(['i0', 'c', 'i1'])";
    json_t *request = steps_json(formatted("{'inputs': {%s}}", ROWS[0]));
    json_t *expected = steps_request(steps_build("{'inputs': " TYPES "}", steps), request, NULL);
    cr_assert(json_is_object(expected));
    for (size_t refused = 1, unspent = 0; unspent == 0; refused++) {
        struct memory memory = {.fail_countdown = refused};
        struct arena arena = {.memory = &memory};
        struct error err;
        const struct pipeline *pipeline = steps_try_build(steps_json("{'inputs': " TYPES "}"), steps, &arena, &err);
        json_t *result = pipeline ? steps_request(pipeline, request, &memory) : NULL;
        if (!json_equal(result, expected))
            assert_contains(result ? steps_print(result) : err.message, "out of memory");
        arena_release(&arena);
        cr_assert_eq(memory.used, 0);
        unspent = memory.fail_countdown;
    }
}

Test(planner, a_range_gives_its_own_rows_and_names_them_as_the_batch_does) {
    const struct pipeline *pipeline = steps_build("{'inputs': {'v': 'int64[]', 'i': 'int64'}}", "getidx('v', 'i')");
    const struct column inputs[] = {
        {ELEMENT_INT64, .rows = 4, .offsets = (size_t[]){0, 2, 4, 7, 8}, .width = 1,
         .int64s = (int64_t[]){1, 2, 3, 4, 5, 6, 7, 8}},
        {ELEMENT_INT64, .rows = 1, .width = 1, .int64s = (int64_t[]){1}},
    };
    struct run run = {.arena = steps_arena(), .parameters = pipeline->parameters, .first_row = 1, .rows = 2};
    struct column output;
    struct error err;
    cr_assert(pipeline_run(pipeline, inputs, 1, &run, &output, &err), "%s", err.message);
    cr_expect(output.rows == 2 && output.int64s[0] == 4 && output.int64s[1] == 6);
    run.first_row = 2;
    cr_assert(!pipeline_run(pipeline, inputs, 1, &run, &output, &err));
    assert_contains(err.message, "row 3: ");
}

Test(planner, a_value_that_stands_for_every_row_counts_for_each) {
    const struct pipeline *pipeline = steps_build("{'inputs': {'text': 'string', 'n': 'int32'}}", "split");
    const char *request = formatted("{'inputs': {'text': '%200000s', 'n': [1, 2, 3, 4, 5, 6, 7, 8]}}", "");
    assert_contains(steps_print(steps_request(pipeline, steps_json(request), NULL)), "output limit");
}
