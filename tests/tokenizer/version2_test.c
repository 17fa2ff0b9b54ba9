/* A version 2.0 file follows the rules of tokenizers 1.0, and a version 1.0 file that of 0.23. */
#include "tests/support/tokenizer.h"

TestSuite(version2, .init = rig_open, .fini = rig_close);

/* The tokens of `text` are the words that the stages leave, which are all the vocabulary holds besides "?". */
static void check_version(int version, const char *stages, const char *text, const char *words) {
    const char *vocabulary = "'?': 0";
    int id = 1;
    for (const char *word = words; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        cr_assert(vocabulary = arena_printf(&rig.arena, &rig.err, "%s, '%.*s': %d", vocabulary, size, word, id++));
        word += size;
    }
    const char *patch =
        arena_printf(&rig.arena, &rig.err,
                     "{'version': '%d.0', 'model': {'type': 'WordLevel', 'unk_token': '?', 'vocab': {%s}}, %s}",
                     version, vocabulary, stages);
    cr_assert(patch);
    cr_expect_str_eq(rig_tokens(rig_load(rig_patch(NULL, patch), NULL), span_of(text), false), words, "%s", patch);
}

static void check(const char *stages, const char *text, const char *older, const char *newer) {
    check_version(1, stages, text, older);
    check_version(2, stages, text, newer);
}

Test(version2, more_characters_decompose) {
    check("'normalizer': {'type': 'NFKC'}", "\u32FF", "\u32FF", "\u4EE4\u548C");
    check("'normalizer': {'type': 'NFD'}", "\U00011938\u0301", "\U00011938\u0301", "\U00011935\U00011930\u0301");
}

Test(version2, more_marks_reorder) {
    check("'normalizer': {'type': 'NFD'}", "\u00E1\u1DFA", "a\u0301\u1DFA", "a\u1DFA\u0301");
    check("'normalizer': {'type': 'NFC'}", "a\u1DFA\u0301", "a\u1DFA\u0301", "\u00E1\u1DFA");
}

Test(version2, more_pairs_compose) {
    check("'normalizer': {'type': 'NFC'}", "\U00011935\U00011930", "\U00011935\U00011930", "\U00011938");
    check("'normalizer': {'type': 'NFC'}", "\U000105D2\u0307", "\U000105D2\u0307", "\U000105C9");
}

Test(version2, more_letters_have_a_lower_case) {
    check("'normalizer': {'type': 'Lowercase'}", "\uA7DD", "\uA7DD", "\u0277");
}

Test(version2, more_characters_are_digits) {
    check("'pre_tokenizer': {'type': 'Digits', 'individual_digits': true}", "a\U0001263F", "a\U0001263F",
          "a \U0001263F");
}

Test(version2, recent_marks_do_not_extend_a_single_word) {
    check("'added_tokens': [{'id': 1, 'content': 'zq', 'single_word': true}]", "zq\u07FD", "zq\u07FD", "zq \u07FD");
}

Test(version2, a_match_inside_a_word_hides_no_other) {
    check("'added_tokens': [{'id': 1, 'content': '--', 'single_word': true}]", "r---", "r---", "r- --");
}

Test(version2, stripped_white_space_is_not_matched_again) {
    check("'added_tokens': [{'id': 1, 'content': '\u2003', 'rstrip': true}]", "\u2003\u2003", "\u2003 \u2003",
          "\u2003");
}
