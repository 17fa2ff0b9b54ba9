/* A function that can fail returns false or NULL and fills the caller's `struct error`, which owns no memory. */
#pragma once

#include "lib/base/compiler.h"

#include <stdbool.h>

/* Each code, the stable name that clients see, and its HTTP status. */
#define ERROR_CODES(X)                                                                                                 \
    X(ERROR_NONE, "ok", 200)                                                                                           \
    X(ERROR_MALFORMED_JSON, "malformed_json", 400)                                                                     \
    X(ERROR_BAD_REQUEST, "bad_request", 400)                                                                           \
    X(ERROR_UNAUTHORIZED, "unauthorized", 401)                                                                         \
    X(ERROR_NOT_FOUND, "not_found", 404)                                                                               \
    X(ERROR_METHOD_NOT_ALLOWED, "method_not_allowed", 405)                                                             \
    X(ERROR_TIMEOUT, "timeout", 408)                                                                                   \
    X(ERROR_FINGERPRINT_MISMATCH, "fingerprint_mismatch", 409)                                                         \
    X(ERROR_TOO_LARGE, "too_large", 413)                                                                               \
    X(ERROR_INVALID_INPUT, "invalid_input", 422)                                                                       \
    X(ERROR_INVALID_PARAMETER, "invalid_parameter", 422)                                                               \
    X(ERROR_UNKNOWN_FIELD, "unknown_field", 422)                                                                       \
    X(ERROR_ROW_TOO_LONG, "row_too_long", 422)                                                                         \
    X(ERROR_UNSUPPORTED, "unsupported", 422)                                                                           \
    X(ERROR_INVALID_FILE, "invalid_file", 500)                                                                         \
    X(ERROR_SYSTEM, "system", 500)                                                                                     \
    X(ERROR_DRAINING, "draining", 503)                                                                                 \
    X(ERROR_OUT_OF_MEMORY, "out_of_memory", 503)                                                                       \
    X(ERROR_OVERLOADED, "overloaded", 503)

#define ERROR_ENUMERATOR(code, name, status) code,
enum error_code { ERROR_CODES(ERROR_ENUMERATOR) };

struct error {
    enum error_code code;
    char message[508];
};

/* `return fail(err, ERROR_INVALID_INPUT, "row %zu: ...", row);` It is a macro so that analysers see the `false`. */
#define fail(err, ...) (error_set(err, __VA_ARGS__), false)

/* `return fail_in(err, "%s", path);` puts a place, and a colon, before the message of a failed call. */
#define fail_in(err, ...) (error_prefix(err, __VA_ARGS__), false)

/* Messages are always valid UTF-8: bytes that are not, as in a value cut short, become '?'. */
PRINTF_LIKE(3) void error_set(struct error *err, enum error_code code, const char *format, ...);
PRINTF_LIKE(2) void error_prefix(struct error *err, const char *format, ...);

/* Appends one of a list of choices, as in: expected "a", "b" or true. */
void error_add_choice(struct error *err, const char *choice, bool is_quoted, bool is_first, bool is_last);

const char *error_name(enum error_code code);
unsigned error_status(enum error_code code);
