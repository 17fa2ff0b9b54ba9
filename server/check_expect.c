#include "server/check_expect.h"

#include "lib/base/saved_text.h"
#include "lib/base/size.h"
#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"
#include "server/answer.h"
#include "server/line_reader.h"
#include "server/log.h"

#include <math.h>
#include <stdio.h>

enum { MAX_AXES = 3, MAX_SHOWN = 10, READ_BYTES = 1 << 20 };

/* Relative. A float32 has about seven digits, and writers round the last differently. */
static const double FLOAT_TOLERANCE = 1e-6;

struct replay {
    const struct registry *registry;
    const char *name;
    size_t requests, differing;
};

/* A place in an output. A value is NULL where its array has ended. */
struct difference {
    size_t depth, index[MAX_AXES];
    const json_t *expected[MAX_AXES + 1], *actual[MAX_AXES + 1];
};

static bool same_value(const json_t *expected, const json_t *actual) {
    if (!json_is_number(expected) || !json_is_number(actual) || (json_is_integer(expected) && json_is_integer(actual)))
        return json_equal(expected, actual);
    double a = json_number_value(expected), b = json_number_value(actual);
    return a == b || (json_is_real(actual) && fabs(a - b) <= FLOAT_TOLERANCE * fmax(fabs(a), fabs(b)));
}

/* Walks both values in row-major order, and stops at the first place where they differ. */
static bool find_difference(struct difference *at) {
    for (;;) {
        const json_t *expected = at->expected[at->depth], *actual = at->actual[at->depth];
        if (json_is_array(expected) && json_is_array(actual) && at->depth < MAX_AXES) {
            at->index[at->depth++] = 0;
        } else {
            bool both_ended = !expected && !actual;
            if (!both_ended && !same_value(expected, actual))
                return true;
            at->depth -= both_ended;
            if (at->depth == 0)
                return false;
            at->index[at->depth - 1]++;
        }
        size_t outer = at->depth - 1;
        at->expected[at->depth] = json_array_get(at->expected[outer], at->index[outer]);
        at->actual[at->depth] = json_array_get(at->actual[outer], at->index[outer]);
    }
}

/* `tokenizer`, if not NULL, spells an id. */
static const char *show_value(const json_t *value, const struct tokenizer *tokenizer, struct arena *arena,
                              struct error *err) {
    struct span text = SPAN("nothing more");
    if (value && !json_print(arena, value, JSON_COMPACT, &text, err))
        return NULL;
    struct span token =
        tokenizer && json_is_integer(value) ? tokenizer_token(tokenizer, json_integer_value(value)) : (struct span){0};
    return token.data ? arena_printf(arena, err, "%.*s (%.*s)", SPAN_ARGS(text), SPAN_ARGS(token))
                      : arena_printf(arena, err, "%.*s", SPAN_ARGS(text));
}

static bool compare_output(const struct pipeline *pipeline, const char *name, const json_t *expected,
                           const json_t *actual, struct arena *arena, struct error *err) {
    struct difference at = {.expected = {expected}, .actual = {actual}};
    if (!find_difference(&at))
        return true;
    bool has_ids = pipeline->model && strcmp(name, "input_ids") == 0;
    const struct tokenizer *tokenizer = has_ids ? pipeline->model->tokenizer : NULL;
    /* A token's pair of offsets reads better whole. */
    at.depth -= at.depth == MAX_AXES && json_array_size(at.actual[MAX_AXES - 1]) <= 2;
    const char *wanted = show_value(at.expected[at.depth], tokenizer, arena, err);
    const char *got = wanted ? show_value(at.actual[at.depth], tokenizer, arena, err) : NULL;
    if (!got)
        return false;
    static const char *const AXES[MAX_AXES] = {"row", "token", "element"};
    error_set(err, ERROR_INVALID_INPUT, "expected %s, got %s", wanted, got);
    for (size_t axis = size_min(at.depth, MAX_AXES); axis-- > 0;)
        error_prefix(err, "%s %zu", AXES[axis], at.index[axis]);
    return fail_in(err, "%s", name);
}

