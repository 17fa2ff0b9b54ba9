#include "tests/support/steps.h"

#include "lib/tokenizer/load.h"
#include "lib/vocab/vocabulary.h"
#include "proto/exchange.h"

enum { OUTPUT_LIMIT = 1 << 20 };

static struct memory test_memory;
static struct arena test_arena = {.memory = &test_memory};
static struct error ignored;
static VECTOR(struct named_vocabulary) vocabularies;
static struct named_tokenizer tokenizers[] = {{"bytes"}, {"unigram"}, {"bpe"}};
static const char *const TOKENIZER_SOURCES[] = {"byt5", "tests/fixtures/tokenizers/unigram.model",
                                                "tests/fixtures/tokenizers/bpe.model"};

struct arena *steps_arena(void) {
    return &test_arena;
}

void steps_release(void) {
    arena_release(&test_arena);
    scratch_remove();
}

json_t *steps_json(const char *text) {
    struct error err;
    char *copy = arena_copy(&test_arena, span_of(text), &err);
    cr_assert(copy);
    for (char *quote = copy; (quote = strchr(quote, '\''));)
        *quote = '"';
    json_t *value = json_parse(&test_arena, span_of(copy), 0, &err);
    cr_assert(value, "%s: %s", text, err.message);
    return value;
}

const char *steps_print(const json_t *value) {
    struct span text;
    cr_assert(json_print(&test_arena, value, JSON_COMPACT | JSON_REAL_PRECISION(6), &text, &ignored));
    return text.data;
}

const struct vocabulary *steps_try_vocabulary(const char *name, const char *settings, const char *content,
                                              struct error *err) {
    const char *path = content ? scratch_write(name, content) : scratch_path(name);
    struct named_vocabulary named = {name, vocabulary_load(steps_json(settings), path, NULL, &test_arena, err)};
    cr_assert(!named.vocabulary || vector_push(&test_arena, &vocabularies, err, named));
    return named.vocabulary;
}

void steps_vocabulary(const char *name, const char *settings, const char *content) {
    struct error err;
    cr_assert(steps_try_vocabulary(name, settings, content, &err), "%s", err.message);
}

static void set_member(json_t *object, const char *key, const char *string) {
    struct json_scope scope;
    json_begin(&scope, &test_arena);
    json_object_set_new(object, key, json_string(string));
    cr_assert(json_end(&scope, &ignored));
}

const struct pipeline *steps_try_build(json_t *settings, const char *steps, struct arena *arena, struct error *err) {
    for (size_t i = 0; i < COUNT_OF(tokenizers); i++) {
        if (!tokenizers[i].loaded)
            tokenizers[i].loaded = tokenizer_load(TOKENIZER_SOURCES[i], NULL, cpu_at(0), NULL, &test_arena, err);
        cr_assert(tokenizers[i].loaded, "%s", err->message);
    }
    if (steps)
        set_member(settings, "steps", steps);
    struct pipeline_description description = {
        "test", settings, NULL, tokenizers, COUNT_OF(tokenizers), vocabularies.data, vocabularies.count};
    return pipeline_build(&description, arena, err);
}

const struct pipeline *steps_build(const char *settings, const char *steps) {
    struct error err;
    const struct pipeline *pipeline = steps_try_build(steps_json(settings), steps, &test_arena, &err);
    cr_assert(pipeline, "%s: %s", steps, err.message);
    return pipeline;
}

static json_t *message_of(const struct error *err) {
    json_t *holder = steps_json("{}");
    set_member(holder, "message", err->message);
    return json_object_get(holder, "message");
}

json_t *steps_request(const struct pipeline *pipeline, const json_t *request, struct memory *memory) {
    struct error err;
    struct span body;
    cr_assert(json_print(&test_arena, request, JSON_COMPACT, &body, &err));
    struct request call = {
        pipeline, cpu_at(0), PROTOCOL_JSON, {.output = OUTPUT_LIMIT}, arena_copy(&test_arena, body, &err), body.size};
    struct arena arena = {.memory = memory ? memory : &test_memory};
    struct exchange *exchange = exchange_open(&call, &arena, &err);
    const struct reply *reply = exchange ? exchange_finish(exchange, NULL) : NULL;
    json_t *result = !reply ? message_of(&err) : reply->error ? message_of(reply->error) : NULL;
    byte_vector text = {0};
    for (size_t i = 0; reply && !reply->error && i < reply->piece_count; i++)
        cr_assert(bytes_append(&test_arena, &text, reply->pieces[i], &err));
    arena_release(&arena);
    return result ? result : json_object_get(json_parse(&test_arena, bytes_span(&text), 0, &err), "outputs");
}

static json_t *run_example(struct example example, json_t *expected, bool planner) {
    const char *outputs = "";
    const char *name;
    json_t *value;
    json_object_foreach(expected, name, value) {
        outputs = formatted("%s%s'%s'", outputs, *outputs ? "," : "", name);
    }
    json_t *settings =
        steps_json(formatted("{'inputs': %s, 'planner': %s, 'parameters': %s, 'outputs': %s}", example.types,
                             planner ? "true" : "false", example.parameters ? example.parameters : "{'padding': false}",
                             expected ? formatted("[%s]", outputs) : "null"));
    struct error err;
    const struct pipeline *pipeline = steps_try_build(settings, example.steps, &test_arena, &err);
    cr_assert(!pipeline || example.inputs, "%s loads", example.steps);
    return pipeline ? steps_request(pipeline, steps_json(formatted("{'inputs': %s}", example.inputs)), NULL)
                    : message_of(&err);
}

static void expect_example(struct example example) {
    json_t *expected = example.expected[0] == '{' ? steps_json(example.expected) : NULL;
    for (int planner = 0; planner < 2; planner++) {
        json_t *result = run_example(example, expected, planner);
        if (!expected)
            cr_expect(json_is_string(result) && strstr(json_string_value(result), example.expected),
                      "%s: expected an error with \"%s\", got %s", example.steps, example.expected,
                      steps_print(result));
        const char *name;
        json_t *value;
        json_object_foreach(expected, name, value) {
            const json_t *actual = json_object_get(result, name);
            cr_expect(actual && strcmp(steps_print(actual), steps_print(value)) == 0, "%s: expected %s, got %s",
                      example.steps, steps_print(expected), steps_print(result));
        }
    }
}

void expect_examples(const struct example *examples) {
    for (; examples->steps; examples++)
        expect_example(*examples);
}
