/* The engine's shortcuts change no result: each is compared with the way that does without it. */
#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/tokenizer/word_cache.h"
#include "tests/support/tokenizer.h"

#include <stdlib.h>

TestSuite(encoder, .init = rig_open, .fini = rig_close);

static const char *const SOURCES[] = {FIXTURES "bert",          FIXTURES "roberta",   FIXTURES "unigram",
                                      FIXTURES "unigram.model", FIXTURES "bpe.model", FIXTURES "word.model"};

static const char *const PARTS[] = {" ",         " ",
                                    " ",         " ",
                                    "the",       "The",
                                    "quick",     "London",
                                    "a",         "x",
                                    "'s",        ".",
                                    "  ",        "\n",
                                    "12345",     "é",
                                    "e\xCC\x81", "中文",
                                    "🦩",      "Привет",
                                    "\xC2\xA0",  "\x01",
                                    "[SEP]",     "<mask>",
                                    "</s>",      "internationalisation"};

static struct span random_text(unsigned short state[3], size_t parts) {
    byte_vector text = {0};
    for (size_t i = 0; i <= parts; i++)
        cr_assert(bytes_append(&rig.arena, &text, span_of(PARTS[(size_t)nrand48(state) % COUNT_OF(PARTS)]), &rig.err));
    return bytes_span(&text);
}

static struct tokens encode(const struct loaded_tokenizer *loaded, struct encode_options options,
                            struct word_caches *caches, struct span text) {
    struct tokens tokens = {0};
    struct encoder *encoder = encoder_open(loaded->tokenizer, &options, caches, &rig.arena, &rig.err);
    cr_assert(encoder && encoder_run(encoder, text, &tokens, &rig.err), "%s", rig.err.message);
    return tokens;
}

static void expect_same_start(struct tokens got, struct tokens expected, size_t count, struct span text) {
    cr_assert_geq(got.ids.count, count, "%.*s", SPAN_ARGS(text));
    for (size_t i = 0; i < count; i++) {
        bool same = got.ids.data[i] == expected.ids.data[i];
        if (got.spans.count)
            same &= got.spans.data[i].start == expected.spans.data[i].start &&
                    got.spans.data[i].end == expected.spans.data[i].end && got.words.data[i] == expected.words.data[i];
        if (!same)
            cr_assert_fail("token %zu of \"%.*s\"", i, SPAN_ARGS(text));
    }
}

Test(encoder, caches_and_early_stops_change_nothing) {
    unsigned short state[3] = {7, 8, 9};
    struct word_caches caches = {.budget = &rig.memory};
    for (size_t source = 0; source < COUNT_OF(SOURCES); source++) {
        const struct loaded_tokenizer *loaded = rig_load(SOURCES[source], NULL);
        for (size_t round = 0; round < 200; round++) {
            struct span text = random_text(state, round % 20 ? round % 60 : 1500);
            struct encode_options options = {.split_special_tokens = round % 3 == 0, .spans = true, .words = true};
            struct tokens expected = encode(loaded, options, NULL, text);
            options.spans = options.words = round % 2;
            struct tokens cached = encode(loaded, options, &caches, text);
            cr_assert_eq(cached.ids.count, expected.ids.count);
            expect_same_start(cached, expected, expected.ids.count, text);
            options.enough = 1 + round % 17;
            expect_same_start(encode(loaded, options, &caches, text), expected,
                              size_min(options.enough, expected.ids.count), text);
        }
    }
    word_caches_release(&caches);
}

