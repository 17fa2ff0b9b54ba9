/* Tokenizer files, patterns and the vector code. Every way to encode a text must agree with the plainest. */
#include "tests/fuzz/target.h"

#include "lib/base/size.h"
#include "lib/base/utf8.h"
#include "lib/tokenizer/pattern.h"

static bool encode(const struct loaded_tokenizer *loaded, struct encode_options options, struct word_caches *caches,
                   struct span text, struct tokens *tokens) {
    *tokens = (struct tokens){0};
    struct encoder *encoder = encoder_open(loaded->tokenizer, &options, caches, &bench.arena, &bench.err);
    return succeeded(encoder && encoder_run(encoder, text, tokens, &bench.err));
}

static void require_same(const struct tokens *got, const struct tokens *expected, size_t enough) {
    REQUIRE(got->ids.count <= expected->ids.count);
    REQUIRE(got->ids.count >= (enough ? size_min(enough, expected->ids.count) : expected->ids.count));
    for (size_t i = 0; i < got->ids.count; i++) {
        REQUIRE(got->ids.data[i] == expected->ids.data[i]);
        if (!got->spans.count)
            continue;
        REQUIRE(got->spans.data[i].start == expected->spans.data[i].start);
        REQUIRE(got->spans.data[i].end == expected->spans.data[i].end);
        REQUIRE(got->words.data[i] == expected->words.data[i]);
    }
}

static void require_in_bounds(const struct loaded_tokenizer *loaded, const struct tokens *tokens, struct span text) {
    REQUIRE(tokens->spans.count == tokens->ids.count && tokens->words.count == tokens->ids.count);
    for (size_t i = 0; i < tokens->ids.count; i++) {
        REQUIRE((size_t)tokens->ids.data[i] < tokenizer_id_count(loaded->tokenizer));
        REQUIRE((size_t)tokens->spans.data[i].start <= text.size && (size_t)tokens->spans.data[i].end <= text.size);
    }
}

static void check_decoding(const struct loaded_tokenizer *loaded, const int32_t *ids, size_t count, bool skips) {
    struct span text;
    if (succeeded(tokenizer_decode(loaded, ids, count, skips, &bench.arena, &text, &bench.err)))
        REQUIRE(utf8_valid_prefix(text) == text.size);
}

/* The text in four rows, whose misses go to the model together. */
static void check_rows(const struct loaded_tokenizer *plain, const struct loaded_tokenizer *tuned,
                       struct word_caches *caches, struct span text, struct encode_options options) {
    enum { ROWS = 4 };
    struct encoder *together = encoder_open(tuned->tokenizer, &options, caches, &bench.arena, &bench.err);
    struct encoder *apart = encoder_open(plain->tokenizer, &options, NULL, &bench.arena, &bench.err);
    struct tokens got = {0}, expected = {0};
    size_t starts[ROWS + 1] = {0}, expected_starts[ROWS + 1] = {0};
    if (!succeeded(together && apart))
        return;
    for (size_t row = 0, at = 0; row < ROWS; row++) {
        size_t end = row + 1 < ROWS && text.size ? utf8_start(text.data, text.size * (row + 1) / ROWS) : text.size;
        struct span part = span_slice(text, at, end);
        if (!succeeded(encoder_run(apart, part, &expected, &bench.err) &&
                       encoder_run_row(together, part, &got, &starts[row], &bench.err)))
            return;
        starts[row + 1] = got.ids.count;
        expected_starts[row + 1] = expected.ids.count;
        at = end;
    }
    if (!succeeded(encoder_catch_up(together, &starts[ROWS], &bench.err)))
        return;
    require_same(&got, &expected, 0);
    REQUIRE(memcmp(starts, expected_starts, sizeof starts) == 0);
}

