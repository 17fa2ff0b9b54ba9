#include "proto/scalars.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as text and as wire integers");

enum { GROUP = 10000, GROUP_DIGITS = 4 };

static uint64_t entries[1 + DIGIT_TABLE_LIMIT + 1] = {0};
static atomic_uint_fast64_t entries_made;
static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;

static uint64_t make_entry(uint64_t value) {
    uint64_t text = ',', size = 1;
    do {
        text = text << 8 | ('0' + value % 10);
        size++;
    } while (value /= 10);
    return text | size << 56;
}

static NOINLINE void extend_table(uint64_t ceiling) {
    pthread_mutex_lock(&entries_lock);
    uint64_t made = entries_made;
    if (made == 0)
        entries[0] = (make_entry(1) << 8 | '-') | UINT64_C(3) << 56;
    for (; made <= ceiling; made++)
        entries[1 + made] = make_entry(made);
    entries_made = made;
    pthread_mutex_unlock(&entries_lock);
}

const uint64_t *digit_table(uint64_t ceiling) {
    if (unlikely(ceiling >= atomic_load_explicit(&entries_made, memory_order_acquire)))
        extend_table(ceiling);
    return entries + 1;
}

char *put_integer(char *out, int64_t value) {
    const uint64_t *table = digit_table(2 * GROUP);
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value, groups[INTEGER_SIZE_MAX / GROUP_DIGITS];
    size_t count = 0;
    *out = '-';
    out += value < 0;
    for (; rest >= GROUP; rest /= GROUP)
        groups[count++] = table[GROUP + rest % GROUP] >> 8; /* Behind a 1, a group keeps its leading zeros. */
    out = put_entry(out, table[rest]) - 1;
    for (; count > 0; out += GROUP_DIGITS)
        memcpy(out, &groups[--count], GROUP_DIGITS);
    return out;
}

char *put_float(char *out, float value) {
    double size = fabs((double)value);
    if (!isfinite(value))
        return put_bytes(out, SPAN("null"));
    if (size >= 1e9 || (size < 1e-4 && size > 0))
        return out + snprintf(out, FLOAT_SIZE_MAX + 1, "%.9g", (double)value);
    int64_t scale = 10, scaled;
    while (scaled = (int64_t)(size * (double)scale + 0.5), (float)((double)scaled / (double)scale) != (float)size)
        scale *= 10;
    *out = '-';
    out += signbit(value) != 0;
    char *point = put_integer(out, scaled / scale);
    out = put_integer(point, scale + scaled % scale); /* The point replaces the leading 1. */
    *point = '.';
    return out;
}

static bool needs_escape(uint8_t byte) {
    return byte < 0x20 || byte == '"' || byte == '\\';
}

static char short_escape(uint8_t byte) {
    static const char LETTERS[] = {['\t'] = 't', ['\n'] = 'n', ['\r'] = 'r', ['"'] = '"', ['\\'] = '\\'};
    return LETTERS[byte];
}

/* Whether eight bytes are there, and none needs an escape. */
static ALWAYS_INLINE bool starts_plain_word(struct span string, size_t at) {
    const uint64_t each_byte = 0x0101010101010101;
    uint64_t word;
    if (string.size - at < sizeof word)
        return false;
    memcpy(&word, string.data + at, sizeof word);
    uint64_t borrows =
        (word - 0x20 * each_byte) | ((word ^ '"' * each_byte) - each_byte) | ((word ^ '\\' * each_byte) - each_byte);
    return (borrows & ~word & 0x80 * each_byte) == 0;
}

char *put_string(char *out, struct span string) {
    *out++ = '"';
    for (size_t at = 0; at < string.size;) {
        if (starts_plain_word(string, at)) {
            out = put_bytes(out, span_slice(string, at, at + 8));
            at += 8;
            continue;
        }
        uint8_t byte = (uint8_t)string.data[at++];
        if (likely(!needs_escape(byte))) {
            *out++ = (char)byte;
        } else if (short_escape(byte)) {
            *out++ = '\\';
            *out++ = short_escape(byte);
        } else {
            out = put_bytes(out, SPAN("\\u00"));
            *out++ = (char)('0' + byte / 16);
            *out++ = "0123456789abcdef"[byte % 16];
        }
    }
    *out++ = '"';
    return out;
}

size_t string_size(struct span string) {
    size_t size = string.size + 2;
    for (size_t at = 0; at < string.size;) {
        uint8_t byte = (uint8_t)string.data[at];
        if (unlikely(needs_escape(byte)))
            size += short_escape(byte) ? 1 : 5;
        at += starts_plain_word(string, at) ? 8 : 1;
    }
    return size;
}
