/* Times requests whose words are made to collide, in the word cache or in a vocabulary's table, against requests of
 * like words that always miss. The tables are seeded, so a real sender can only try patterns.
 * This one may also read the seed. */
#include "lib/base/json.h"
#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"
#include "lib/tokenizer/word_cache.h"
#include "lib/vocab/vocabulary.h"
#include "loadtest/tools/clock.h"
#include "proto/exchange.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { WORDS = 1 << 17, WORDS_PER_LINE = 1024, CHOSEN = 512, ROUNDS = 9, RATIO_MAX = 3, SLOT_SIZE = 16 };

static struct memory memory;
static struct arena arena = {.memory = &memory};
static struct word_caches caches = {&memory};
static struct error err;
static bool too_slow;

static void require(bool ok) {
    if (!ok) {
        fprintf(stderr, "bench-collisions: %s\n", err.message);
        exit(EXIT_FAILURE);
    }
}

static void *allocate(size_t count, size_t size) {
    void *data = arena_zalloc(&arena, count, size, &err);
    require(data);
    return data;
}

/* Each word lies in a record that starts with a space. */
struct word_list {
    char *records;
    size_t count, size;
};

static struct span word_at(struct word_list words, size_t index) {
    return (struct span){words.records + index * (words.size + 1) + 1, words.size};
}

/* In each eight bytes, those that `varying` has a bit for are random letters. The others are 'e'. */
static struct word_list make_patterned(size_t count, size_t size, unsigned varying) {
    struct word_list words = {allocate(count, size + 1), count, size};
    for (size_t i = 0; i < count * (size + 1); i++) {
        size_t place = i % (size + 1);
        words.records[i] = (char)(place == 0 ? ' ' : varying >> (place - 1) % 8 & 1 ? 'a' + lrand48() % 26 : 'e');
    }
    return words;
}

static struct word_list make_words(size_t count, size_t size) {
    return make_patterned(count, size, 0xFF);
}

static void set_word(struct word_list words, size_t index, struct span word) {
    memcpy((char *)word_at(words, index).data, word.data, word.size);
}

/* A request of WORDS words. Where there are fewer they recur in a random order, which no branch predictor learns. */
static double seconds_for(const struct pipeline *pipeline, struct word_list words) {
    struct arena scratch = {.memory = &memory};
    struct word_list body = {arena_alloc(&scratch, WORDS, words.size + 1, &err), WORDS, words.size};
    require(body.records);
    for (size_t i = 0; i < WORDS; i++) {
        body.records[i * (words.size + 1)] = i && i % WORDS_PER_LINE == 0 ? '\n' : ' ';
        set_word(body, i, word_at(words, words.count == WORDS ? i : (size_t)lrand48() % words.count));
    }
    struct request request = {pipeline, cpu_at(0), PROTOCOL_LINES, .body = body.records,
                              .body_size = WORDS * (words.size + 1)};
    double started = clock_seconds(CLOCK_THREAD_CPUTIME_ID);
    struct exchange *exchange = exchange_open(&request, &scratch, &err);
    require(exchange);
    const struct error *refusal = exchange_finish(exchange, &caches)->error;
    double seconds = clock_seconds(CLOCK_THREAD_CPUTIME_ID) - started;
    require(!refusal || fail(&err, refusal->code, "%s", refusal->message));
    arena_release(&scratch);
    return seconds;
}

static void empty_cache(void) {
    if (caches.first)
        memset(caches.first->buckets, 0, sizeof(struct cache_bucket) << CACHE_BUCKET_BITS);
}

static void compare(const char *table, const char *attack, const struct pipeline *pipeline, struct word_list missing,
                    struct word_list colliding) {
    struct word_list sides[] = {missing, colliding};
    double best[] = {INFINITY, INFINITY};
    for (size_t i = 0; i < 2 * ROUNDS; i++) {
        empty_cache();
        best[i % 2] = fmin(best[i % 2], seconds_for(pipeline, sides[i % 2]));
    }
    printf("| %s | %zu | %s | %.1f | %.1f | %.2f |\n", table, colliding.size, attack, best[0] * 1e9 / WORDS,
           best[1] * 1e9 / WORDS, best[1] / best[0]);
    too_slow |= best[1] > RATIO_MAX * best[0];
}

/* A product takes the top byte of a factor only into its own top byte, so words that differ only there share keys under
 * any seed. Words that differ in low bytes do not, and cost the model the same. */
static void compare_patterns(const char *table, const struct pipeline *pipeline, size_t size) {
    compare(table, "Only every eighth byte differs", pipeline, make_patterned(WORDS, size, 1 << 1),
            make_patterned(WORDS, size, 1 << 7));
}

static const json_t *parse(const char *text) {
    const json_t *value = json_parse(&arena, span_of(text), 0, &err);
    require(value);
    return value;
}

/* `joins_space`: the model's words take the space before them. Eight random letters make each try a new word. */
static struct word_list words_of_one_bucket(const struct word_cache *cache, size_t size, bool joins_space) {
    struct word_list words = make_words(CHOSEN, size);
    for (size_t i = 0; i < CHOSEN; i++) {
        char *letters = (char *)word_at(words, i).data;
        struct span word = {letters - joins_space, size + joins_space};
        while (cache_bucket_of(cache->buckets, cache_key_of(word, cache->seed), cache->seed) != cache->buckets)
            letters[lrand48() % 8] = (char)('a' + lrand48() % 26);
    }
    return words;
}

static size_t buckets_in_use(const struct word_cache *cache) {
    size_t count = 0;
    for (size_t i = 0; i < (size_t)1 << CACHE_BUCKET_BITS; i++)
        count += cache->buckets[i].keys[0].low != 0;
    return count;
}