/* `plain` encodes the plainest way, and `tuned` in all others. The text's size picks the settings. */
static void check_encoding(const struct loaded_tokenizer *plain, const struct loaded_tokenizer *tuned,
                           struct word_caches *caches, struct span text) {
    struct encode_options options = {text.size % 2, .spans = true,    .words = true,
                                     .texts = true, .openings = true, .unit = (enum offset_unit)(text.size % 3)};
    struct tokens expected, got;
    if (!encode(plain, options, NULL, text, &expected))
        return;
    require_in_bounds(plain, &expected, text);
    options.texts = options.openings = false;
    options.spans = options.words = text.size / 2 % 2;
    check_rows(plain, tuned, caches, text, options);
    for (size_t way = 0; way < 8; way++) {
        options.spans = options.words = way & 1;
        options.enough = way & 2 ? 1 + text.size % 13 : 0;
        if (encode(tuned, options, way & 4 ? caches : NULL, text, &got))
            require_same(&got, &expected, options.enough);
    }
    check_decoding(plain, expected.ids.data, expected.ids.count, text.size % 5 == 0);
}

/* Templates, windows and token texts reach a reply, which must be well formed. */
static void check_serving(const struct loaded_tokenizer *loaded, struct span text) {
    struct request request = {
        pipeline_build(&(struct pipeline_description){"p", .model = loaded}, &bench.arena, &bench.err)};
    if (!succeeded(request.pipeline))
        return;
    struct json_scope scope;
    json_begin(&scope, &bench.arena);
    json_t *document =
        json_pack("{s{s[s% s] s[n s]} s{sb si sb} s[sss]}", "inputs", "text", text.data, text.size, "a b", "text_pair",
                  "c", "parameters", "truncation", true, "max_length", 24, "return_overflowing_tokens", text.size % 2,
                  "outputs", "default", "tokens", "offset_mapping");
    struct span body;
    if (json_end(&scope, &bench.err) && json_print(&bench.arena, document, 0, &body, &bench.err))
        send_request(request, body);
}

/* Every part becomes a file. "load" has a tokenizer's settings, where `alone` names the first file directly. */
void fuzz_tokenizer(const struct fuzz_case *input) {
    const json_t *settings = object_part(input, "load");
    struct span text = as_text(case_part(input, "text"));
    const char *source = scratch_folder();
    for (size_t i = 0; i < input->count; i++) {
        const char *path = write_part(&input->parts[i]);
        if (i == 0 && json_is_true(json_object_get(settings, "alone")))
            source = path;
    }
    struct load_options options = {json_object_get(settings, "options"), json_object_get(settings, "tokensets"),
                                   json_string_value(json_object_get(settings, "pattern")),
                                   json_object_get(settings, "special_tokens")};
    const struct loaded_tokenizer *loaded = tokenizer_load(source, &options, cpu_at(0), NULL, &bench.arena, &bench.err);
    if (!succeeded(loaded))
        return;
    check_encoding(loaded, loaded, &bench.caches, text);
    word_caches_release(&bench.caches);
    int32_t ids[24];
    size_t count = size_min(COUNT_OF(ids), text.size);
    for (size_t i = 0; i < count; i++)
        ids[i] = (int32_t)((uint8_t)text.data[i] % size_max(tokenizer_id_count(loaded->tokenizer), 1));
    check_decoding(loaded, ids, count, false);
    check_serving(loaded, text);
}

static bool find_matches(struct pattern_spec spec, struct span text, struct workspace *workspace) {
    *workspace = (struct workspace){&bench.arena, cpu_at(0), &bench.err};
    const struct pattern *pattern = pattern_build(&spec, &bench.arena, &bench.err);
    if (!succeeded(pattern && pattern_find_all(pattern, workspace, text)))
        return false;
    for (size_t i = 0, at = 0; i < workspace->matches.count; at = workspace->matches.data[i++].end) {
        struct match match = workspace->matches.data[i];
        REQUIRE(at <= match.start && match.start <= match.end && match.end <= text.size);
        REQUIRE(!utf8_is_continuation(text.data[match.start]) && !utf8_is_continuation(text.data[match.end]));
    }
    return true;
}

