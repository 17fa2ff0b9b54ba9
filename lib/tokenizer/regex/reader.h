/* The place in a pattern that syntax.c and sets.c share. */
#pragma once

#include "lib/unicode/code_set.h"

enum { NESTING_LIMIT = 64 };

struct regex_reader {
    struct span text; /* A NUL follows it. */
    size_t at;
    enum regex_engine engine;
    struct arena *arena;
    struct error *err;
};

/* Moves past `expected` if it comes next. */
static inline bool reader_take(struct regex_reader *reader, const char *expected) {
    bool found = span_starts_with(span_slice(reader->text, reader->at, reader->text.size), span_of(expected));
    reader->at += found ? strlen(expected) : 0;
    return found;
}

static inline bool reader_refuse(const struct regex_reader *reader, const char *construct) {
    return fail(reader->err, ERROR_UNSUPPORTED, "%s is not supported", construct);
}

/* Reads a character, an escape that stands for characters, or a class in brackets. */
MUST_USE bool regex_read_set(struct regex_reader *reader, bool ignores_case, code_set *set);