static void attack_cache(const char *name, const char *source, bool joins_space) {
    struct load_options options = {parse("{\"model_max_length\": null}")};
    struct pipeline_description description = {
        "p", .model = tokenizer_load(source, &options, cpu_at(0), NULL, &arena, &err)};
    require(description.model);
    const struct pipeline *pipeline = pipeline_build(&description, &arena, &err);
    require(pipeline);
    seconds_for(pipeline, make_words(WORDS, 8));
    require(caches.first || fail(&err, ERROR_SYSTEM, "%s has no word cache", source));
    const size_t sizes[] = {8, CACHE_LONG_WORD - joins_space};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        compare(name, "One bucket, seed known", pipeline, make_words(WORDS, sizes[i]),
                words_of_one_bucket(caches.first, sizes[i], joins_space));
        /* A line's first word has no space before it, and so may fall elsewhere. */
        require(buckets_in_use(caches.first) <= (joins_space ? 1U + WORDS / WORDS_PER_LINE : 1U) ||
                fail(&err, ERROR_SYSTEM, "the words did not collide"));
    }
    if (!joins_space)
        compare_patterns(name, pipeline, CACHE_LONG_WORD);
    word_caches_release(&caches);
}

static const struct vocabulary *load_terms(struct word_list terms) {
    char path[] = "/tmp/tokserve-terms-XXXXXX";
    FILE *file = fdopen(mkstemp(path), "w");
    require(file || fail(&err, ERROR_SYSTEM, "cannot write %s", path));
    for (size_t i = 0; i < terms.count; i++)
        fprintf(file, "%.*s%06zx\n", (int)terms.size - 6, word_at(terms, i).data, i);
    fclose(file);
    const struct vocabulary *vocabulary = vocabulary_load(parse("{}"), path, NULL, &arena, &err);
    unlink(path);
    require(vocabulary);
    return vocabulary;
}

static size_t slot_of(struct string_table *table, struct span key) {
    const int32_t *id = string_table_place(table, key, &arena, &err);
    require(id);
    return (size_t)((const char *)id - (const char *)table->slots) / SLOT_SIZE;
}

/* Of WORDS absent words, those that start furthest from a free slot. An empty twin with the same seed tells where. */
static struct word_list words_of_longest_runs(const struct vocabulary *vocabulary, size_t size, double *mean_walk) {
    struct string_table table = vocabulary->table;
    size_t slots = table.mask + 1, *walks = allocate(slots + 1, sizeof *walks);
    table.count = 0; /* So that asking for a place never makes it grow. */
    for (size_t i = 0; i < vocabulary->term_count; i++)
        walks[slot_of(&table, vocabulary->terms[i])] = 1;
    for (size_t i = slots; i-- > 0;)
        walks[i] *= 1 + walks[i + 1];

    struct word_list candidates = make_words(WORDS, size), words = make_words(CHOSEN, size);
    size_t *scores = allocate(WORDS, sizeof *scores);
    char *empty = allocate(slots, SLOT_SIZE);
    struct string_table twin = {(struct string_slot *)empty, table.mask, .seed = table.seed};
    for (size_t i = 0; i < WORDS; i++, twin.count = 0) {
        size_t slot = slot_of(&twin, word_at(candidates, i));
        memset(empty + slot * SLOT_SIZE, 0, SLOT_SIZE);
        scores[i] = walks[slot];
    }
    *mean_walk = 0;
    for (size_t i = 0; i < CHOSEN; i++) {
        size_t best = 0;
        for (size_t j = 0; j < WORDS; j++)
            best = scores[j] > scores[best] ? j : best;
        set_word(words, i, word_at(candidates, best));
        *mean_walk += (double)scores[best] / CHOSEN;
        scores[best] = 0;
    }
    return words;
}

/* Terms of a power of two, less one, fill a table as far as it goes. Every term has a digit, so no word is one. */
static void attack_vocabulary(size_t term_count, size_t size) {
    struct named_vocabulary named = {"v", load_terms(make_words(term_count, size))};
    struct pipeline_description description = {
        "p", (json_t *)parse("{\"inputs\": {\"text\": \"string\"}, \"steps\": \"split|lookup('v')\"}"),
        .vocabularies = &named, .vocabulary_count = 1};
    const struct pipeline *pipeline = pipeline_build(&description, &arena, &err);
    require(pipeline);
    double walk;
    struct word_list words = words_of_longest_runs(named.vocabulary, size, &walk);
    char table[64], attack[64];
    snprintf(table, sizeof table, "Vocabulary of %zu", term_count);
    snprintf(attack, sizeof attack, "Runs of %.0f slots, seed known", walk);
    compare(table, attack, pipeline, make_words(WORDS, size), words);
    if (size > INLINE_KEY_MAX)
        compare_patterns(table, pipeline, size);
}

int main(void) {
    puts("| Table | Bytes a word | Colliding words | Missing, ns a word | Colliding, ns a word | Ratio |\n"
         "|---|--:|---|--:|--:|--:|");
    attack_cache("Word cache, WordPiece", "tests/fixtures/tokenizers/bert", false);
    attack_cache("Word cache, BPE", "tests/fixtures/tokenizers/roberta", true);
    const size_t term_counts[] = {(1 << 14) - 1, (1 << 20) - 1};
    for (size_t i = 0; i < COUNT_OF(term_counts); i++) {
        attack_vocabulary(term_counts[i], 8);
        attack_vocabulary(term_counts[i], 32);
    }
    arena_release(&arena);
    require(!too_slow || fail(&err, ERROR_SYSTEM, "colliding text costs more than %d times a miss", RATIO_MAX));
    return EXIT_SUCCESS;
}
