#include "tests/support/tokenizer.h"

TestSuite(sentencepiece, .init = rig_open, .fini = rig_close);

/* A piece of one, two or three bytes with a type, and the ends of a file, in protobuf's wire format. */
#define PIECE_1(text, type) "\x0A\x05\x0A\x01" text "\x18" type
#define PIECE_2(text, type) "\x0A\x06\x0A\x02" text "\x18" type
#define NORMAL "\x01"
#define UNKNOWN "\x02"
#define UNUSED "\x05"
#define END_OF_BPE "\x12\x02\x18\x02\x1A\x00"

Test(sentencepiece, equals_the_library) {
    expect_reference_results("sentencepiece_model");
}

Test(sentencepiece, a_transformers_folder_is_converted_as_that_library_does_it) {
    expect_reference_results("converted_sentencepiece");
}

Test(sentencepiece, a_file_named_directly_is_read_alone) {
    const char *path = rig_copy("tokenizer.model", "bpe.model");
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'LlamaTokenizer', 'model_max_length': 7}");
    cr_expect_eq(rig_load(path, NULL)->max_length, 0);
    expect_refusal(rig.folder, NULL, ERROR_UNSUPPORTED, "\"LlamaTokenizer\" is supported only with a tokenizer.json");
}

Test(sentencepiece, control_text_is_a_control_id_only_on_request) {
    const struct loaded_tokenizer *loaded = rig_load(FIXTURES "unigram.model", NULL);
    cr_expect(loaded->split_special_tokens);
    cr_expect_null(strstr(rig_tokens(loaded, SPAN("a</s>b ＜/s＞"), true), "</s>"));
    cr_expect_not_null(strstr(rig_tokens(loaded, SPAN("a</s>b"), false), " </s> "));
}

Test(sentencepiece, a_file_cut_anywhere_is_refused) {
    struct span whole = rig_read(FIXTURES "char.model");
    for (size_t size = 1; size < whole.size; size += 1 + size / 50)
        expect_refusal(rig_write("cut.model", span_slice(whole, 0, size)), NULL, ERROR_INVALID_FILE, "cut short");
}

Test(sentencepiece, inconsistent_files_are_refused) {
    expect_refusal(rig_write("a.model", SPAN(PIECE_1("a", NORMAL) END_OF_BPE)), NULL, ERROR_INVALID_FILE,
                   "a.model: it has no unknown piece");
    expect_refusal(rig_write("a.model", SPAN(PIECE_1("a", UNKNOWN) PIECE_1("a", NORMAL) END_OF_BPE)), NULL,
                   ERROR_INVALID_FILE, "pieces 0 and 1 are both \"a\"");
    expect_refusal(rig_write("a.model", SPAN(PIECE_1("\xFF", UNKNOWN) END_OF_BPE)), NULL, ERROR_INVALID_FILE,
                   "piece 0");
}

Test(sentencepiece, merges_that_we_cannot_follow_are_refused) {
#define START PIECE_1("?", UNKNOWN) PIECE_1("a", NORMAL)
    expect_refusal(rig_write("a.model", SPAN(START PIECE_2("aa", UNUSED) END_OF_BPE)), NULL, ERROR_UNSUPPORTED,
                   "into an unused piece");
    expect_refusal(rig_write("a.model", SPAN(START PIECE_2("ab", NORMAL) END_OF_BPE)), NULL, ERROR_UNSUPPORTED,
                   "a character outside its vocabulary");
}

Test(sentencepiece, an_unknown_tokenset_is_refused) {
    expect_refusal(FIXTURES "bpe.model", &(struct load_options){.tokensets = rig_json("['box']")},
                   ERROR_INVALID_PARAMETER, "tokensets: expected \"loc\" or \"seg\", got \"box\"");
}
