#include "tests/support/tokenizer.h"

TestSuite(vocab_merges, .init = rig_open, .fini = rig_close);

Test(vocab_merges, equals_the_reference) {
    expect_reference_results("vocab_merges");
}

Test(vocab_merges, the_first_names_load_from_either_file_or_their_folder) {
    struct digest expected = rig_load(FIXTURES "gpt2-vocab", "{'model_max_length': null}")->digest;
    const char *sources[] = {rig_copy("encoder.json", "gpt2-vocab/vocab.json"),
                             rig_copy("vocab.bpe", "gpt2-vocab/merges.txt"), rig.folder};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        cr_expect_arr_eq(&rig_load(sources[i], NULL)->digest, &expected, sizeof expected, "%s", sources[i]);
}

Test(vocab_merges, bad_files_are_named) {
    const char *path = rig_write_json("vocab.json", "{'a': 0, 'b': 1, 'ab': 2}");
    expect_refusal(path, NULL, ERROR_NOT_FOUND, "merges.txt: no such file");
    rig_write("merges.txt", SPAN("#version: 0.2\na b\nb a\n"));
    expect_refusal(path, NULL, ERROR_INVALID_FILE, "merges.txt: line 3: \"ba\" is not in the vocabulary");
    rig_write("merges.txt", SPAN("a b\na"));
    expect_refusal(path, NULL, ERROR_INVALID_FILE, "merges.txt: line 2: expected two tokens");
    rig_write_json("vocab.json", "{'a': -1}");
    expect_refusal(path, NULL, ERROR_INVALID_FILE, "vocab.json: the id of \"a\": must be at least 0");
}

Test(vocab_merges, a_vocabulary_with_a_start_token_needs_a_class) {
    rig_write_json("vocab.json", "{'<s>': 0}");
    expect_refusal(rig_write("merges.txt", SPAN("#version: 0.2\n")), NULL, ERROR_INVALID_FILE, "tokenizer_class");
}
