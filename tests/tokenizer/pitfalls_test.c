/* The places where other implementations part from the reference. Expected values are those of tokenizers 0.23 and
 * sentencepiece, but for the two differences that docs/models.md states. Truncation is with `assemble`'s tests. */
#include "tests/support/tokenizer.h"

TestSuite(pitfalls, .init = rig_open, .fini = rig_close);

#define BERT_PIECES                                                                                                         \
    "[UNK]\n[CLS]\n[SEP]\na\nb\nx\ny\nab\nex\nxe\nsk\n##oda\nο\n##δ\n##ο\n##σ\n##ς\nか\n\u1112\n##\u1161\n##\u11AB\n" \
    "5\n$\n+\n€\n##6\ncat\nя\n##я\n[\n]\nsep\nzq\n_\n.\n"
#define PREFIX_MODEL                                                                                                   \
    "'model': {'vocab': {'▁': 0, 'a': 1}, 'merges': []}, 'added_tokens': [{'content': '<s>', 'special': true}]"
#define ABC_MODEL "'vocab': {'a': 0, 'b': 1, 'c': 2, 'ab': 3, 'abc': 4, 'aa': 5}"
#define ONE_TOKEN_A_WORD "'model': {'type': 'WordLevel', 'vocab': {'w': 0}, 'unk_token': 'w'}"

static const struct loaded_tokenizer *from_json(const char *document) {
    return rig_load(rig_write_json("tokenizer.json", document), NULL);
}

static const struct loaded_tokenizer *bert(void) {
    return rig_load(rig_write("vocab.txt", SPAN(BERT_PIECES)), "{'do_lower_case': true}");
}

static const struct loaded_tokenizer *splitting_on(const char *pattern) {
    return from_json(arena_printf(&rig.arena, &rig.err,
                                  "{" ONE_TOKEN_A_WORD ", 'pre_tokenizer': {'type': 'Split', "
                                  "'behavior': 'Isolated', 'invert': false, 'pattern': {'Regex': '%s'}}}",
                                  pattern));
}

Test(pitfalls, bert_sees_unicode_8) {
    expect_spans(bert(), "a\u2E43b", "[UNK](0,3)");
    expect_spans(bert(), "a\u07FDb", "[UNK](0,3)");
}

Test(pitfalls, normal_forms_see_unicode_9) {
    const char *model = "'model': {'vocab': {'a': 0, '\u0301': 1, '\u1DFA': 2, '\u32FF': 3}, 'merges': []}";
    expect_tokens(from_json(arena_printf(&rig.arena, &rig.err, "{%s, 'normalizer': {'type': 'NFKC'}}", model)),
                  "\u32FF", "\u32FF");
    expect_tokens(from_json(arena_printf(&rig.arena, &rig.err, "{%s, 'normalizer': {'type': 'NFD'}}", model)),
                  "a\u0301\u1DFA", "a \u0301 \u1DFA");
}

Test(pitfalls, nfkc_grows_three_bytes_to_eighteen_characters) {
    const struct loaded_tokenizer *loaded = from_json("{'model': {'vocab': {'w': 0}, 'unk_token': 'w', 'merges': []},"
                                                      " 'normalizer': {'type': 'NFKC'}}");
    expect_tokens(loaded, "\uFDFA", "w w w w w w w w w w w w w w w w w w");
}

Test(pitfalls, bert_deletes_controls) {
    const struct loaded_tokenizer *loaded = bert();
    const struct span texts[] = {SPAN("a\vb"),     SPAN("a\302\205b"), SPAN("a\u200Bb"),
                                 SPAN("a\u00ADb"), SPAN("a\0b"),       SPAN("a\uE000b")};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        cr_expect_str_eq(rig_spans(loaded, texts[i]), "ab(0,3)");
    expect_tokens(loaded, "a\u2028b", "a b");
    expect_tokens(loaded, "a\u0378b", "[UNK]");
}

Test(pitfalls, bert_decomposes_and_lowercases_one_character_at_a_time) {
    const struct loaded_tokenizer *loaded = bert();
    expect_tokens(loaded, "Škoda", "sk ##oda");
    expect_tokens(loaded, "ΟΔΟΣ", "ο ##δ ##ο ##σ");
    expect_tokens(loaded, "が", "か");
    expect_spans(loaded, "한", "\u1112(0,1) ##\u1161(0,1) ##\u11AB(0,1)");
    expect_tokens(loaded, "a\U0002B820b", "[UNK]");
    expect_tokens(loaded, "a\U0002B920b", "a [UNK] b");
}