/* The outputs that a server would give. */
static const json_t *post(const struct registry *registry, const struct pipeline *pipeline, const json_t *body,
                          struct arena *arena, struct error *err) {
    struct span text;
    if (!json_print(arena, body, JSON_COMPACT, &text, err))
        return NULL;
    struct request request = {pipeline, registry->cpu, PROTOCOL_JSON, .body = (char *)text.data,
                              .body_size = text.size};
    const struct reply *reply = answer(&request, NULL, arena, err);
    byte_vector bytes = {0};
    for (size_t i = 0; reply && i < reply->piece_count; i++)
        if (!bytes_append(arena, &bytes, reply->pieces[i], err))
            return NULL;
    const json_t *document = reply ? json_parse(arena, bytes_span(&bytes), 0, err) : NULL;
    return document && json_require(document, "outputs", err) ? json_object_get(document, "outputs") : NULL;
}

/* Makes a line into a request that also asks for what is expected, and whose reply has the usual form. */
static bool ask_for_expected(json_t *line, json_t *expected, struct arena *arena, struct error *err) {
    struct json_scope scope;
    json_begin(&scope, arena);
    json_object_del(line, "pipeline");
    json_object_del(line, "expected");
    if (!json_object_get(line, "outputs")) {
        json_t *outputs = json_pack("[s]", "default"), *value;
        const char *name;
        json_object_foreach(expected, name, value) {
            json_array_append_new(outputs, json_string(name));
        }
        json_object_set_new(line, "outputs", outputs);
    }
    return json_end(&scope, err);
}

static const struct registry_entry *choose_entry(const struct registry *registry, const json_t *line,
                                                 struct error *err) {
    struct span name = span_of(registry->entries[0].name);
    if ((registry->entry_count > 1 && !json_require(line, "pipeline", err)) ||
        !json_get_span(line, "pipeline", &name, err))
        return NULL;
    return registry_find(registry, name, err);
}

static bool replay_line(const struct registry *registry, struct span text, struct arena *arena, struct error *err) {
    json_t *line = json_parse_line(arena, text, JSON_REJECT_DUPLICATES, err), *expected = NULL, *value;
    if (!line || !json_expect(line, JSON_OBJECT, err) || !json_get(line, "expected", JSON_OBJECT, &expected, err))
        return false;
    if (json_object_size(expected) == 0)
        return fail(err, ERROR_INVALID_INPUT, "needs \"expected\", an object of one or more outputs");
    json_incref(expected);
    const struct registry_entry *entry = choose_entry(registry, line, err);
    if (!entry || !ask_for_expected(line, expected, arena, err))
        return false;
    const json_t *outputs = post(registry, entry->pipeline, line, arena, err);
    if (!outputs)
        return false;
    const char *name;
    json_object_foreach(expected, name, value) {
        if (!json_object_get(outputs, name))
            return fail(err, ERROR_INVALID_INPUT, "%s: expected, but the reply has no such output", name);
        if (!compare_output(entry->pipeline, name, value, json_object_get(outputs, name), arena, err))
            return false;
    }
    return true;
}

static void replay_lines(struct replay *replay, struct lines lines, struct memory *memory) {
    size_t number = lines.before + 1;
    for (struct span rest = {lines.data, lines.size}, text; next_line(&rest, &text); number++) {
        if (text.size == 0)
            continue;
        struct arena arena = {.memory = memory};
        struct error err;
        replay->requests++;
        if (!replay_line(replay->registry, text, &arena, &err) && ++replay->differing <= MAX_SHOWN)
            printf("%s: line %zu: %s\n", replay->name, number, printable(err.message, (char[PRINTABLE_SIZE]){0}));
        arena_release(&arena);
    }
}

bool check_expectations(const struct registry *registry, const char *path, struct arena *arena, struct error *err) {
    struct line_reader *reader = arena_alloc(arena, 1, sizeof *reader, err);
    if (!reader || !line_reader_open(reader, path, arena, err))
        return false;
    struct replay replay = {registry, reader->name};
    while (!reader->ended) {
        struct arena lines_arena = {.memory = arena->memory};
        struct lines lines;
        bool was_read = line_reader_next(reader, READ_BYTES, &lines_arena, &lines, err);
        if (was_read)
            replay_lines(&replay, lines, arena->memory);
        arena_release(&lines_arena);
        if (!was_read)
            return false;
    }
    if (replay.requests == 0)
        return fail(err, ERROR_INVALID_INPUT, "%s: holds no requests", replay.name);
    if (replay.differing > 0)
        return fail(err, ERROR_INVALID_INPUT, "%s: %zu of %zu requests did not give the expected outputs", replay.name,
                    replay.differing, replay.requests);
    printf("%s: %zu of %zu requests gave the expected outputs\n", replay.name, replay.requests, replay.requests);
    return true;
}