/* A branch that never matches sends a pattern to PCRE2, which is then the oracle of the scanner of runs. */
void fuzz_regex(const struct fuzz_case *input) {
    struct span text = as_text(case_part(input, "text")), expression = as_text(case_part(input, "pattern"));
    const char *longer = arena_printf(&bench.arena, &bench.err, "%s|(?=a)b", expression.data);
    REQUIRE(longer);
    for (enum pattern_syntax syntax = PATTERN_LITERAL; syntax <= PATTERN_RUST; syntax++) {
        struct workspace got, expected;
        if (!find_matches((struct pattern_spec){syntax, span_of(expression.data)}, text, &got) ||
            syntax == PATTERN_LITERAL || !find_matches((struct pattern_spec){syntax, span_of(longer)}, text, &expected))
            continue;
        REQUIRE(got.matches.count == expected.matches.count);
        for (size_t i = 0; i < got.matches.count; i++)
            REQUIRE(memcmp(&got.matches.data[i], &expected.matches.data[i], sizeof(struct match)) == 0);
    }
}

static void compare_block(const struct cpu *cpu, const struct cpu *portable, const char *block,
                          const struct byte_set *set) {
    struct byte_classes classes[2];
    cpu->classify(block, &classes[0]);
    portable->classify(block, &classes[1]);
    REQUIRE(memcmp(&classes[0], &classes[1], sizeof *classes) == 0);
    uint64_t bits = portable->match(block, set);
    REQUIRE(cpu->match(block, set) == bits);
    uint32_t positions[2][BLOCK_SIZE];
    size_t count = portable->list_bits(bits, 7, positions[1]);
    REQUIRE(cpu->list_bits(bits, 7, positions[0]) == count);
    REQUIRE(memcmp(positions[0], positions[1], count * sizeof **positions) == 0);
}

/* The first bytes also give the ranges of a set. */
static void compare_primitives(const struct cpu *cpu, const struct cpu *portable, struct span bytes) {
    struct byte_set set = {0};
    for (size_t i = 0; i + 1 < size_min(bytes.size, 6); i += 2)
        byte_set_add(&set, (uint8_t)bytes.data[i], (uint8_t)bytes.data[i + 1]);
    for (size_t at = 0; at < bytes.size; at += 61) {
        struct span rest = span_slice(bytes, at, bytes.size);
        compare_block(cpu, portable, rest.data, &set);
        REQUIRE(cpu->find(rest, &set) == portable->find(rest, &set));
        REQUIRE(cpu->is_utf8(rest) == portable->is_utf8(rest));
    }
    REQUIRE(cpu->is_utf8(bytes) == (utf8_valid_prefix(bytes) == bytes.size));
}

/* The word cache lasts from input to input here, as it does in the server. */
void fuzz_vectors(const struct fuzz_case *input) {
    static const char *const SOURCES[] = {FIXTURES "bert",          FIXTURES "roberta",   FIXTURES "unigram",
                                          FIXTURES "unigram.model", FIXTURES "bpe.model", FIXTURES "tiny.tiktoken"};
    static const struct loaded_tokenizer *plain[COUNT_OF(SOURCES)], *tuned[COUNT_OF(SOURCES)];
    const struct cpu *portable = cpu_select("portable", &bench.err);
    struct span bytes = {arena_copy(&bench.arena, input->bytes, &bench.err), input->bytes.size};
    REQUIRE(bytes.data && portable && cpu_at(0) != portable);
    for (size_t i = 0; cpu_at(i) != portable; i++)
        compare_primitives(cpu_at(i), portable, bytes);
    struct span text = as_text(bytes);
    for (size_t i = 0; i < COUNT_OF(SOURCES); i++) {
        if (!plain[i]) {
            plain[i] = load_lasting(SOURCES[i], portable);
            tuned[i] = load_lasting(SOURCES[i], cpu_at(0));
        }
        check_encoding(plain[i], tuned[i], &bench.caches, text);
    }
}
