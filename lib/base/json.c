#include "lib/base/json.h"

#include "lib/base/saved_text.h"
#include "lib/base/size.h"

#include <float.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

enum { NODE_ALIGNMENT = 8, FIRST_CHUNK_SIZE = 1024, LAST_CHUNK_SIZE = 8 << 20, NODE_BYTES_PER_BYTE = 8 };

/* jansson's allocator takes no argument, so this is the engine's one mutable global. */
static _Thread_local struct json_scope *current_scope;

static void *take_from_arena(struct json_scope *scope, size_t size) {
    void *data = scope->failure.code ? NULL : arena_alloc(scope->arena, size, 1, &scope->failure);
    if (!data && scope->escape)
        longjmp(*(jmp_buf *)scope->escape, 1);
    return data;
}

/* Nodes are cut from ever larger chunks, which the system takes back whole once a large document is dropped. While a
 * failure is being injected each is allocated alone, so that any can be the one to fail. */
static void *allocate(size_t size) {
    struct json_scope *scope = current_scope;
    if (!scope)
        return malloc(size);
    if (size > scope->chunk_size / 4 || scope->arena->memory->fail_countdown)
        return take_from_arena(scope, size);
    size = (size + NODE_ALIGNMENT - 1) & ~(size_t)(NODE_ALIGNMENT - 1);
    if (size >= scope->room) {
        char *chunk = take_from_arena(scope, scope->chunk_size);
        if (!chunk)
            return NULL;
        scope->next = chunk;
        scope->room = scope->chunk_size;
        scope->chunk_size = size_min(2 * scope->chunk_size, LAST_CHUNK_SIZE);
    }
    scope->next += size;
    scope->room -= size;
    return scope->next - size;
}

static void deallocate(void *data) {
    if (!current_scope)
        free(data);
}

/* Both settings must be made before any thread starts. */
__attribute__((constructor)) static void configure_jansson(void) {
    json_set_alloc_funcs(allocate, deallocate);
    json_object_seed(0);
}

void json_begin(struct json_scope *scope, struct arena *arena) {
    *scope = (struct json_scope){.arena = arena, .outer = current_scope, .chunk_size = FIRST_CHUNK_SIZE};
    current_scope = scope;
}

bool json_end(struct json_scope *scope, struct error *err) {
    current_scope = scope->outer;
    if (scope->failure.code)
        *err = scope->failure;
    return !scope->failure.code;
}

/* jansson's lexer ignores a failed allocation and reads on, so the allocator jumps out of it instead. */
static NOINLINE json_t *load_or_escape(struct span text, size_t flags, json_error_t *problem) {
    jmp_buf escape;
    json_t *volatile document = NULL;
    current_scope->escape = &escape;
    if (setjmp(escape) == 0)
        document = json_loadb(text.size ? text.data : "", text.size, flags, problem);
    current_scope->escape = NULL;
    return document;
}

static json_t *parse(struct arena *arena, struct span text, size_t flags, bool names_line, struct error *err) {
    struct json_scope scope;
    json_error_t problem = {0};
    json_begin(&scope, arena);
    /* A large document starts with a large chunk, which gets huge pages. */
    scope.chunk_size = size_max(scope.chunk_size, size_min(NODE_BYTES_PER_BYTE * text.size, LAST_CHUNK_SIZE));
    json_t *document = load_or_escape(without_bom(text), flags | JSON_DECODE_ANY | JSON_ALLOW_NUL, &problem);
    if (!json_end(&scope, err))
        return NULL;
    if (without_bom(text).size == 0)
        error_set(err, ERROR_MALFORMED_JSON, "the text is empty");
    else if (document || !check_saved_text(text, ERROR_MALFORMED_JSON, err))
        return document;
    else if (names_line)
        error_set(err, ERROR_MALFORMED_JSON, "line %d, column %d: %s", problem.line, problem.column, problem.text);
    else
        error_set(err, ERROR_MALFORMED_JSON, "column %d: %s", problem.column, problem.text);
    return NULL;
}

json_t *json_parse(struct arena *arena, struct span text, size_t flags, struct error *err) {
    return parse(arena, text, flags, true, err);
}

json_t *json_parse_line(struct arena *arena, struct span line, size_t flags, struct error *err) {
    return parse(arena, line, flags, false, err);
}

bool json_print(struct arena *arena, const json_t *value, size_t flags, struct span *text, struct error *err) {
    struct json_scope scope;
    json_begin(&scope, arena);
    const char *printed = json_dumps(value, flags | JSON_ENCODE_ANY);
    if (!json_end(&scope, err))
        return false;
    if (!printed)
        return fail(err, ERROR_SYSTEM, "a document could not be written as JSON");
    *text = span_of(printed);
    return true;
}

