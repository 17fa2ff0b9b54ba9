/* UTF-8 coding. Text is validated once, where it enters; all but `utf8_valid_prefix` trust their input. */
#pragma once

#include "lib/base/span.h"

#include <stdint.h>

enum { UTF8_MAX = 4, CODE_POINT_COUNT = 0x110000 };

/* The offset of the first ill-formed sequence, or the text's size if there is none. */
size_t utf8_valid_prefix(struct span text);

static inline bool utf8_is_continuation(char byte) {
    return (byte & 0xC0) == 0x80;
}

/* The length of the character that starts with `lead`. */
static inline size_t utf8_length(char lead) {
    uint8_t byte = (uint8_t)lead;
    return 1 + (byte >= 0xC0) + (byte >= 0xE0) + (byte >= 0xF0);
}

/* Decodes the character at `*at` and moves past it. */
static inline uint32_t utf8_next(const char *text, size_t *at) {
    const uint8_t *bytes = (const uint8_t *)text + *at;
    uint32_t lead = bytes[0];
    if (lead < 0x80) {
        *at += 1;
        return lead;
    }
    if (lead < 0xE0) {
        *at += 2;
        return (lead & 0x1F) << 6 | (bytes[1] & 0x3FU);
    }
    if (lead < 0xF0) {
        *at += 3;
        return (lead & 0x0F) << 12 | (bytes[1] & 0x3FU) << 6 | (bytes[2] & 0x3FU);
    }
    *at += 4;
    return (lead & 0x07) << 18 | (bytes[1] & 0x3FU) << 12 | (bytes[2] & 0x3FU) << 6 | (bytes[3] & 0x3FU);
}

static inline uint32_t utf8_peek(const char *text, size_t at) {
    return utf8_next(text, &at);
}

/* The start of the character that holds byte `at`. */
static inline size_t utf8_start(const char *text, size_t at) {
    while (utf8_is_continuation(text[at]))
        at--;
    return at;
}

static inline size_t utf8_count(struct span text) {
    size_t count = 0;
    for (size_t i = 0; i < text.size; i++)
        count += !utf8_is_continuation(text.data[i]);
    return count;
}

/* Writes up to UTF8_MAX bytes and returns how many. */
static inline size_t utf8_encode(uint32_t code_point, char *out) {
    if (code_point < 0x80) {
        out[0] = (char)code_point;
        return 1;
    }
    size_t length = 2 + (code_point >= 0x800) + (code_point >= 0x10000);
    for (size_t i = length - 1; i > 0; i--, code_point >>= 6)
        out[i] = (char)(0x80 | (code_point & 0x3F));
    out[0] = (char)(0xF00U >> length | code_point);
    return length;
}
