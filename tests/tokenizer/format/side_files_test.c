#include "tests/support/tokenizer.h"

TestSuite(side_files, .init = rig_open, .fini = rig_close);

static const struct loaded_tokenizer *bert_with(const char *name, const char *document) {
    rig_copy("tokenizer.json", "bert/tokenizer.json");
    rig_write_json(name, document);
    return rig_load(rig.folder, NULL);
}

Test(side_files, the_model_type_decides_on_token_types) {
    cr_expect(bert_with("config.json", "{'model_type': 'bert'}")->has_token_type_ids);
    cr_expect_not(bert_with("config.json", "{'model_type': 'distilbert'}")->has_token_type_ids);
    cr_expect(bert_with("config.json", "{'model_type': 'new', 'type_vocab_size': 2}")->has_token_type_ids);
    cr_expect_not(bert_with("config.json", "{'model_type': 'new'}")->has_token_type_ids);
    cr_expect_not(rig_load(FIXTURES "roberta", NULL)->has_token_type_ids);
}

Test(side_files, an_enormous_limit_is_none) {
    cr_expect_eq(
        bert_with("tokenizer_config.json", "{'model_max_length': 1000000000000000019884624838656}")->max_length, 0);
    cr_expect_eq(bert_with("tokenizer_config.json", "{'model_max_length': 9, 'max_len': 8}")->max_length, 9);
}

Test(side_files, tokenizer_json_decides_the_ids) {
    expect_tokens(bert_with("tokenizer_config.json", "{'do_lower_case': false}"), "A", "a");
    expect_tokens(rig_load(rig.folder, "{'do_lower_case': false}"), "A", "[UNK]");
}

Test(side_files, the_pad_id_is_the_pad_token_or_else_the_end_token) {
    cr_expect_eq(rig_load(FIXTURES "roberta", NULL)->pad_id, 1);
    cr_expect_eq(bert_with("tokenizer_config.json", "{'eos_token': '[SEP]'}")->pad_id, 3);
}

Test(side_files, saved_padding_gives_its_token_and_side) {
    const char *path = rig_patch("roberta/tokenizer.json", "{'padding': {'direction': 'Left', 'pad_token': '<pad>'}}");
    const struct loaded_tokenizer *loaded = rig_load(path, NULL);
    cr_expect(loaded->pad_id == 1 && loaded->pads_left);
}

Test(side_files, llama_pads_left_unless_the_file_is_byte_level) {
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'LlamaTokenizerFast'}");
    cr_expect(rig_load(rig_copy("tokenizer.json", "unigram/tokenizer.json"), NULL)->pads_left);
    cr_expect_not(rig_load(rig_copy("tokenizer.json", "roberta/tokenizer.json"), NULL)->pads_left);
}

Test(side_files, sentence_transformers_sets_the_limit_and_lowercases) {
    rig_copy("tokenizer.json", "roberta/tokenizer.json");
    rig_copy("tokenizer_config.json", "roberta/tokenizer_config.json");
    rig_write_json("sentence_bert_config.json", "{'max_seq_length': 256, 'do_lower_case': true}");
    const struct loaded_tokenizer *with = rig_load(rig.folder, NULL);
    const struct loaded_tokenizer *without = rig_load(rig.folder, "{'sentence_transformers': false}");
    cr_expect(with->max_length == 256 && without->max_length == 512);
    expect_tokens(with, "Q", "q");
    expect_tokens(without, "Q", "Q");
    rig_write_json("sentence_bert_config.json", "{}");
    cr_expect_eq(bert_with("config.json", "{'max_position_embeddings': 128}")->max_length, 128);
    rig_write_json("config_sentence_transformers.json", "{'default_prompt_name': 'q', 'prompts': {'q': 'query: '}}");
    expect_refusal(rig.folder, NULL, ERROR_UNSUPPORTED, "the default prompt \"query: \"");
}

Test(side_files, a_class_that_exists_only_in_python_is_refused) {
    rig_copy("vocab.txt", "bert-vocab/vocab.txt");
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'BertJapaneseTokenizer'}");
    expect_refusal(rig.folder, NULL, ERROR_UNSUPPORTED, "\"BertJapaneseTokenizer\" is not supported");
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'MyTokenizer'}");
    expect_refusal(rig.folder, NULL, ERROR_UNSUPPORTED, "\"MyTokenizer\" is supported only with a tokenizer.json");
}

Test(side_files, xlnet_pads_token_types_with_3) {
    rig_copy("tokenizer.json", "unigram/tokenizer.json");
    rig_write_json("tokenizer_config.json", "{'tokenizer_class': 'XLNetTokenizer'}");
    cr_expect_eq(rig_load(rig.folder, NULL)->pad_type_id, 3);
}

Test(side_files, a_broken_one_fails_the_load) {
    rig_copy("tokenizer.json", "bert/tokenizer.json");
    rig_write_json("tokenizer_config.json", "{'padding_side': 'up'}");
    expect_refusal(rig.folder, NULL, ERROR_INVALID_FILE, "tokenizer_config.json: padding_side: expected \"right\" or");
    rig_write_json("tokenizer_config.json", "{'pad_token': 0}");
    expect_refusal(rig.folder, NULL, ERROR_INVALID_FILE, "tokenizer_config.json: pad_token: expected");
    rig_write_json("tokenizer_config.json", "");
    expect_refusal(rig.folder, NULL, ERROR_INVALID_FILE, "tokenizer_config.json: the text is empty");
}