Test(pitfalls, wordpiece_fails_a_whole_word_and_counts_characters) {
    const struct loaded_tokenizer *loaded = bert();
    expect_tokens(loaded, "5$+€6", "5 $ + € ##6");
    expect_spans(loaded, "cat🦩", "[UNK](0,4)");
    byte_vector word = {0};
    for (int i = 0; i < 101; i++)
        cr_assert(bytes_append(&rig.arena, &word, SPAN("я"), &rig.err));
    cr_expect_str_eq(rig_tokens(loaded, bytes_span(&word), false), "[UNK]");
    word.count -= strlen("я");
    cr_expect_eq(strlen(rig_tokens(loaded, bytes_span(&word), false)), strlen("я") + 99 * strlen(" ##я"));
}

Test(pitfalls, gpt2_splits) {
    const struct loaded_tokenizer *gpt2 = from_json("{" ONE_TOKEN_A_WORD ", 'pre_tokenizer': {'type': 'ByteLevel', "
                                                    "'add_prefix_space': false, 'trim_offsets': false}}");
    expect_spans(gpt2, "a  b", "w(0,1) w(1,2) w(2,4)");
    expect_tokens(gpt2, "!\302\205!", "w w w");
    expect_tokens(gpt2, "!\u180E!", "w");
    expect_tokens(gpt2, "!\x1C!", "w");
    expect_spans(gpt2, "WE'RE", "w(0,2) w(2,3) w(3,5)");
}

Test(pitfalls, patterns_are_in_oniguruma_s_dialect) {
    expect_spans(splitting_on("(?i:`s|`re)|\\\\p{L}+"), "WE'RE'\u017Fo", "w(0,2) w(2,5) w(5,7) w(7,8)");
    expect_spans(splitting_on("\\\\p{N}{1,3}+"), "1234567", "w(0,7)");
    expect_spans(splitting_on("a$"), "ba\nb", "w(0,1) w(1,2) w(2,4)");
    expect_spans(splitting_on("\\\\h"), "xfx x", "w(0,1) w(1,2) w(2,5)");
}

Test(pitfalls, bpe_follows_its_merges_in_either_spelling) {
    expect_tokens(from_json("{'model': {" ABC_MODEL ", 'merges': ['a b']}}"), "abc", "ab c");
    expect_tokens(from_json("{'model': {" ABC_MODEL ", 'merges': [['a', 'b']], 'ignore_merges': true}}"), "abc", "abc");
    expect_tokens(from_json("{'model': {" ABC_MODEL ", 'merges': [['a', 'a']]}}"), "aaa", "aa a");
    expect_spans(from_json("{'model': {" ABC_MODEL ", 'merges': ['a b']}}"), "a?b", "ab(0,2)");
}

Test(pitfalls, each_way_of_adding_a_prefix_differs) {
    const struct loaded_tokenizer *always =
        from_json("{" PREFIX_MODEL ", 'pre_tokenizer': {'type': 'Metaspace', 'replacement': '▁'}}");
    const struct loaded_tokenizer *first = from_json("{" PREFIX_MODEL ", 'pre_tokenizer': {'type': 'Metaspace', "
                                                     "'replacement': '▁', 'prepend_scheme': 'first'}}");
    const struct loaded_tokenizer *prepend = from_json(
        "{" PREFIX_MODEL ", 'normalizer': {'type': 'Sequence', 'normalizers': ["
        "{'type': 'Prepend', 'prepend': '▁'}, {'type': 'Replace', 'pattern': {'String': ' '}, 'content': '▁'}]}}");
    expect_tokens(always, " a", "▁ a");
    expect_tokens(first, " a", "▁ a");
    expect_tokens(prepend, " a", "▁ ▁ a");
    expect_tokens(always, "a<s>a", "▁ a <s> ▁ a");
    expect_tokens(first, "a<s>a", "▁ a <s> a");
    expect_tokens(prepend, "a<s>a", "▁ a <s> ▁ a");
}

Test(pitfalls, all_that_comes_from_the_first_character_counts_as_first) {
    const struct loaded_tokenizer *loaded =
        from_json("{'model': {'type': 'BPE', 'vocab': {'_': 0, 'Ã': 1, '©': 2, 'a': 3}, 'merges': []},"
                  " 'normalizer': {'type': 'ByteLevel'}, 'pre_tokenizer': {'type': 'Sequence', 'pretokenizers': ["
                  "{'type': 'FixedLength', 'length': 1}, {'type': 'Metaspace', 'replacement': '_', 'prepend_scheme': "
                  "'first'}]}}");
    expect_tokens(loaded, "éé", "_ Ã _ © Ã ©");
    expect_tokens(loaded, "aé", "_ a Ã ©");
}

