/* The expected vocabularies and weights are those of Keras 3's adapt(). */
#include "tests/support/steps.h"

#include <sys/stat.h>
#include <unistd.h>

TestSuite(adapt, .fini = steps_release);

#define ADAPT(input, ...) TOKSERVE(input, "adapt", "--output", scratch_path("v.json"), __VA_ARGS__)

static const char *written(struct outcome outcome, const char *field) {
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    json_t *file = json_loads(scratch_read("v.json"), 0, NULL);
    const char *printed = steps_print(json_object_get(file, field));
    json_decref(file);
    return printed;
}

Test(adapt, ties_go_to_the_higher_token) {
    cr_expect_str_eq(written(ADAPT("b\na\n\nc\na\nB\né\nab\n[UNK]\n", "--layer", "string_lookup"), "terms"),
                     "[\"a\",\"é\",\"c\",\"b\",\"ab\",\"B\",\"\"]");
    cr_expect_str_eq(written(ADAPT("{\"n\": [5, 10, -3]}\n{\"n\": 7}\n{\"n\": [7, -1]}\n", "--layer", "integer_lookup",
                                   "--field", "n"),
                             "terms"),
                     "[7,10,5,-3]");
}

Test(adapt, it_does_not_write_over_its_corpus) {
    assert_fails(ADAPT("", scratch_write("v.json", "a b\n")), 2, "is part of the corpus");
    cr_expect_str_eq(scratch_read("v.json"), "a b\n");
}

Test(adapt, it_writes_through_a_link_and_replaces_only_a_regular_file) {
    cr_assert_eq(symlink(scratch_write("target.json", "old"), scratch_path("v.json")), 0);
    cr_expect_str_eq(written(ADAPT("a\n", "-"), "terms"), "[\"a\"]");
    assert_contains(scratch_read("target.json"), "terms");
    cr_assert_eq(mkfifo(scratch_path("pipe"), 0600), 0);
    assert_fails(TOKSERVE("a\n", "adapt", "--output", scratch_path("pipe")), 2, "is not a regular file");
}

Test(adapt, max_tokens_counts_the_mask_only_in_int_mode) {
    cr_expect_str_eq(written(ADAPT("A b, a c\r\n", "--max-tokens", "3"), "terms"), "[\"a\"]");
    cr_expect_str_eq(written(ADAPT("A b, a c\r\n", "--max-tokens", "3", "--output-mode", "count"), "terms"),
                     "[\"a\",\"c\"]");
}

Test(adapt, it_reads_several_files_and_says_which_steps_to_use) {
    struct outcome outcome = ADAPT("", scratch_write("1.txt", "ab\n"), scratch_write("2.txt", "Ab\n"), "--standardize",
                                   "none", "--split", "character", "--ngrams", "2,");
    cr_expect_str_eq(written(outcome, "terms"), "[\"a b\",\"A b\"]");
    assert_contains(outcome.err, "read 2 rows: 2 tokens, 2 distinct");
    assert_contains(outcome.err, "standardize(None)|split('character')|ngrams((2,))");
    assert_contains(written(outcome, "steps"), "standardize(None)|split('character')|ngrams((2,))");
}

Test(adapt, its_weights_serve_tf_idf) {
    cr_expect_str_eq(written(ADAPT("a b a\na c\na\n", "--output-mode", "tf_idf"), "idf_weights"),
                     "[0.559616,0.916291,0.916291]");
    steps_vocabulary("v.json", "{}", NULL);
    EXPECT_EXAMPLES({"{'text': 'string'}", "split|lookup('v.json', output_mode='tf_idf')", "['a a z b']",
                     "{'text': [[0.797399, 1.119232, 0.0, 0.916291]]}"});
}

Test(adapt, a_bad_corpus_leaves_the_old_file) {
    scratch_write("v.json", "old");
    assert_fails(ADAPT("a\nb\xFF\n", "-"), 1, "line 2: is not UTF-8");
    assert_fails(ADAPT("{\"text\": \"a\"}\n{}\n", "--field", "text"), 1, "line 2: \"text\" is missing");
    assert_fails(ADAPT("{\"text\": \"a\"}\n{x\n", "--field", "text"), 1, "line 2: column 2: ");
    assert_fails(ADAPT("1\nx\n", "--layer", "integer_lookup"), 1, "line 2: \"x\" is not a 64-bit integer");
    assert_fails(ADAPT("!\n", "-"), 1, "the corpus has no tokens");
    cr_expect_str_eq(scratch_read("v.json"), "old");
}

Test(adapt, misuse_names_the_flag) {
    assert_fails(TOKSERVE("", "adapt"), 2, "--output is required");
    assert_fails(ADAPT("", "rows.jsonl"), 2, "--field");
    assert_fails(ADAPT("", "--split", "whitespaces"), 2, "did you mean \"whitespace\"");
    assert_fails(ADAPT("", "--ngrams", "0"), 2, "--ngrams");
    assert_fails(ADAPT("", "--max-tokens", "2"), 2, "no room for terms");
    assert_fails(ADAPT("", "--layer", "string_lookup", "--ngrams", "2"), 2, "only for text_vectorization");
}
