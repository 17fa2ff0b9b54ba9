/* Expected texts and origins come from tokenizers 0.23.3 and sentencepiece 0.2.3. */
#include "lib/base/file.h"
#include "tests/support/stages.h"

#include <criterion/criterion.h>

struct example {
    struct span source;
    const char *result;
    const char *origins; /* The source character of each character, with "-" if the origin is empty. */
};

static bool run(struct stage_rig *rig, const struct normalizer_spec *specs, size_t count, struct text *text) {
    for (size_t i = 0; i < count && text->size; i++) {
        const struct normalizer *stage = normalizer_build(&specs[i], &rig->arena, &rig->err);
        if (!stage ||
            ((!stage->acts_on || stage->acts_on & text->traits) && !stage->apply(stage, &rig->workspace, text)))
            return false;
    }
    return true;
}

static const char *list_origins(struct stage_rig *rig, struct span source, const struct text *text, bool with_end) {
    const char *list = "";
    for (size_t at = 0; at < text->size + with_end; at++) {
        if (at < text->size && utf8_is_continuation(text->data[at]))
            continue;
        uint32_t origin = text_origin(text, at);
        size_t index = utf8_count(span_slice(source, 0, utf8_start(source.data, origin & ~ORIGIN_EMPTY)));
        list = arena_printf(&rig->arena, &rig->err, "%s%s%zu%s", list, at ? " " : "", index,
                            origin & ORIGIN_EMPTY ? "-" : "");
    }
    return list;
}

static void check(const struct normalizer_spec *specs, size_t count, struct example example, const struct cpu *cpu) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu);
    struct text text = rig_text(&rig, example.source);
    cr_assert(run(&rig, specs, count, &text), "%s", rig.err.message);
    cr_expect(span_is(text_span(&text), example.result), "'%.*s', not '%s'", SPAN_ARGS(text), example.result);
    const char *origins = list_origins(&rig, example.source, &text, specs->kind == NORMALIZER_SENTENCEPIECE);
    cr_expect_str_eq(origins, example.origins, "%s: %s", example.result, origins);
    stage_rig_close(&rig);
}

#define CHECK(stages, examples)                                                                                        \
    for (size_t cpu = 0; cpu_at(cpu); cpu++)                                                                           \
        for (size_t i = 0; i < COUNT_OF(examples); i++)                                                                \
    check(stages, COUNT_OF(stages), (examples)[i], cpu_at(cpu))

static struct memory fixture_memory;
static struct arena fixture_arena = {.memory = &fixture_memory};

static struct span charsmap(void) {
    struct span blob;
    struct error err;
    cr_assert(file_read(NULL, &fixture_arena, "tests/fixtures/charsmap/charsmap.bin", &blob, &err), "%s", err.message);
    return blob;
}

Test(normalizer, bert_cleans_pads_strips_and_lowers) {
    const struct normalizer_spec stages[] = {{NORMALIZER_BERT_CLEAN},
                                             {NORMALIZER_BERT_IDEOGRAPHS},
                                             {NORMALIZER_NFD},
                                             {NORMALIZER_BERT_ACCENTS},
                                             {NORMALIZER_LOWERCASE}};
    const struct example examples[] = {
        {SPAN("a\013b\302\205c\u200Bd\u00ADe\000f\uE000g"), "abcdefg", "0 2 4 6 8 10 12"},
        {SPAN("a\u2028b\nc\u0378"), "a b c\u0378", "0 1 2 3 4 5"},
        {SPAN("Škoda"), "skoda", "0 1 2 3 4"},
        {SPAN("ΟΔΟΣ"), "οδοσ", "0 1 2 3"},
        {SPAN("が한"), "か\u1112\u1161\u11AB", "0 1 1 1"},
        {SPAN("a\U0002B820b\U0002B920c"), "a\U0002B820b \U0002B920 c", "0 1 2 3 3 3 4"},
        {SPAN("a\u07FDb"), "a\u07FDb", "0 1 2"},
        {SPAN("e\u0301xe\u0301"), "exe", "0 2 3"},
        {SPAN("\001\002"), "", ""},
    };
    CHECK(stages, examples);
}

