#include "lib/tokenizer/format/json_unigram.h"
#include "tests/support/tokenizer.h"

TestSuite(tokenizer_json, .init = rig_open, .fini = rig_close);

static void expect_patch_refused(const char *patch, enum error_code code, const char *words) {
    expect_refusal(rig_patch("bert/tokenizer.json", patch), NULL, code, words);
}

Test(tokenizer_json, equals_the_reference) {
    expect_reference_results("tokenizer_json");
}

Test(tokenizer_json, version_2_equals_the_library_that_writes_it) {
    expect_reference_results("version_2");
}

Test(tokenizer_json, a_byte_level_model_of_version_2_has_no_byte_fallback) {
    const char *path = rig_patch(NULL, "{'version': '2.0', 'model': {'vocab': {'?': 0, '<0x61>': 1}, 'merges': [],"
                                       " 'unk_token': '?', 'byte_level': true, 'byte_fallback': true}}");
    expect_tokens(rig_load(path, NULL), "a", "?");
}

Test(tokenizer_json, added_tokens_are_numbered_in_order_whatever_ids_they_claim) {
    const char *path =
        rig_patch(NULL, "{'model': {'vocab': {'a': 0, 'b': 1}, 'merges': []}, 'added_tokens': ["
                        "{'id': 9, 'content': 'x'}, {'id': 7, 'content': 'b'}, {'id': 5, 'content': 'y'}]}");
    const struct tokenizer *tokenizer = rig_load(path, NULL)->tokenizer;
    cr_expect_eq(tokenizer_id_count(tokenizer), 4);
    cr_expect(span_is(tokenizer_token(tokenizer, 2), "x") && span_is(tokenizer_token(tokenizer, 3), "y"));
}

/* The expected values are what tokenizers 0.23 saves after reading these. */
Test(tokenizer_json, scores_are_rounded_as_the_reference_rounds_them) {
    struct span text = rig_read(rig_write_json(
        "scores.json", "{'model': {'vocab': [['a', -2.0122928619384766], ['\\'', -3.9598512649536133],"
                       " ['c', -2.5], ['d', -1.2345678901234567e-25], ['e', -3.14159265358979323846264338]]}}"));
    const double expected[] = {-2.012292861938477, -3.9598512649536137, -2.5, -1.2345678901234568e-25,
                               -3.141592653589793};
    struct draft draft = {.arena = &rig.arena, .err = &rig.err};
    cr_assert(json_unigram_take_pieces(&draft, &text), "%s", rig.err.message);
    cr_assert_eq(draft.spec.model.pieces.count, COUNT_OF(expected));
    for (size_t i = 0; i < COUNT_OF(expected); i++)
        cr_expect_eq(draft.spec.model.pieces.data[i].score, expected[i], "score %zu", i);
    cr_expect(span_is(draft.spec.model.pieces.data[1].text, "\""));
    cr_expect_str_eq(text.data, "{\"model\": {\"vocab\": []}}");
}

Test(tokenizer_json, what_cannot_be_exact_is_refused_by_name) {
    expect_patch_refused("{'version': '3.0'}", ERROR_UNSUPPORTED, "version \"3.0\"");
    expect_patch_refused("{'normalizer': {'type': 'Sequence', 'normalizers': [{'type': 'Stem'}]}}", ERROR_UNSUPPORTED,
                         "tokenizer.json: normalizer: the type \"Stem\"");
    expect_patch_refused("{'model': {'type': 'Morph'}}", ERROR_UNSUPPORTED, "model: the type \"Morph\"");
    expect_patch_refused("{'model': {'dropout': 0.1, 'vocab': {}, 'merges': []}}", ERROR_UNSUPPORTED, "BPE dropout");
    expect_patch_refused("{'post_processor': {'type': 'TemplateProcessing', 'single': [{'seq': 'A'}, {'seq': 'A'}]}}",
                         ERROR_UNSUPPORTED, "single: a template that drops or repeats a text");
}

Test(tokenizer_json, a_token_may_hold_nul) {
    const char *path =
        rig_write_json("nul.json", "{'model': {'merges': [['\\u0000', '\\u0001']], 'vocab': {'\\u0000': 0,"
                                   "'\\u0001' : 1, '\\u0000\\u0001': 2, '\\\\u0000': 3, '\\u00010': 4}}}");
    const struct tokenizer *tokenizer = rig_load(path, NULL)->tokenizer;
    const struct span expected[] = {SPAN("\0"), SPAN("\1"), SPAN("\0\1"), SPAN("\\u0000"), SPAN("\0010")};
    for (int id = 0; id < (int)COUNT_OF(expected); id++)
        cr_expect(span_equal(tokenizer_token(tokenizer, id), expected[id]), "token %d", id);
}

Test(tokenizer_json, inconsistent_files_name_the_place) {
    expect_patch_refused("{'model': null}", ERROR_INVALID_FILE, "\"model\" is missing");
    expect_patch_refused("{'model': {'vocab': {'a': 0}, 'merges': [['a', 'a']]}}", ERROR_INVALID_FILE,
                         "model: merges[0]: \"aa\" is not in the vocabulary");
    expect_patch_refused("{'model': {'vocab': [['a', 0]], 'unk_id': 1}}", ERROR_INVALID_FILE,
                         "unk_id: must be at most 0");
    expect_patch_refused("{'model': {'vocab': {'a': 0}, 'unk_token': 'b', 'merges': []}}", ERROR_INVALID_FILE,
                         "unk_token: \"b\" is not in the vocabulary");
    expect_patch_refused("{'model': {'vocab': [['a', 0], ['b']]}}", ERROR_INVALID_FILE,
                         "model: vocab[1]: expected a token and its score");
    expect_refusal(rig_write_json("late.json", "{'model': {'vocab': [\n['a', 0]\n], ?}}"), NULL, ERROR_INVALID_FILE,
                   "line 3, column 4");
    expect_patch_refused("{'added_tokens': [{'content': 3}]}", ERROR_INVALID_FILE,
                         "added_tokens[0]: content: expected a string, got an integer");
    expect_patch_refused("{'pre_tokenizer': {'type': 'Metaspace', 'replacement': 'ab'}}", ERROR_INVALID_FILE,
                         "pre_tokenizer: Metaspace: replacement: expected one character");
}

Test(tokenizer_json, a_file_cut_anywhere_is_refused) {
    struct span whole = rig_read(FIXTURES "unigram/tokenizer.json");
    for (size_t size = 1; size < whole.size - 1; size += 97)
        expect_refusal(rig_write("cut.json", span_slice(whole, 0, size)), NULL, ERROR_INVALID_FILE, "cut.json: line 1");
}
