/* Expected matches come from tokenizers 0.23.3 (Oniguruma) and tiktoken 0.14 (Rust). */
#include "lib/tokenizer/pattern.h"
#include "lib/tokenizer/pretokenizer/patterns.h"
#include "tests/support/stages.h"

#include <criterion/criterion.h>

struct example {
    const char *pattern, *text;
    const char *matches; /* Joined by "|". */
};

static bool find_all(struct stage_rig *rig, enum pattern_syntax syntax, const char *source, struct text text) {
    const struct pattern *pattern =
        pattern_build(&(struct pattern_spec){syntax, span_of(source)}, &rig->arena, &rig->err);
    return pattern && pattern_find_all(pattern, &rig->workspace, text_span(&text));
}

static void check(enum pattern_syntax syntax, struct example example) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    cr_assert(find_all(&rig, syntax, example.pattern, rig_text(&rig, span_of(example.text))), "%s", rig.err.message);
    const char *joined = "";
    for (size_t i = 0; i < rig.workspace.matches.count; i++) {
        struct match match = rig.workspace.matches.data[i];
        joined = arena_printf(&rig.arena, &rig.err, "%s%s%.*s", joined, i ? "|" : "", (int)(match.end - match.start),
                              example.text + match.start);
    }
    cr_expect_str_eq(joined, example.matches, "%s: %s", example.pattern, joined);
    stage_rig_close(&rig);
}

Test(pattern, oniguruma_dialect) {
    const struct example examples[] = {
        {"\\p{N}{1,3}+", "1234567", "1234567"},
        {"\\w$", "a\nb", "a|b"},
        {"^\\w", "a\nb", "a|b"},
        {"\\w+", "x²y e\u0301 ½", "x²y|e\u0301|½"},
        {"[[:alpha:]]+", "aé1", "aé"},
        {"ab{2}?", "a abb", "a|abb"},
        {"\\s+", "!\302\205!\u180E!\034!", "\302\205"},
        {"(?i:'s|'k)", "'S'ſ'\u212A", "'S|'ſ|'\u212A"},
        {"[\\p{L}&&[^\\p{Han}]]+", "a中é", "a|é"},
        {"(?>.+?|1) ", "abc d", "c "},
        {"(?:(?>\\D++|k?)\\s){2}", "a   1", ""},
        {"[\\w]+", "x²y", "x|y"},
        {"\\h+", "fg0 ", "f|0"},
        {"\\p{L}+", "a\U000105C0\U0001E6C0", "a\U000105C0"},
        {" ?[^(\\s|[.,!?…。])]+", "a, b…(c)", "a| b|c"},
        {"\\b.", "ab cé d", "a| |c| |d"},
        {"(?m:a.)|b.", "a\nb\n", "a\n"},
        {"(?<=\\d)[a-c]|x{,2}y", "1a2dxxxy", "a|xxy"},
        {"\\s+(?!\\S)|\\s+", "a   b", "  | "},
        {"\\x{1F600}|\\u00e9|a{", "😀éa{", "😀|é|a{"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        check(PATTERN_ONIGURUMA, examples[i]);
}

Test(pattern, rust_dialect) {
    const struct example examples[] = {
        {"\\p{N}{1,3}+", "1234567", "123|456|7"},
        {"\\w$", "a\nb", "b"},
        {"^\\w", "a\nb", "a"},
        {"\\w+", "x²y e\u0301 ½", "x|y|e\u0301"},
        {"[[:alpha:]]+", "aé1", "a"},
        {"ab{2}?", "a abb", "abb"},
        {"\\s+", "!\302\205!\u180E!\034!", "\302\205"},
        {"(?i:'s|'k)", "'S'ſ'\u212A", "'S|'ſ|'\u212A"},
        {"[\\p{L}&&[^\\p{Han}]]+", "a中é", "a|é"},
    };
    for (size_t i = 0; i < COUNT_OF(examples); i++)
        check(PATTERN_RUST, examples[i]);
}

Test(pattern, a_literal_has_no_syntax) {
    check(PATTERN_LITERAL, (struct example){"a.", "ab a.a.", "a.|a."});
}

Test(pattern, what_cannot_be_matched_exactly_is_refused_by_name) {
    const char *const refusals[][2] = {
        {"(a)\\1", "the escape \\1"},
        {"(?i:ss)", "the case of ss"},
        {"(?i:é)", "case beyond ASCII"},
        {"\\p{Klingon}", "'klingon'"},
        {"(?x) a", "(?x"},
        {"(a*)*", "what may be empty"},
        {"\\xE9", "a byte past ASCII"},
        {"(?<=a+)b", "lookbehind"},
        {"a(?i)b|c", "flags past the start"},
        {"[a", "unclosed ["},
        {"(a", "unclosed ("},
        {"((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((((", "deep nesting"},
        {"[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[", "deep nesting"},
    };
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(0));
        cr_expect_not(find_all(&rig, PATTERN_ONIGURUMA, refusals[i][0], rig_text(&rig, SPAN("a"))), "%s",
                      refusals[i][0]);
        cr_expect(rig.err.code == ERROR_UNSUPPORTED && strstr(rig.err.message, refusals[i][1]), "%s", rig.err.message);
        stage_rig_close(&rig);
    }
}

