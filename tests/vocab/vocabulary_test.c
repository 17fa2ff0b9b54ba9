#include "lib/vocab/vocabulary.h"

#include "tests/support/steps.h"

TestSuite(vocabulary, .fini = steps_release);

/* The ids of the tokens, which spaces part. */
static void expect_ids(const char *file, const char *settings, const char *content, const char *tokens,
                       const char *ids) {
    static int serial;
    const char *name = formatted("%d%s", serial++, file);
    steps_vocabulary(name, settings, content);
    EXPECT_EXAMPLES({"{'text': 'string'}", formatted("split(' ')|lookup('%s')", name), formatted("['%s']", tokens),
                     formatted("{'text': [[%s]]}", ids)});
}

static void expect_refusal(const char *file, const char *settings, const char *content, const char *message) {
    struct error err;
    cr_assert(!steps_try_vocabulary(file, settings, content, &err), "%s loads with %s", content, settings);
    cr_expect(strstr(err.message, message), "no \"%s\" in: %s", message, err.message);
}

Test(vocabulary, lines_read_as_people_save_them) {
    expect_ids("v.txt", "{}",
               "\xEF\xBB\xBF"
               "a\r\nb\r\n\r\n\n",
               "a b", "1, 2");
    expect_ids("v.txt", "{}", "a\t\nb", "a a\\t b", "0, 1, 2");
    expect_refusal("v.txt", "{}", "a\n\r\nb\n", "v.txt: line 2: is blank");
    expect_refusal("v.txt", "{}", "a\nb\na\n", "line 3: \"a\" is in the vocabulary already");
    expect_refusal("v.txt", "{}", "a\nb\xE9\n", "line 2: is not UTF-8");
    expect_refusal("v.txt", "{}", "a\rb\r", "end in CR alone");
    expect_refusal("v.txt", "{}", "\n", "has no entries");
    expect_refusal("v.txt", "{'type': 'int64'}", "1\nx\n", "line 2: \"x\" is not a 64-bit integer");
    expect_refusal("v.txt", "{'type': 'int64'}", "1\n01\n", "line 2: \"1\" is in the vocabulary already");
    expect_refusal("v.txt", "{'mask': ''}", "a\n", "unknown field");
}

Test(vocabulary, a_file_that_looks_like_another_format_needs_its_format_stated) {
    expect_refusal("dict.txt", "{}", "the 90\nof 7\n", "Set \"format\" to \"fairseq\"");
    expect_refusal("word.dic", "{}", "0\ta\n1\tb\n", "\"id-token\" or \"from-to\"");
    expect_refusal("v.txt", "{}", "{\n \"a\": 0\n}\n", "Set \"format\" to \"json\"");
    expect_refusal("v.txt", "{}", "[\"a\", \"b\"]", "Set \"format\" to \"json\"");
    expect_refusal("v.txt", "{}", "[PAD]\nx\ny\n[UNK]\n", "line 4: is the OOV token");
    expect_ids("v.txt", "{'format': 'lines'}", "{\na\n}\n", "{ a }", "1, 2, 3");
}

static uint64_t digest_of(const char *file, const char *settings, const char *content) {
    struct error err;
    const struct vocabulary *vocabulary = steps_try_vocabulary(file, settings, content, &err);
    cr_assert(vocabulary, "%s", err.message);
    return vocabulary->digest.low;
}

Test(vocabulary, the_digest_follows_results_and_not_how_a_file_is_saved) {
    uint64_t plain = digest_of("v.txt", "{}", "a\nbc\n");
    cr_expect_eq(digest_of("v.txt", "{}", "\uFEFFa\r\nbc\r\n\r\n"), plain);
    cr_expect_eq(digest_of("v.json", "{}", "\uFEFF[\r\n\"a\", \"bc\"]\r\n\r\n"), plain);
    cr_expect_neq(digest_of("v.txt", "{}", "bc\na\n"), plain);
    cr_expect_neq(digest_of("v.txt", "{}", "ab\nc\n"), plain);
    const char *pairs = "{'format': 'from-to'}", *keras = "{'format': 'keras', 'mask_token': ''}";
    cr_expect_neq(digest_of("v.tsv", pairs, "a\tb"), digest_of("v.tsv", pairs, "a\tc"));
    cr_expect_neq(digest_of("v.txt", keras, "\n[UNK]\na"), digest_of("v.txt", keras, "[UNK]\na"));
    cr_expect_neq(digest_of("v.json", "{}", "{\"a\": 0, \"b\": 1}"), digest_of("v.json", "{}", "{\"a\": 1, \"b\": 0}"));
}

Test(vocabulary, special_slots_in_a_file_need_a_stated_format) {
    const char *content = "[PAD]\n[UNK]\na\n";
    expect_refusal("v.txt", "{'mask_token': '[PAD]'}", content,
                   "Set \"format\" to \"keras\" if the file lists the special slots, or to \"lines\"");
    expect_refusal("v.txt", "{}", "[UNK]\na\n", "line 1: is the OOV token");
    expect_refusal("v.txt", "{}", content, "line 2: is the OOV token");
    expect_refusal("v.json", "{}", "[\"\", \"[UNK]\"]", "entry 2: is the OOV token");
    expect_refusal("v.txt", "{}", "-1\n12\n", "line 1: is the OOV token");
    expect_refusal("v.txt", "{}", "0\n-1\n12\n", "line 2: is the OOV token");
    expect_refusal("v.txt", "{}", "\n[UNK]\na\n", "line 1: is blank. If it is Keras's mask");
    expect_ids("v.txt", "{'format': 'lines', 'mask_token': '[PAD]'}", content, "[PAD] [UNK] a z", "0, 3, 4, 1");
    expect_ids("v.txt", "{'format': 'keras', 'mask_token': '[PAD]'}", content, "[PAD] [UNK] a z", "0, 1, 2, 1");
}

