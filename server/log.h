/* One-line logs on standard error, from any thread. Whatever a message holds, it stays on its line. */
#pragma once

#include "lib/base/error.h"

#include <stddef.h>

enum log_format { LOG_TEXT, LOG_JSON };

/* `text`, or `number` if that is NULL. */
struct log_field {
    const char *name;
    const char *text;
    double number;
};

/* Call it before any thread starts. The default is text. */
void log_set_format(enum log_format format);
enum log_format log_get_format(void);

PRINTF_LIKE(1) void log_info(const char *format, ...);
PRINTF_LIKE(1) void log_warning(const char *format, ...);
PRINTF_LIKE(1) void log_error(const char *format, ...);
void log_fields(const char *message, const struct log_field *fields, size_t count);

/* Between these two a thread does the writing, so that no caller waits for a slow reader; lines that find its buffer
 * full are dropped and counted. At other times each call writes its own line. */
MUST_USE bool log_start(struct error *err);
void log_stop(void);
size_t log_dropped_lines(void);

enum { PRINTABLE_SIZE = 1024 };

/* Cuts `text` to size, with '?' for control characters and for bytes that are not UTF-8. It may be `copy`. */
const char *printable(const char *text, char copy[PRINTABLE_SIZE]);
