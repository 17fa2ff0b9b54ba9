/* Borrowed bytes. NUL is ordinary text, so C strings appear only in names, paths and messages. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <string.h>

struct span {
    const char *data;
    size_t size;
};

#define SPAN(literal) ((struct span){"" literal, sizeof(literal) - 1})

/* The arguments of "%.*s", cut so that one long value cannot crowd out the rest of a message. */
#define SPAN_ARGS(span) (int)((span).size < 80 ? (span).size : 80), (span).size ? (span).data : ""

static inline struct span span_of(const char *string) {
    return (struct span){string, strlen(string)};
}

static inline struct span span_slice(struct span span, size_t start, size_t end) {
    return (struct span){span.data + start, end - start};
}

static inline bool span_starts_with(struct span span, struct span prefix) {
    return span.size >= prefix.size && (prefix.size == 0 || memcmp(span.data, prefix.data, prefix.size) == 0);
}

static inline bool span_ends_with(struct span span, struct span suffix) {
    return span.size >= suffix.size &&
           (suffix.size == 0 || memcmp(span.data + span.size - suffix.size, suffix.data, suffix.size) == 0);
}

static inline bool span_equal(struct span a, struct span b) {
    return a.size == b.size && span_starts_with(a, b);
}

static inline bool span_is(struct span span, const char *string) {
    return span_equal(span, span_of(string));
}