Test(vocabulary, a_keras_file_must_match_its_settings) {
    expect_ids("v.json", "{'format': 'keras', 'mask_token': ''}", "[\"\", \"[UNK]\", \"a\\nb\"]", "a\\nb z", "2, 1");
    expect_refusal("v.txt", "{'format': 'keras'}", "a\nb\n", "line 1: expected the OOV token \"[UNK]\" 1 time here");
    expect_refusal("v.txt", "{'format': 'keras'}", "[UNK]\n[UNK]\na\n", "found it 2 times");
    steps_vocabulary("numbers", "{'format': 'keras'}", "-1\n12\n");
    EXPECT_EXAMPLES({"{'text': 'int64'}", "lookup('numbers')", "[12, 5]", "{'text': [1, 0]}"});
    steps_vocabulary("counts", "{'format': 'keras', 'mask_token': ''}", "[UNK]\na\n");
    EXPECT_EXAMPLES(
        {"{'text': 'string[]'}", "lookup('counts', output_mode='count')", "[['a', '', 'a']]", "{'text': [[0, 2]]}"},
        {"{'text': 'string[]'}", "lookup('counts')", NULL, "does not start with its mask token"});
}

Test(vocabulary, json_lists_and_objects) {
    expect_ids("v.json", "{}", "[\"a\", \"\"]", "a  z", "1, 2, 0");
    expect_ids("v", "{'format': 'json'}", "[\"[UNK]\", \"a\"]", "a z", "1, 0");
    expect_ids("v.json", "{'oov_token': '?'}", "{\"format\": 7, \"?\": 3}", "format z", "7, 3");
    expect_refusal("v.json", "{'mask_token': ''}", "[\"a\", \"\"]", "entry 2: is the mask token");
    expect_refusal("v.txt", "{'format': 'keras', 'mask_token': 'M'}", "M\n[UNK]\na\nM\n", "line 4: is the mask token");
    expect_refusal("v.json", "{}", "[\"a\", 1]", "entry 2: expected a string");
    expect_refusal("v.json", "{}", "{\"a\": 1,\n\"a\": 2}", "line 2");
    expect_refusal("v.json", "{}", "{\"a\": -1}", "must be at least 0");
    expect_refusal("v.json", "{'oov_token': '?'}", "{\"a\": 1}", "oov_token: \"?\" is not in the file");
    expect_refusal("v.json", "{'num_oov_indices': 2}", "{\"a\": 1}", "does not apply");
    expect_refusal("v.json", "{'idf_weights': [1, 2, 3]}", "[\"a\"]", "has 3 weights for 1 terms");
}

Test(vocabulary, two_column_files) {
    expect_refusal("v.dic", "{'format': 'id-token'}", "0\ta\nb\t1\n", "line 2: expected an id, a tab and a token");
    expect_refusal("v.dic", "{'format': 'id-token'}", "0\ta\n1\ta\n", "line 2: \"a\" is in the vocabulary already");
    expect_refusal("v.dic", "{'format': 'from-to'}", "a\tb\nc d\n", "line 2: expected two fields");
    expect_refusal("v.dic", "{'format': 'from-to'}", "a\tb\tc\n", "line 1: expected two fields");
}

Test(vocabulary, fairseq_implies_four_symbols) {
    const char *format = "{'format': 'fairseq'}";
    expect_ids("dict.txt", format, "13 850\n262 800 \n", "<s> <pad> </s> <unk> 13 262 z", "0, 1, 2, 3, 4, 5, 3");
    expect_ids("dict.txt", format, "a 2\nb 1\na 1 #fairseq:overwrite\nc 1\n", "a b c", "6, 5, 7");
    expect_refusal("dict.txt", format, "a 2\na 1\n", "line 2: \"a\" is in the vocabulary already");
    expect_refusal("dict.txt", format, "a 2\nb\n", "line 2: expected a symbol, a space and a count");
}

static const char *adapted_file(int version) {
    return formatted(
        "{\"format\": \"tokserve-vocabulary\", \"version\": %d, \"type\": \"string\", \"mask_token\": \"\","
        "\"oov_token\": \"[UNK]\", \"num_oov_indices\": 1, \"max_tokens\": null,"
        "\"terms\": [\"a\", \"b\"], \"idf_weights\": null}",
        version);
}

Test(vocabulary, the_first_version_of_adapted_files_opens) {
    expect_ids("v.json", "{'mask_token': ''}", adapted_file(1), "b  z", "3, 0, 1");
    expect_refusal("v.json", "{'num_oov_indices': 2}", adapted_file(1), "adapted with another value");
    expect_refusal("v.json", "{}", formatted("{\"mask_tokn\": 1, %s", adapted_file(1) + 1), "did you mean");
    expect_refusal("v.json", "{}", "{\"format\": \"tokserve-vocabulary\", \"version\": 1, \"terms\": [\"a\"]}",
                   "\"type\" is missing");
    expect_refusal("v.json", "{}", adapted_file(2), "a newer tokserve wrote this file");
}
