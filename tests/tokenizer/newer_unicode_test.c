/* A version 2.0 file follows the Unicode of tokenizers 1.0, and a version 1.0 file that of 0.23. */
#include "tests/support/tokenizer.h"

#include <stdio.h>

TestSuite(newer_unicode, .init = rig_open, .fini = rig_close);

/* Unigram shows unknown text as it stands, so each token here is a word after the stages. */
static void check(const char *stages, const char *text, const char *older, const char *newer) {
    for (int version = 1; version <= 2; version++) {
        char patch[512];
        (void)snprintf(patch, sizeof patch,
                       "{'version': '%d.0', 'model': {'type': 'Unigram', 'unk_id': 0, 'vocab': [['?', 0]]}, %s}",
                       version, stages);
        const struct loaded_tokenizer *loaded = rig_load(rig_patch(NULL, patch), NULL);
        cr_expect_str_eq(rig_tokens(loaded, span_of(text), false), version == 1 ? older : newer, "%s", patch);
    }
}

Test(newer_unicode, more_characters_decompose) {
    check("'normalizer': {'type': 'NFKC'}", "\u32FF", "\u32FF", "\u4EE4\u548C");
    check("'normalizer': {'type': 'NFD'}", "\U00011938\u0301", "\U00011938\u0301", "\U00011935\U00011930\u0301");
}

Test(newer_unicode, more_marks_reorder) {
    check("'normalizer': {'type': 'NFD'}", "\u00E1\u1DFA", "a\u0301\u1DFA", "a\u1DFA\u0301");
    check("'normalizer': {'type': 'NFC'}", "a\u1DFA\u0301", "a\u1DFA\u0301", "\u00E1\u1DFA");
}

Test(newer_unicode, more_pairs_compose) {
    check("'normalizer': {'type': 'NFC'}", "\U00011935\U00011930", "\U00011935\U00011930", "\U00011938");
    check("'normalizer': {'type': 'NFC'}", "\U000105D2\u0307", "\U000105D2\u0307", "\U000105C9");
}

Test(newer_unicode, more_letters_have_a_lower_case) {
    check("'normalizer': {'type': 'Lowercase'}", "\uA7DD", "\uA7DD", "\u0277");
}

Test(newer_unicode, more_characters_are_digits) {
    check("'pre_tokenizer': {'type': 'Digits', 'individual_digits': true}", "a\U0001223F", "a\U0001223F",
          "a \U0001223F");
}

Test(newer_unicode, recent_marks_do_not_extend_a_single_word) {
    check("'added_tokens': [{'id': 1, 'content': 'zq', 'single_word': true}]", "zq\u07FD", "zq\u07FD", "zq \u07FD");
}