Test(normalizer, lowercase_may_change_sizes) {
    const struct normalizer_spec stages[] = {{NORMALIZER_LOWERCASE}};
    const struct example examples[] = {
        {SPAN("@AZ[ ЖÉ"), "@az[ жé", "0 1 2 3 4 5 6"},
        {SPAN("ЖİȺ\u212AЖ"), "жi\u0307ⱥkж", "0 1 1 2 3 4"},
        {SPAN("\uA7CB"), "ɤ", "0"},
    };
    CHECK(stages, examples);
}

Test(normalizer, nfd_deals_origins_out_by_position) {
    const struct normalizer_spec stages[] = {{NORMALIZER_NFD}};
    const struct example examples[] = {
        {SPAN("é\u0323x"), "e\u0323\u0301x", "0 1 1 2"},   {SPAN("a\u0301\u0323"), "a\u0323\u0301", "0 1 2"},
        {SPAN("a\u0301\u1DFA"), "a\u0301\u1DFA", "0 1 2"}, {SPAN("\u0344\u0323"), "\u0323\u0308\u0301", "0 1 1"},
        {SPAN("ệ™"), "e\u0323\u0302™", "0 0 0 1"},
    };
    CHECK(stages, examples);
}

Test(normalizer, nfkd_expands) {
    const struct normalizer_spec stages[] = {{NORMALIZER_NFKD}};
    const struct example examples[] = {
        {SPAN("a™ǆ"), "aTMdz\u030C", "0 1 1 2 2 2"},
        {SPAN("㋿"), "㋿", "0"},
    };
    CHECK(stages, examples);
}

Test(normalizer, nfc_composes_unless_blocked) {
    const struct normalizer_spec stages[] = {{NORMALIZER_NFC}};
    const struct example examples[] = {
        {SPAN("xe\u0302\u0323y"), "xệy", "0 1 4"},     {SPAN("a\u0305\u0301"), "a\u0305\u0301", "0 1 2"},
        {SPAN("a\u0316\u0301b"), "á\u0316b", "0 2 3"}, {SPAN("\u1112\u1161\u11AB하\u11AB"), "한한", "0 3"},
        {SPAN("\u212Bक़"), "Åक\u093C", "0 1 1"},        {SPAN("\u0301e"), "\u0301e", "0 1"},
    };
    CHECK(stages, examples);
}

Test(normalizer, nfkc_composes_what_it_expands) {
    const struct normalizer_spec stages[] = {{NORMALIZER_NFKC}};
    const struct example examples[] = {
        {SPAN("ｶ\uFF9Eａ\u0301"), "ガá", "0 2"},
        {SPAN("ﬁ\u0301x"), "fíx", "0 1 2"},
        {SPAN("ㄱㅏ"), "가", "0"},
    };
    CHECK(stages, examples);
}

Test(normalizer, strip_accents_does_not_decompose) {
    const struct normalizer_spec stages[] = {{NORMALIZER_STRIP_ACCENTS}};
    const struct example examples[] = {
        {SPAN("ée\u0301क\u093F\u07FD"), "éeक\u07FD", "0 1 3 5"},
    };
    CHECK(stages, examples);
}

Test(normalizer, nmt_deletes_and_blanks) {
    const struct normalizer_spec stages[] = {{NORMALIZER_NMT}};
    const struct example examples[] = {
        {SPAN("a\tb\001c\u200B▁\302\217d"), "a bc  d", "0 1 2 4 5 6 8"},
    };
    CHECK(stages, examples);
}

Test(normalizer, strip_takes_all_white_space) {
    const struct normalizer_spec stages[] = {{NORMALIZER_STRIP, .left = true, .right = true}};
    const struct example examples[] = {
        {SPAN("\u3000 a b\302\205\n"), "a b", "2 3 4"},
        {SPAN(" \t"), "", ""},
    };
    CHECK(stages, examples);
}

Test(normalizer, prepend_and_replace) {
    const struct normalizer_spec stages[] = {
        {NORMALIZER_PREPEND, .content = SPAN("▁")},
        {NORMALIZER_REPLACE, .pattern = {PATTERN_ONIGURUMA, SPAN(" {2,}")}, .content = SPAN("_")}};
    const struct example examples[] = {
        {SPAN("a b   c  "), "▁a b_c_", "0 0 1 2 5 6 8"},
    };
    CHECK(stages, examples);
}

