#include "lib/base/error.h"

#include "lib/base/utf8.h"

#include <stdarg.h>
#include <stdio.h>

#define ERROR_ROW(code, name, status) [code] = {name, status},
static const struct {
    const char *name;
    unsigned status;
} ERRORS[] = {ERROR_CODES(ERROR_ROW)};

static void replace_invalid_utf8(char *message) {
    size_t size = strlen(message);
    for (size_t at = 0; (at += utf8_valid_prefix((struct span){message + at, size - at})) < size;)
        message[at] = '?';
}

void error_set(struct error *err, enum error_code code, const char *format, ...) {
    char message[sizeof err->message]; /* An argument may be the previous message. */
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    replace_invalid_utf8(message);
    err->code = code;
    memcpy(err->message, message, strlen(message) + 1);
}

void error_prefix(struct error *err, const char *format, ...) {
    char place[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(place, sizeof place, format, arguments);
    va_end(arguments);
    error_set(err, err->code, "%s: %s", place, err->message);
}

void error_add_choice(struct error *err, const char *choice, bool is_quoted, bool is_first, bool is_last) {
    const char *joint = is_first ? "" : is_last ? " or" : ",", *quote = is_quoted ? "\"" : "";
    error_set(err, err->code, "%s%s %s%s%s", err->message, joint, quote, choice, quote);
}

const char *error_name(enum error_code code) {
    return ERRORS[code].name;
}

unsigned error_status(enum error_code code) {
    return ERRORS[code].status;
}