Test(encoder, rows_whose_misses_wait_come_out_as_they_do_alone) {
    enum { ROWS = 150, MARKER = -7 };
    unsigned short state[3] = {3, 1, 4};
    for (size_t round = 0; round < 6 * COUNT_OF(SOURCES); round++) {
        const struct loaded_tokenizer *loaded = rig_load(SOURCES[round / 6], NULL);
        struct word_caches caches = {.budget = &rig.memory};
        struct encode_options options = {.enough = round % 3 * 9};
        struct encoder *encoder =
            encoder_open(loaded->tokenizer, &options, round % 2 ? &caches : NULL, &rig.arena, &rig.err);
        struct span texts[ROWS];
        size_t starts[ROWS + 1] = {0};
        struct tokens all = {0};
        for (size_t row = 0; row < ROWS; row++) {
            texts[row] = random_text(state, row % 50 ? row % 12 : 600);
            texts[row].size *= row % 7 != 3;
            cr_assert(encoder_run_row(encoder, texts[row], &all, &starts[row], &rig.err) &&
                      vector_push(&rig.arena, &all.ids, &rig.err, MARKER));
            starts[row + 1] = all.ids.count;
        }
        cr_assert(encoder_catch_up(encoder, &starts[ROWS], &rig.err));
        cr_assert_eq(starts[ROWS], all.ids.count);
        for (size_t row = 0; row < ROWS; row++) {
            struct tokens expected = encode(loaded, (struct encode_options){0}, NULL, texts[row]);
            struct tokens got = {.ids = {all.ids.data + starts[row], starts[row + 1] - starts[row] - 1}};
            cr_assert(got.ids.data[got.ids.count] == MARKER && got.ids.count <= expected.ids.count);
            size_t needed = size_min(options.enough ? options.enough : SIZE_MAX, expected.ids.count);
            expect_same_start(got, expected, size_max(needed, got.ids.count), texts[row]);
        }
        word_caches_release(&caches);
    }
}

Test(encoder, the_cache_of_split_words_changes_nothing) {
    unsigned short state[3] = {5, 5, 5};
    struct word_caches caches = {.budget = &rig.memory};
    for (size_t source = 0; source < COUNT_OF(SOURCES); source++) {
        const struct tokenizer *tokenizer = rig_load(SOURCES[source], NULL)->tokenizer;
        for (size_t round = 0; round < 100; round++) {
            struct span words[20];
            for (size_t i = 0; i < COUNT_OF(words); i++) {
                words[i] = random_text(state, i % 4);
                words[i].size *= i != 7;
            }
            struct encode_options options = {.spans = true, .words = true, .unit = source % 3};
            struct tokens tokens[2] = {0};
            for (size_t cached = 0; cached < 2; cached++) {
                struct encoder *encoder =
                    encoder_open(tokenizer, &options, cached ? &caches : NULL, &rig.arena, &rig.err);
                cr_assert(encoder && encoder_run_words(encoder, words, COUNT_OF(words), &tokens[cached], &rig.err));
            }
            cr_assert_eq(tokens[1].ids.count, tokens[0].ids.count);
            expect_same_start(tokens[1], tokens[0], tokens[0].ids.count, words[0]);
        }
    }
    word_caches_release(&caches);
}

Test(encoder, split_words_without_spans_share_a_cache_whatever_the_unit) {
    const struct tokenizer *tokenizer = rig_load(FIXTURES "bert", NULL)->tokenizer;
    struct span word = {arena_copy(&rig.arena, SPAN("a"), &rig.err), 1};
    struct memory budget = {0};
    struct word_caches caches = {.budget = &budget};
    size_t used = 0;
    for (enum offset_unit unit = OFFSET_CHAR; unit <= OFFSET_UTF16; unit++) {
        struct encoder *encoder =
            encoder_open(tokenizer, &(struct encode_options){.unit = unit}, &caches, &rig.arena, &rig.err);
        cr_assert(encoder && encoder_run_words(encoder, &word, 1, &(struct tokens){0}, &rig.err));
        cr_expect(!used || budget.used == used);
        used = budget.used;
    }
    word_caches_release(&caches);
}