Test(pitfalls, unigram_fuses_unknown_characters) {
    cr_expect_not_null(strstr(rig_spans(rig_load(FIXTURES "unigram", NULL), SPAN("a漢字b")), " <unk>(1,3) "));
    cr_expect_not_null(strstr(rig_spans(rig_load(FIXTURES "unigram.model", NULL), SPAN("a漢字b")), " <unk>(1,3) "));
}

Test(pitfalls, a_character_map_takes_the_shortest_rule_where_sentencepiece_takes_the_longest) {
    const struct loaded_tokenizer *converted = rig_load(FIXTURES "unigram", NULL);
    const struct loaded_tokenizer *original = rig_load(FIXTURES "unigram.model", NULL);
    cr_expect_str_eq(rig_tokens(converted, SPAN("ａ\u0301"), false), rig_tokens(converted, SPAN("a"), false));
    cr_expect_str_eq(rig_tokens(original, SPAN("ａ\u0301"), false), rig_tokens(original, SPAN("á"), false));
    cr_expect_str_neq(rig_tokens(original, SPAN("a"), false), rig_tokens(original, SPAN("á"), false));
}

Test(pitfalls, offsets_keep_the_reference_s_oddities) {
    expect_spans(bert(), "e\u0301x", "ex(0,3)");
    expect_spans(bert(), "xe\u0301", "xe(0,2)");
    expect_spans(rig_load(FIXTURES "gpt2-vocab", NULL), "🦩", "ð(0,1) Ł(0,1) ¦(0,1) ©(0,1)");
    expect_spans(rig_load(FIXTURES "roberta", NULL), "a  b", "a(0,1) Ġ(2,2) Ġb(3,4)");
}

Test(pitfalls, byte_fallback_has_three_kinds_of_span) {
    expect_spans(from_json("{'model': {'vocab': {'<0xC3>': 0, '<0xA9>': 1}, 'merges': [], 'byte_fallback': true}}"),
                 "éé", "<0xC3>(0,1) <0xA9>(0,1) <0xC3>(1,2) <0xA9>(1,2)");
    expect_spans(
        from_json("{'model': {'vocab': [['?', 0], ['<0xC3>', 0], ['<0xA9>', 0]], 'unk_id': 0, 'byte_fallback': true}}"),
        "éé", "<0xC3>(0,2) <0xA9>(0,2) <0xC3>(0,2) <0xA9>(0,2)");
    expect_spans(rig_load(FIXTURES "bpe.model", NULL), "ß", "▁(0,0) <0xC3>(0,0) <0x9F>(0,1)");
}

/* Here the reference is off by one, and we are not. */
Test(pitfalls, a_deleted_first_character_does_not_shift_offsets) {
    const struct loaded_tokenizer *loaded = rig_load(FIXTURES "unigram", NULL);
    cr_expect(span_ends_with(span_of(rig_spans(loaded, SPAN("\001ab cq"))), SPAN("q(5,6)")));
}

Test(pitfalls, added_tokens_strip_white_space_and_respect_words) {
    const struct loaded_tokenizer *roberta = rig_load(FIXTURES "roberta", NULL);
    expect_tokens(roberta, "a \u00A0<mask> a", "a <mask> Ġa");
    expect_tokens(roberta, "a\u200B<mask>", "a â Ģ ĭ <mask>");
    expect_tokens(bert(), "[SEP] [sep]", "[SEP] [ sep ]");
    rig_write("vocab.txt", SPAN("[UNK]\n[CLS]\n[SEP]\nz\n##q\n_\n.\n"));
    rig_write_json("tokenizer_config.json",
                   "{'do_lower_case': true, 'added_tokens_decoder': {'7': {'content': 'zq', 'single_word': true}}}");
    expect_tokens(rig_load(rig.folder, NULL), "ZQ zq_ zq.", "zq z ##q _ zq .");
}

Test(pitfalls, nul_is_text) {
    expect_tokens(rig_load(FIXTURES "gpt2-vocab", NULL), "a\0", "a Ā");
}

/* The reference yields </s> for these even with its switch on, and we do not. */
Test(pitfalls, split_special_tokens_is_airtight) {
    const struct loaded_tokenizer *unigram = rig_load(FIXTURES "unigram", NULL);
    cr_expect_not_null(strstr(rig_tokens(unigram, SPAN("＜/s＞"), false), "</s>"));
    cr_expect_null(strstr(rig_tokens(unigram, SPAN("a</s>b ＜/s＞"), true), "</s>"));
    cr_expect_str_eq(rig_tokens(bert(), SPAN("x [SEP] y"), true), "x [ sep ] y");
}
