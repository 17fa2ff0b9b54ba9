/* Expected parts come from tokenizers 0.23.3. */
#include "lib/tokenizer/pretokenizer/general.h"
#include "tests/support/stages.h"

#include <criterion/criterion.h>

typedef const struct pretokenizer *builder(const struct pretokenizer_spec *, struct arena *, struct error *);

/* The word lies inside a longer text. `expected` is its parts, joined by "|". */
static void check(builder *build, struct pretokenizer_spec spec, const char *word, const char *expected) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    const struct pretokenizer *stage = build(&spec, &rig.arena, &rig.err);
    cr_assert_not_null(stage, "%s", rig.err.message);
    struct text text = rig_text(&rig, span_of(arena_printf(&rig.arena, &rig.err, "1-%s-1", word)));
    struct words words = {0}, parts = {0};
    cr_assert(words_add(&rig.workspace, &words, 2, text.size - 2) &&
              stage->apply(stage, &rig.workspace, &text, &words, &parts));
    const char *joined = "";
    for (size_t i = 0; i < parts.starts.count; i++)
        joined = arena_printf(&rig.arena, &rig.err, "%s%s%.*s", joined, i ? "|" : "",
                              (int)(parts.ends.data[i] - parts.starts.data[i]), text.data + parts.starts.data[i]);
    cr_expect_str_eq(joined, expected, "%s: %s", word, joined);
    stage_rig_close(&rig);
}

Test(general_pretokenizers, split_in_every_behavior) {
    const struct pattern_spec dash = {PATTERN_LITERAL, SPAN("-")};
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_REMOVED}, "-a--bc-", "a|bc");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_ISOLATED}, "-a--bc-",
          "-|a|-|-|bc|-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_MERGED_WITH_PREVIOUS}, "-a--bc-",
          "-|a-|-|bc-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_MERGED_WITH_NEXT}, "-a--bc-",
          "-a|-|-bc|-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_CONTIGUOUS}, "-a--bc-",
          "-|a|--|bc|-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_REMOVED, .invert = true},
          "-a--bc-", "-|-|-|-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_ISOLATED, .invert = true},
          "-a--bc-", "-|a|-|-|bc|-");
    check(split_build,
          (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_MERGED_WITH_PREVIOUS, .invert = true},
          "-a--bc-", "-a|-|-bc|-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_MERGED_WITH_NEXT, .invert = true},
          "-a--bc-", "-|a-|-|bc-");
    check(split_build, (struct pretokenizer_spec){.pattern = dash, .behavior = SPLIT_CONTIGUOUS, .invert = true},
          "-a--bc-", "-|a|--|bc|-");
}

Test(general_pretokenizers, an_empty_match_cuts_too) {
    const struct pattern_spec dashes = {PATTERN_ONIGURUMA, SPAN("-*")};
    check(split_build, (struct pretokenizer_spec){.pattern = dashes, .behavior = SPLIT_REMOVED}, "aé--b", "a|é|b");
    check(split_build, (struct pretokenizer_spec){.pattern = dashes, .behavior = SPLIT_ISOLATED}, "aé--b", "a|é|--|b");
    check(split_build, (struct pretokenizer_spec){.pattern = dashes, .behavior = SPLIT_MERGED_WITH_PREVIOUS}, "aé--b",
          "a|é--|b");
    check(split_build, (struct pretokenizer_spec){.pattern = dashes, .behavior = SPLIT_MERGED_WITH_NEXT}, "aé--b",
          "a|é|--b");
    check(split_build, (struct pretokenizer_spec){.pattern = dashes, .behavior = SPLIT_CONTIGUOUS}, "aé--b",
          "a|é|--|b");
}

Test(general_pretokenizers, punctuation_is_that_of_unicode_8) {
    check(punctuation_build, (struct pretokenizer_spec){.behavior = SPLIT_ISOLATED}, "5$+€6…a⹃b",
          "5|$|+|€6|…|a⹃b");
}

/* From tokenizers 1.0.1. */
Test(general_pretokenizers, newer_punctuation_gains_and_loses_characters) {
    check(punctuation_build, (struct pretokenizer_spec){.behavior = SPLIT_ISOLATED, .newer_unicode = true},
          "\u2E43ts\u166D", "\u2E43|ts\u166D");
}

Test(general_pretokenizers, digits_are_all_numerics) {
    check(digits_build, (struct pretokenizer_spec){.behavior = SPLIT_ISOLATED}, "a12½b\u0663", "a|1|2|½|b|\u0663");
    check(digits_build, (struct pretokenizer_spec){.behavior = SPLIT_CONTIGUOUS}, "a12½b\u0663", "a|12½|b|\u0663");
}

Test(general_pretokenizers, unicode_scripts_join_kana_with_han_and_drop_leading_spaces) {
    check(unicode_scripts_build, (struct pretokenizer_spec){0}, "  どこカーで生れ。Yes да",
          "どこカーで生れ|。|Yes |да");
}

Test(general_pretokenizers, fixed_length_counts_characters) {
    check(fixed_length_build, (struct pretokenizer_spec){.length = 2}, "aé中😀b", "aé|中😀|b");
}
