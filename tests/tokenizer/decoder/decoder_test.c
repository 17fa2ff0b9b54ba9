#include "tests/support/tokenizer.h"

TestSuite(decoder, .init = rig_open, .fini = rig_close);

static const char *decode(const struct loaded_tokenizer *loaded, const int32_t *ids, size_t count, bool skip) {
    struct span text;
    return tokenizer_decode(loaded, ids, count, skip, &rig.arena, &text, &rig.err) ? text.data : rig.err.message;
}

Test(decoder, every_kind_equals_the_reference) {
    expect_reference_results("decoder");
}

Test(decoder, no_ids_give_no_text) {
    const char *sources[] = {FIXTURES "bert", FIXTURES "roberta", FIXTURES "unigram", FIXTURES "bpe.model", "byt5"};
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        cr_expect_str_eq(decode(rig_load(sources[i], NULL), NULL, 0, false), "");
}

Test(decoder, an_id_without_a_token_is_named) {
    const struct loaded_tokenizer *byt5 = rig_load("byt5", NULL);
    cr_expect_str_eq(decode(byt5, (int32_t[]){100, 384}, 2, false), "position 1: no token has the id 384");
    cr_expect_str_eq(decode(byt5, (int32_t[]){-1}, 1, true), "position 0: no token has the id -1");
    cr_expect_eq(rig.err.code, ERROR_INVALID_INPUT);
}

Test(decoder, the_empty_token_decodes) {
    const char *path = rig_patch(NULL, "{'model': {'type': 'WordLevel', 'vocab': {'a': 0, '': 1}, 'unk_token': 'a'}}");
    cr_expect_str_eq(decode(rig_load(path, NULL), (int32_t[]){0, 1, 0}, 3, true), "a  a");
}

Test(decoder, a_special_token_that_the_normalizer_changes_is_kept_as_in_the_reference) {
    const char *path = rig_patch(NULL, "{'model': {'type': 'WordLevel', 'vocab': {'a': 0}, 'unk_token': 'a'},"
                                       " 'normalizer': {'type': 'Lowercase'}, 'added_tokens': ["
                                       " {'content': '<B>', 'special': true, 'normalized': true},"
                                       " {'content': '<c>', 'special': true, 'normalized': true}]}");
    cr_expect_str_eq(decode(rig_load(path, NULL), (int32_t[]){0, 1, 2}, 3, true), "a <b>");
}

Test(decoder, a_piece_spelled_like_a_special_token_is_skipped_too) {
    const char *path = rig_patch(NULL, "{'model': {'vocab': [['<s>', 0], ['a', -1], ['<s>', -2]]},"
                                       " 'added_tokens': [{'content': '<s>', 'special': true}]}");
    cr_expect_str_eq(decode(rig_load(path, NULL), (int32_t[]){0, 1, 2}, 3, true), "a");
}

Test(decoder, half_a_character_gives_one_replacement_in_gpt2_and_two_in_sentencepiece) {
    const char *path = rig_patch(NULL, "{'model': {'vocab': {'ð': 0, 'Ł': 1}, 'merges': []},"
                                       " 'decoder': {'type': 'ByteLevel'}}");
    cr_expect_str_eq(decode(rig_load(path, NULL), (int32_t[]){0, 1}, 2, false), "\uFFFD");
    const struct loaded_tokenizer *bpe = rig_load(FIXTURES "bpe.model", NULL);
    const int32_t first_byte = 5;
    cr_assert(span_is(tokenizer_token(bpe->tokenizer, first_byte), "<0x00>"));
    cr_expect_str_eq(decode(bpe, (int32_t[]){first_byte + 0xF0, first_byte + 0x9F}, 2, false), "\uFFFD\uFFFD");
}