Test(normalizer, replacing_nothing_at_the_start_covers_no_character) {
    const struct normalizer_spec stages[] = {
        {NORMALIZER_REPLACE, .pattern = {PATTERN_ONIGURUMA, SPAN("^")}, .content = SPAN(">")}};
    const struct example examples[] = {
        {SPAN("a\nb"), ">a\n>b", "0- 0 1 1 2"},
    };
    CHECK(stages, examples);
}

Test(normalizer, byte_level_spells_bytes) {
    const struct normalizer_spec stages[] = {{NORMALIZER_BYTE_LEVEL}};
    const struct example examples[] = {
        {SPAN("a é\u00AD\177"), "aĠÃ©ÂŃġ", "0 1 2 2 3 3 4"},
    };
    CHECK(stages, examples);
}

Test(normalizer, precompiled_works_on_clusters) {
    const struct normalizer_spec stages[] = {{NORMALIZER_PRECOMPILED, .charsmap = charsmap()}};
    const struct example examples[] = {
        {SPAN("ａ\u0301"), "a", "0"},
        {SPAN("e\u0323\u0302"), "ẹ", "0"},
        {SPAN("ｶ\uFF9E"), "カ\u3099", "0 1"},
        {SPAN("\u1112\u1161\u11AB"), "\u1112\u1161\u11AB", "0 1 2"},
        {SPAN("a\r\nb"), "a b", "0 1 3"},
        {SPAN("a™b"), "aTMb", "0 1 1 2"},
        {SPAN("a™\001b"), "aTMb", "0 1 2 3"},
        {SPAN("©\u0301"), "c", "0"},
        {SPAN("©\u200D©\u0301"), "c\u200Dc\u0301", "0 1 2 3"},
        {SPAN("\u0600ａ"), "\u0600a", "0 1"},
    };
    CHECK(stages, examples);
}

/* The reference gives "0 1 2 3 4" here. */
Test(normalizer, precompiled_does_not_slip_after_a_deleted_first_character) {
    const struct normalizer_spec stages[] = {{NORMALIZER_PRECOMPILED, .charsmap = charsmap()}};
    const struct example examples[] = {{SPAN("\001ab cd"), "ab cd", "1 2 3 4 5"}};
    CHECK(stages, examples);
}

Test(normalizer, sentencepiece_takes_the_longest_rule_and_squeezes) {
    const struct normalizer_spec stages[] = {
        {NORMALIZER_SENTENCEPIECE, .charsmap = charsmap(), .add_dummy_prefix = true, .remove_extra_whitespaces = true}};
    const struct example examples[] = {
        {SPAN("ａ\u0301"), " á", "0 0 2"},
        {SPAN("e\u0323\u0302"), " ệ", "0 0 3"},
        {SPAN("ｶ\uFF9E"), " ガ", "0 0 2"},
        {SPAN("\u1112\u1161\u11AB"), " 한", "0 0 3"},
        {SPAN("a\r\nb"), " a b", "0 0 1 3 4"},
        {SPAN("a™b"), " aTMb", "0 0 1 1 2 3"},
        {SPAN(" \t a   b \001 ¨c  "), " a b \u0308c", "3 3 4 7 8 11 12 13"},
        {SPAN("▁a ▁ b▁"), "  a   b", "0 0 1 2 3 4 5 6"},
    };
    CHECK(stages, examples);
}

Test(normalizer, sentencepiece_protects_pieces_and_keeps_spaces) {
    const struct normalizer_spec stages[] = {{NORMALIZER_SENTENCEPIECE, .charsmap = charsmap(),
                                              .add_dummy_prefix = true, .whitespace_as_suffix = true,
                                              .protected_pieces = {(struct span[]){SPAN("x™"), SPAN("x™ａ")}, 2}}};
    const struct example examples[] = {
        {SPAN(" ™x™ａａ  x™"), " TMx™ａa  x™ ", "0 1 1 2 2 2 5 6 7 8 8 10 10"},
    };
    CHECK(stages, examples);
}