Test(encoder, only_the_first_of_several_words_keeps_a_space_past_its_start) {
    const char *file =
        rig_patch(NULL, "{'model': {'type': 'BPE', 'vocab': {' ': 0, 'i': 1, ' i': 2}, 'merges': [[' ', 'i']]},"
                        " 'normalizer': {'type': 'Replace', 'pattern': {'String': 'x'}, 'content': ''},"
                        " 'post_processor': {'type': 'ByteLevel', 'add_prefix_space': true, 'trim_offsets': true}}");
    const struct tokenizer *tokenizer = rig_load(file, NULL)->tokenizer;
    struct span word = {arena_copy(&rig.arena, SPAN("x i"), &rig.err), 3};
    struct word_caches caches = {.budget = &rig.memory};
    for (size_t cached = 0; cached < 2; cached++) {
        struct encoder *encoder = encoder_open(tokenizer, &(struct encode_options){.spans = true},
                                               cached ? &caches : NULL, &rig.arena, &rig.err);
        struct tokens tokens = {0};
        cr_assert(encoder && encoder_run_words(encoder, (struct span[]){word, word}, 2, &tokens, &rig.err));
        cr_assert_eq(tokens.spans.count, 2);
        cr_expect(tokens.spans.data[0].start == 1 && tokens.spans.data[1].start == 2);
    }
    word_caches_release(&caches);
}

Test(encoder, text_without_tokens_fails_even_past_enough) {
    const char *file = rig_patch(
        NULL, "{'model': {'type': 'Unigram', 'vocab': [['a', -1]]}, 'pre_tokenizer': {'type': 'WhitespaceSplit'}}");
    struct encoder *encoder = encoder_open(rig_load(file, NULL)->tokenizer, &(struct encode_options){.enough = 1}, NULL,
                                           &rig.arena, &rig.err);
    struct span text = SPAN("a a a a a a a a a a b");
    cr_assert(encoder && (text.data = arena_copy(&rig.arena, text, &rig.err)));
    cr_expect_not(encoder_run(encoder, text, &(struct tokens){0}, &rig.err));
}

Test(encoder, an_early_stop_does_not_cut_unknowns_that_fuse_across_a_barred_space) {
    const char *file =
        rig_patch(NULL, "{'model': {'type': 'Unigram', 'vocab': [['<unk>', -1], [' ', -1]], 'unk_id': 0},"
                        " 'added_tokens': [{'id': 1, 'content': ' ', 'special': true}]}");
    const struct loaded_tokenizer *loaded = rig_load(file, NULL);
    struct span text = SPAN("abcdefgh ijklmnop qrstuvwx");
    text.data = arena_copy(&rig.arena, text, &rig.err);
    struct encode_options options = {.split_special_tokens = true, .spans = true, .words = true};
    struct tokens whole = encode(loaded, options, NULL, text);
    options.enough = 1;
    expect_same_start(encode(loaded, options, NULL, text), whole, 1, text);
}

#define REPLACE(from, to) "{'type': 'Replace', 'pattern': {'String': '" from "'}, 'content': '" to "'}"
#define NFC "{'type': 'NFC'}"

