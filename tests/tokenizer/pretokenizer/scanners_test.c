/* Each scanner against the pattern that defines it, on text that crosses blocks in every way. */
#include "lib/tokenizer/pretokenizer/general.h"
#include "lib/tokenizer/pretokenizer/patterns.h"
#include "tests/support/stages.h"

#include <criterion/criterion.h>

enum { ROUNDS = 1500 };

static size_t random_below(uint64_t *state, size_t limit) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (*state >> 33) % limit;
}

/* A few pieces make up each text, so that rare pairs meet and awkward ones are often absent. */
static struct text random_text(struct stage_rig *rig, uint64_t *state) {
    static const char *const PIECES[] = {" ",  " ", " ", "a",  "s",          "ll",     "B",      "7",      "'",
                                         "!",  "/", "_", "\n", "\r",         "\t",     "\001",   "é",      "É",
                                         "я",  "Я", "ſ", "ǅ",  "中",         "한",     "ก",      "\u0301", "\u0E48",
                                         "，", "…", "€", "😀",  "\U00020000", "\u00A0", "\u3000", "½",      "５"};
    const char *chosen[7];
    for (size_t i = 0; i < COUNT_OF(chosen); i++)
        chosen[i] = PIECES[random_below(state, COUNT_OF(PIECES))];
    byte_vector bytes = {0};
    bool ok = true;
    for (size_t runs = 1 + random_below(state, 90); runs > 0; runs--) {
        struct span piece = span_of(chosen[random_below(state, COUNT_OF(chosen))]);
        for (size_t count = random_below(state, 12) ? 1 : 1 + random_below(state, 70); count > 0; count--)
            ok &= bytes_append(&rig->arena, &bytes, piece, &rig->err);
    }
    cr_assert(ok);
    return rig_text(rig, bytes_span(&bytes));
}

static struct words split(struct stage_rig *rig, const struct pretokenizer *stage, struct text text) {
    struct words whole = {0}, parts = {0};
    cr_assert(words_add(&rig->workspace, &whole, 0, text.size) &&
              stage->apply(stage, &rig->workspace, &text, &whole, &parts));
    return parts;
}

static bool same_words(const struct words *a, const struct words *b) {
    bool same = a->starts.count == b->starts.count;
    for (size_t i = 0; same && i < a->starts.count; i++)
        same = a->starts.data[i] == b->starts.data[i] && a->ends.data[i] == b->ends.data[i];
    return same;
}

static struct pretokenizer_spec matches_of(enum pattern_syntax syntax, const char *pattern) {
    return (struct pretokenizer_spec){PRETOKENIZER_SPLIT, {syntax, span_of(pattern)}, SPLIT_REMOVED, .invert = true};
}

static void compare(struct pretokenizer_spec scanned, struct pretokenizer_spec matched) {
    uint64_t state = 1;
    for (size_t cpu = 0; cpu_at(cpu); cpu++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(cpu));
        const struct pretokenizer *scanner = pretokenizer_build(&scanned, &rig.arena, &rig.err);
        const struct pretokenizer *twin = split_build(&matched, &rig.arena, &rig.err);
        cr_assert(scanner && twin && scanner->apply != twin->apply, "%s", rig.err.message);
        for (size_t round = 0; round < ROUNDS; round++) {
            struct text text = random_text(&rig, &state);
            struct words found = split(&rig, scanner, text), expected = split(&rig, twin, text);
            cr_assert(same_words(&found, &expected), "%s on '%s'", matched.pattern.text.data, text.data);
        }
        stage_rig_close(&rig);
    }
}

Test(scanners, known_patterns_split_as_the_regex_engine_does) {
    const struct pretokenizer_spec specs[] = {
        matches_of(PATTERN_ONIGURUMA, GPT2_PATTERN), matches_of(PATTERN_RUST, R50K_PATTERN),
        matches_of(PATTERN_RUST, CL100K_PATTERN),    matches_of(PATTERN_ONIGURUMA, LLAMA3_PATTERN),
        matches_of(PATTERN_ONIGURUMA, QWEN_PATTERN), matches_of(PATTERN_RUST, O200K_PATTERN),
    };
    for (size_t i = 0; i < COUNT_OF(specs); i++)
        compare(specs[i], specs[i]);
}

#define PUNCTUATION "[[:punct:]，…]"
#define IDEOGRAPHS "中\U00020000"

Test(scanners, white_space_splitters_split_as_their_patterns_do) {
    compare((struct pretokenizer_spec){PRETOKENIZER_WHITESPACE_SPLIT}, matches_of(PATTERN_RUST, "\\S+"));
    compare((struct pretokenizer_spec){PRETOKENIZER_WHITESPACE}, matches_of(PATTERN_RUST, "\\w+|[^\\w\\s]+"));
    compare((struct pretokenizer_spec){PRETOKENIZER_BERT}, matches_of(PATTERN_RUST, "[^\\s" PUNCTUATION "]+|\\S"));
    compare((struct pretokenizer_spec){PRETOKENIZER_BERT, .isolates_ideographs = true},
            matches_of(PATTERN_RUST, "[^\\s" PUNCTUATION IDEOGRAPHS "]+|\\S"));
}