Test(normalizer, a_change_that_moves_nothing_stores_no_origins) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    const struct normalizer_spec stages[] = {{NORMALIZER_BERT_CLEAN}, {NORMALIZER_NFD}, {NORMALIZER_LOWERCASE}};
    struct text text = rig_text(&rig, SPAN("Hello\nМИР"));
    cr_assert(run(&rig, stages, COUNT_OF(stages), &text));
    cr_assert(span_is(text_span(&text), "hello мир"));
    cr_assert_null(text.origins);
    stage_rig_close(&rig);
}

/* Sorting these in quadratic time would take hours. */
Test(normalizer, a_million_marks_are_reordered) {
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    struct text text = rig_repeated(&rig, "\u0301\u0323", 500000);
    cr_assert(run(&rig, &(struct normalizer_spec){NORMALIZER_NFC}, 1, &text));
    struct text below = rig_repeated(&rig, "\u0323", 500000), above = rig_repeated(&rig, "\u0301", 500000);
    cr_assert_eq(text.size, below.size + above.size);
    cr_assert(span_starts_with(text_span(&text), text_span(&below)) &&
              span_ends_with(text_span(&text), text_span(&above)));
    stage_rig_close(&rig);
}

Test(normalizer, a_charsmap_with_a_cycle_is_refused) {
    uint32_t blob[1 + 256] = {256 * sizeof *blob};
    blob[1 + 'a'] = 'a' << 10 | 'a'; /* From the root, whose base is 0, an "a" leads to the root. */
    struct stage_rig rig;
    stage_rig_open(&rig, cpu_at(0));
    struct text text = rig_text(&rig, SPAN("aaa"));
    struct normalizer_spec spec = {NORMALIZER_SENTENCEPIECE, .charsmap = {(const char *)blob, sizeof blob}};
    cr_assert_not(run(&rig, &spec, 1, &text));
    cr_assert(strstr(rig.err.message, "cycle"), "%s", rig.err.message);
    stage_rig_close(&rig);
}

Test(normalizer, a_damaged_charsmap_is_refused_or_gives_valid_text) {
    struct span blob = charsmap();
    size_t refusals = 0;
    for (size_t at = 0; at < blob.size; at++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(0));
        char *damaged = arena_copy(&rig.arena, blob, &rig.err);
        damaged[at] = (char)(damaged[at] ^ 0x83);
        struct text text = rig_text(&rig, SPAN("\001\tａ\u0301e\u0323\u0302ｶ\uFF9E™¨©\r\n"));
        if (run(&rig, &(struct normalizer_spec){NORMALIZER_PRECOMPILED, .charsmap = {damaged, blob.size}}, 1, &text)) {
            cr_assert_eq(utf8_valid_prefix(text_span(&text)), text.size);
        } else {
            cr_assert_eq(rig.err.code, ERROR_INVALID_FILE);
            refusals++;
        }
        stage_rig_close(&rig);
    }
    cr_assert_gt(refusals, 0);
}

Test(normalizer, every_refused_allocation_is_reported) {
    const struct normalizer_spec stages[] = {
        {NORMALIZER_SENTENCEPIECE, .charsmap = charsmap(), .remove_extra_whitespaces = true},
        {NORMALIZER_LOWERCASE},
        {NORMALIZER_NFKD},
        {NORMALIZER_REPLACE, .pattern = {PATTERN_ONIGURUMA, SPAN("\\p{M}|x")}}};
    bool ok = false;
    for (size_t countdown = 1; !ok; countdown++) {
        struct stage_rig rig;
        stage_rig_open(&rig, cpu_at(0));
        struct text text = rig_repeated(&rig, "É™", 10000), expected = rig_repeated(&rig, "etm", 10000);
        rig.memory.fail_countdown = countdown;
        ok = run(&rig, stages, COUNT_OF(stages), &text);
        cr_assert(ok ? span_equal(text_span(&text), text_span(&expected)) : rig.err.code == ERROR_OUT_OF_MEMORY,
                  "%zu: %s", countdown, rig.err.message);
        ok &= rig.memory.fail_countdown > 0;
        stage_rig_close(&rig);
    }
}
