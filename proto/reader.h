/* Reads JSON a token at a time, with no recursion and no allocation. Strings are spans of the text, unescaped in place.
 * The whole grammar is checked here, so callers think only about meaning. */
#pragma once

#include "lib/unicode/cpu.h"

enum token {
    TOKEN_ERROR, /* The reader's error is set, and every later token is this one. */
    TOKEN_END,   /* Of the text. */
    TOKEN_OBJECT,
    TOKEN_ARRAY,
    TOKEN_CLOSE, /* Of either. */
    TOKEN_KEY,
    TOKEN_STRING,
    TOKEN_INTEGER,
    TOKEN_REAL, /* Any other number. */
    TOKEN_TRUE,
    TOKEN_FALSE,
    TOKEN_NULL,
};

enum { READER_DEPTH_MAX = 1024 };

struct reader {
    struct span text; /* Of the latest key, string or number. */
    int64_t integer;
    size_t depth; /* Open arrays and objects. */

    const struct cpu *cpu;
    struct error *err;
    char *start, *at, *end;
    enum { READER_AT_VALUE, READER_OPENED, READER_AFTER_VALUE, READER_FAILED } state;
    char *block;    /* The 64 bytes that `stops` describes. */
    uint64_t stops; /* Its quotes, backslashes and control bytes. */
    size_t depth_limit;
    char closers[READER_DEPTH_MAX + 1];
};

/* `text` lies in an arena. `depth_limit` may be 0. Fails on invalid UTF-8. */
MUST_USE bool reader_open(struct reader *reader, char *text, size_t size, size_t depth_limit, const struct cpu *cpu,
                          struct error *err);

enum token reader_next(struct reader *reader);

/* The value of the latest TOKEN_REAL, or NaN if it is absurdly long. */
double reader_real(const struct reader *reader);

static inline bool reader_has_more(const struct reader *reader) {
    return reader->at < reader->end && *reader->at == ',';
}

/* After an array's element, these read up to `room` of the plain ones that follow, and return how many. They are only
 * shortcuts: `reader_next` goes on from wherever they stop. */
size_t reader_more_strings(struct reader *reader, struct span *strings, size_t room);
size_t reader_more_integers(struct reader *reader, int64_t *integers, size_t room);

/* Reads past the rest of the value that starts with `first`. */
MUST_USE bool reader_skip(struct reader *reader, enum token first);

/* Reads to the end of the text. Call it after an error of meaning too, because one of syntax outranks that. */
MUST_USE bool reader_finish(struct reader *reader);

/* `return fail_token(reader, token, "a string");` says what came instead, unless the syntax is at fault. */
#define fail_token(...) (reader_refuse(__VA_ARGS__), false)
void reader_refuse(struct reader *reader, enum token token, const char *expected);