Test(pattern, a_run_too_long_for_the_machine_stack_is_matched_whole) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    struct text text = rig_repeated(&rig, "abé", 50000);
    cr_assert(find_all(&rig, PATTERN_ONIGURUMA, "(?:ab|é)+", text), "%s", rig.err.message);
    cr_assert_eq(rig.workspace.matches.count, 1);
    cr_assert_eq(rig.workspace.matches.data[0].end, text.size);
    stage_rig_close(&rig);
}

Test(pattern, endless_backtracking_is_an_error_and_not_a_miss) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    cr_assert_not(find_all(&rig, PATTERN_ONIGURUMA, "(?:a|aa)+[bc]", rig_repeated(&rig, "a", 100)));
    cr_assert_eq(rig.err.code, ERROR_INVALID_INPUT);
    stage_rig_close(&rig);
}

Test(pattern, reading_a_run_again_from_each_character_is_an_error) {
    static const char *const PATTERNS[] = {"\\s*[\\r\\n]+|\\s", "\\s*+x|\\s",    "\\s*?x|\\s",         "\\s(?=\\s*)",
                                           "(?:\\s*+x|\\s)+",   "(?:  )*+x|\\s", "\\s{0,60000}\\n|\\s"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS); i++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(0));
        cr_expect(find_all(&rig, PATTERN_ONIGURUMA, PATTERNS[i], rig_repeated(&rig, " ", 500)), "%s", PATTERNS[i]);
        cr_expect_not(find_all(&rig, PATTERN_ONIGURUMA, PATTERNS[i], rig_repeated(&rig, " ", 20000)), "%s",
                      PATTERNS[i]);
        cr_expect_eq(rig.err.code, ERROR_INVALID_INPUT);
        stage_rig_close(&rig);
    }
}

Test(pattern, texts_share_the_allowance_of_steps) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    size_t matched = 0;
    while (matched < 20 && find_all(&rig, PATTERN_ONIGURUMA, "\\s*\\n|\\s", rig_repeated(&rig, " ", 2000)))
        matched++;
    cr_expect(matched > 0 && matched < 20, "%zu", matched);
    stage_rig_close(&rig);
}

Test(pattern, real_patterns_take_long_runs_of_one_character) {
    static const char *const PATTERNS[] = {GPT2_PATTERN, CL100K_PATTERN, LLAMA3_PATTERN, O200K_PATTERN};
    static const char *const CHARACTERS[] = {" ", "\n", "a", "A", "1", "!", "中"};
    for (size_t i = 0; i < COUNT_OF(PATTERNS) * COUNT_OF(CHARACTERS); i++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(0));
        struct text text = rig_repeated(&rig, CHARACTERS[i % COUNT_OF(CHARACTERS)], 50000);
        cr_expect(find_all(&rig, PATTERN_RUST, PATTERNS[i / COUNT_OF(CHARACTERS)], text), "%zu: %s", i,
                  rig.err.message);
        stage_rig_close(&rig);
    }
}
