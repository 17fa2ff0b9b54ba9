#include "tests/support/tokenizer.h"

TestSuite(vocab_txt, .init = rig_open, .fini = rig_close);

Test(vocab_txt, equals_the_reference) {
    expect_reference_results("vocab_txt");
}

Test(vocab_txt, a_bare_file_needs_its_casing) {
    const char *path = rig_write("vocab.txt", SPAN("[UNK]\n[CLS]\n[SEP]\na\nA\n"));
    expect_refusal(path, NULL, ERROR_INVALID_PARAMETER, "set the option do_lower_case");
    expect_refusal(rig.folder, NULL, ERROR_INVALID_PARAMETER, "set the option do_lower_case");
    expect_tokens(rig_load(path, "{'do_lower_case': true}"), "A", "a");
    expect_tokens(rig_load(path, "{'do_lower_case': false}"), "A", "A");
}

Test(vocab_txt, lines_end_at_lf_alone_and_lose_trailing_white_space) {
    const char *path = rig_write("vocab.txt", SPAN("[UNK]\n[CLS]\n[SEP]\n\u2028\n##\u2028\nb \nc\n"));
    const struct tokenizer *tokenizer = rig_load(path, "{'do_lower_case': true}")->tokenizer;
    cr_expect_eq(tokenizer_id_count(tokenizer), 7);
    cr_expect(span_is(tokenizer_token(tokenizer, 4), "##"));
    cr_expect(span_is(tokenizer_token(tokenizer, 5), "b"));
}

Test(vocab_txt, bad_files_are_named) {
    struct load_options cased = {rig_json("{'do_lower_case': false}")};
    expect_refusal(rig_write("vocab.txt", SPAN("\n")), &cased, ERROR_INVALID_FILE, "vocab.txt: the file is empty");
    expect_refusal(rig_write("vocab.txt", SPAN("a\nb\xE9\n")), &cased, ERROR_INVALID_FILE, "line 2: is not UTF-8");
    expect_refusal(rig_write("vocab.txt", SPAN("a\n")), &cased, ERROR_INVALID_FILE, "has no unk_token, such as [UNK]");
    rig_write_json("config.json", "{'model_type': 'bert'}");
    expect_refusal(rig.folder, NULL, ERROR_INVALID_FILE, "the unk_token is not in the vocabulary");
}