Test(encoder, an_early_stop_does_not_trust_a_letter_that_a_normalizer_joins_to_an_accent) {
    static const char *const CASES[][2] = {
        {NFC, "e\u0301"},
        {REPLACE("-", "") "," NFC, "e-\u0301"},
        {NFC "," REPLACE("á", "\u0301") "," NFC, "ea\u0301"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *patch =
            arena_printf(&rig.arena, &rig.err,
                         "{'normalizer': {'type': 'Sequence', 'normalizers': [%s, %s]}, 'pre_tokenizer': {'type': "
                         "'WhitespaceSplit'},"
                         " 'model': {'type': 'WordPiece', 'vocab': {'u': 0, 'b': 1, '##b': 2}, 'unk_token': 'u',"
                         " 'continuing_subword_prefix': '##', 'max_input_chars_per_word': 100}}",
                         CASES[i][0], REPLACE(" é", "X"));
        const struct loaded_tokenizer *loaded = rig_load(rig_patch(NULL, patch), NULL);
        struct span text = span_of(arena_printf(&rig.arena, &rig.err, "bbbbbbbbbb %s", CASES[i][1]));
        expect_same_start(encode(loaded, (struct encode_options){.enough = 1}, NULL, text),
                          encode(loaded, (struct encode_options){0}, NULL, text), 1, text);
    }
}

Test(encoder, a_special_piece_may_still_feed_a_merge) {
    const char *file = rig_patch(NULL, "{'model': {'type': 'BPE', 'vocab': {'!': 0, '!!': 1}, 'merges': ['! !']},"
                                       " 'added_tokens': [{'id': 0, 'content': '!', 'special': true}]}");
    cr_expect_str_eq(rig_tokens(rig_load(file, NULL), SPAN("!!"), true), "!!");
}

Test(encoder, a_piece_that_is_no_text_is_not_taken_for_a_shorter_word) {
    const char *file =
        rig_patch(NULL, "{'model': {'type': 'BPE', 'vocab': {'a': 0, 'ÿ': 1, 'aÿ': 2}, 'merges': ['a ÿ']},"
                        " 'pre_tokenizer': {'type': 'ByteLevel', 'add_prefix_space': false}}");
    struct word_caches caches = {.budget = &rig.memory};
    struct span text = {arena_copy(&rig.arena, SPAN("a"), &rig.err), 1};
    struct tokens tokens = encode(rig_load(file, NULL), (struct encode_options){0}, &caches, text);
    cr_expect(tokens.ids.count == 1 && tokens.ids.data[0] == 0);
    word_caches_release(&caches);
}

Test(encoder, a_cache_stays_right_when_it_overflows) {
    const struct loaded_tokenizer *loaded = rig_load(FIXTURES "roberta", NULL);
    struct word_caches caches = {.budget = &rig.memory};
    unsigned short state[3] = {1, 1, 2};
    size_t size = 1 << 20;
    char *letters = arena_alloc(&rig.arena, size, 1, &rig.err);
    for (size_t i = 0; i < size; i++)
        letters[i] = (char)(nrand48(state) % 12 ? 'a' + nrand48(state) % 26 : ' ');
    struct span text = {letters, size};
    struct encode_options options = {.spans = true, .words = true};
    struct tokens expected = encode(loaded, options, NULL, text);
    for (size_t pass = 0; pass < 2; pass++)
        expect_same_start(encode(loaded, options, &caches, text), expected, expected.ids.count, text);
    word_caches_release(&caches);
}

Test(encoder, caches_keep_to_their_budget_and_stale_ones_give_way) {
    struct memory budget = {.limit = 7 << 20};
    struct word_caches caches = {.budget = &budget};
    const struct loaded_tokenizer *bert = rig_load(FIXTURES "bert", NULL);
    const struct loaded_tokenizer *roberta = rig_load(FIXTURES "roberta", NULL);
    struct span text = random_text((unsigned short[3]){1}, 5);
    encode(bert, (struct encode_options){0}, &caches, text);
    size_t for_bert = budget.used;
    cr_assert_gt(for_bert, 0);
    uint64_t bert_tag = caches.first->tag;
    cr_assert_gt(encode(roberta, (struct encode_options){0}, &caches, text).ids.count, 0);
    cr_assert(budget.used == for_bert && caches.first->tag == bert_tag);
    for (size_t i = 0; i < 5000; i++)
        cr_assert(encoder_open(roberta->tokenizer, &(struct encode_options){0}, &caches, &rig.arena, &rig.err));
    cr_assert(budget.used == for_bert && caches.first->tag != bert_tag);
    word_caches_release(&caches);
    cr_assert_eq(budget.used, 0);
}

Test(encoder, offsets_count_in_the_unit_asked_for) {
    static const struct token_span LAST_WORD[] = {
        [OFFSET_CHAR] = {4, 5}, [OFFSET_BYTE] = {8, 9}, [OFFSET_UTF16] = {5, 6}};
    const struct loaded_tokenizer *loaded = rig_load(FIXTURES "roberta", NULL);
    struct span text = SPAN("é 🦩 a");
    text.data = arena_copy(&rig.arena, text, &rig.err);
    for (enum offset_unit unit = OFFSET_CHAR; unit <= OFFSET_UTF16; unit++) {
        struct tokens tokens = encode(loaded, (struct encode_options){.spans = true, .unit = unit}, NULL, text);
        cr_expect_arr_eq(&tokens.spans.data[tokens.spans.count - 1], &LAST_WORD[unit], sizeof *LAST_WORD);
    }
}
