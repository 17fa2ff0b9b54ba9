/* jansson on arenas. A document made here ends with its arena: never `json_decref` or `free` any of it, and change it
 * only inside a scope. Outside any scope jansson works on malloc as usual, which only tests should rely on. */
#pragma once

#include "lib/base/arena.h"
#include "lib/base/hash.h"
#include "lib/base/nearest.h"

#include <jansson.h>
#include <stdint.h>

/* Parses any one value. A BOM is dropped, strings may hold NUL, and they lie in the arena. `flags` adds jansson's, such
 * as JSON_REJECT_DUPLICATES. Bad text is ERROR_MALFORMED_JSON, with its line and column. */
MUST_USE json_t *json_parse(struct arena *arena, struct span text, size_t flags, struct error *err);

/* The same for one line of a file. Its errors give only the column, since the caller knows the line. */
MUST_USE json_t *json_parse_line(struct arena *arena, struct span line, size_t flags, struct error *err);

/* Writes any one value, with a NUL behind it. `flags` are jansson's, such as JSON_COMPACT. */
MUST_USE bool json_print(struct arena *arena, const json_t *value, size_t flags, struct span *text, struct error *err);

/* Folds a value into a digest, whatever the order of its keys. */
MUST_USE bool json_digest(struct arena *arena, const json_t *value, struct digest *digest, struct error *err);

/* Between `json_begin` and `json_end`, all that jansson allocates on this thread comes from `arena`. jansson's builders
 * accept the NULL of a failed one, so only `json_end` needs a check. Scopes nest. */
struct json_scope {
    struct arena *arena;
    struct json_scope *outer;
    struct error failure;
    void *escape; /* The jmp_buf to leave through on failure, if any. */
    char *next;   /* The unused part of the latest chunk. */
    size_t room, chunk_size;
};

void json_begin(struct json_scope *scope, struct arena *arena);
MUST_USE bool json_end(struct json_scope *scope, struct error *err);

/* NULL data for anything but a string. */
static inline struct span json_span(const json_t *value) {
    return (struct span){json_string_value(value), json_string_length(value)};
}

static inline bool json_is_absent(const json_t *value) {
    return !value || json_is_null(value);
}

/* Such as "a string" or "an array"; "nothing" for NULL. */
const char *json_describe(const json_t *value);

/* These fail with ERROR_INVALID_PARAMETER and "expected a string, got an array"; the caller adds the place.
 * JSON_TRUE stands for both booleans and JSON_REAL for any number. An integer may be written as 3.0. */
MUST_USE bool json_expect(const json_t *value, json_type type, struct error *err);
MUST_USE bool json_as_integer(const json_t *value, int64_t min, int64_t max, int64_t *out, struct error *err);
MUST_USE bool json_as_choice(const json_t *value, const char *const *names, int *index, struct error *err);

/* The fields of an object, which may be NULL. A field that is absent or null leaves `out` alone, so set the default
 * first. Messages start with the key. Lists of names end with NULL. */
MUST_USE bool json_get(const json_t *object, const char *key, json_type type, json_t **out, struct error *err);
MUST_USE bool json_get_bool(const json_t *object, const char *key, bool *out, struct error *err);
MUST_USE bool json_get_integer(const json_t *object, const char *key, int64_t min, int64_t max, int64_t *out,
                               struct error *err);
MUST_USE bool json_get_span(const json_t *object, const char *key, struct span *out, struct error *err);
MUST_USE bool json_get_choice(const json_t *object, const char *key, const char *const *names, int *index,
                              struct error *err);

/* For names and paths: a string that holds NUL is refused. */
MUST_USE bool json_get_string(const json_t *object, const char *key, const char **out, struct error *err);

/* Fails if the field is absent or null. */
MUST_USE bool json_require(const json_t *object, const char *key, struct error *err);

/* Fails unless this is an object with only known fields; ERROR_UNKNOWN_FIELD names the nearest. */
MUST_USE bool json_check_fields(const json_t *object, const char *const *known, struct error *err);