static const char *const TYPE_NAMES[] = {
    [JSON_OBJECT] = "an object", [JSON_ARRAY] = "an array", [JSON_STRING] = "a string", [JSON_INTEGER] = "an integer",
    [JSON_REAL] = "a number",    [JSON_TRUE] = "a boolean", [JSON_FALSE] = "a boolean", [JSON_NULL] = "null",
};

bool json_digest(struct arena *arena, const json_t *value, struct digest *digest, struct error *err) {
    struct span text;
    if (!json_print(arena, value, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(DBL_DECIMAL_DIG), &text, err))
        return false;
    digest_add(digest, text);
    return true;
}

const char *json_describe(const json_t *value) {
    return value ? TYPE_NAMES[json_typeof(value)] : "nothing";
}

bool json_expect(const json_t *value, json_type type, struct error *err) {
    if (value && (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)) ||
                  (type == JSON_REAL && json_is_integer(value))))
        return true;
    return fail(err, ERROR_INVALID_PARAMETER, "expected %s, got %s", TYPE_NAMES[type], json_describe(value));
}

bool json_as_integer(const json_t *value, int64_t min, int64_t max, int64_t *out, struct error *err) {
    int64_t integer = json_integer_value(value);
    if (json_is_real(value)) {
        double real = json_real_value(value);
        if (real <= -0x1p63 || real >= 0x1p63 || (double)(int64_t)real != real)
            return fail(err, ERROR_INVALID_PARAMETER, "expected an integer, got %g", real);
        integer = (int64_t)real;
    } else if (!json_expect(value, JSON_INTEGER, err)) {
        return false;
    }
    if (integer < min || integer > max)
        return fail(err, ERROR_INVALID_PARAMETER, "must be at %s %" PRId64 ", got %" PRId64,
                    integer < min ? "least" : "most", integer < min ? min : max, integer);
    *out = integer;
    return true;
}

bool json_as_choice(const json_t *value, const char *const *names, int *index, struct error *err) {
    int found = json_is_string(value) ? name_index(json_span(value), names) : -1;
    if (found >= 0) {
        *index = found;
        return true;
    }
    error_set(err, ERROR_INVALID_PARAMETER, "expected");
    for (size_t i = 0; names[i]; i++)
        error_add_choice(err, names[i], true, i == 0, !names[i + 1]);
    if (json_is_string(value))
        return fail(err, err->code, "%s, got \"%.*s\"", err->message, SPAN_ARGS(json_span(value)));
    return fail(err, err->code, "%s, got %s", err->message, json_describe(value));
}

bool json_get(const json_t *object, const char *key, json_type type, json_t **out, struct error *err) {
    json_t *value = json_object_get(object, key);
    if (json_is_absent(value))
        return true;
    if (!json_expect(value, type, err))
        return fail_in(err, "%s", key);
    *out = value;
    return true;
}

bool json_get_bool(const json_t *object, const char *key, bool *out, struct error *err) {
    json_t *value = NULL;
    if (!json_get(object, key, JSON_TRUE, &value, err))
        return false;
    if (value)
        *out = json_is_true(value);
    return true;
}

bool json_get_integer(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *out,
                      struct error *err) {
    const json_t *value = json_object_get(object, key);
    return json_is_absent(value) || json_as_integer(value, min, max, out, err) || fail_in(err, "%s", key);
}

bool json_get_span(const json_t *object, const char *key, struct span *out, struct error *err) {
    json_t *value = NULL;
    if (!json_get(object, key, JSON_STRING, &value, err))
        return false;
    if (value)
        *out = json_span(value);
    return true;
}

bool json_get_choice(const json_t *object, const char *key, const char *const *names, int *index, struct error *err) {
    const json_t *value = json_object_get(object, key);
    return json_is_absent(value) || json_as_choice(value, names, index, err) || fail_in(err, "%s", key);
}

bool json_get_string(const json_t *object, const char *key, const char **out, struct error *err) {
    struct span text = {0};
    if (!json_get_span(object, key, &text, err))
        return false;
    if (!text.data)
        return true;
    *out = text.data;
    return strlen(text.data) == text.size || fail(err, ERROR_INVALID_PARAMETER, "%s: must not hold a NUL", key);
}

bool json_require(const json_t *object, const char *key, struct error *err) {
    return !json_is_absent(json_object_get(object, key)) ||
           fail(err, ERROR_INVALID_PARAMETER, "\"%s\" is missing", key);
}

bool json_check_fields(const json_t *object, const char *const *known, struct error *err) {
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)object, key, value) {
        if (name_index(span_of(key), known) < 0)
            return fail_unknown(err, "field", span_of(key), known);
    }
    return true;
}
