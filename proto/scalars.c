#include "proto/scalars.h"

#include "lib/base/size.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are stored as text and as wire integers");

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
    const uint64_t *table = digit_table(GROUP_TABLE_SIZE);
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value, groups[INTEGER_SIZE_MAX / 3];
    size_t count = 0;
    *out = '-';
    out += value < 0;
    for (; rest >= DIGIT_GROUP; rest /= DIGIT_GROUP)
        groups[count++] = rest % DIGIT_GROUP;
    out = put_entry(out, table[rest]) - 1;
    while (count > 0)
        out = put_group(out, table, groups[--count], true) - 1;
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

typedef uint8_t chunk __attribute__((vector_size(16)));

/* Whether none of the first `size` bytes needs an escape. It reads a whole chunk. */
static ALWAYS_INLINE bool is_plain(const char *text, size_t size) {
    static const chunk PLACES = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    chunk bytes;
    uint64_t halves[2];
    memcpy(&bytes, text, sizeof bytes);
    bytes = (chunk)(((bytes < 0x20) | (bytes == '"') | (bytes == '\\')) & (PLACES < (uint8_t)size));
    memcpy(halves, &bytes, sizeof halves);
    return (halves[0] | halves[1]) == 0;
}

static char *put_escaped(char *out, uint8_t byte) {
    *out++ = '\\';
    if (short_escape(byte)) {
        *out = short_escape(byte);
        return out + 1;
    }
    out = put_bytes(out, SPAN("u00"));
    *out++ = (char)('0' + byte / 16);
    *out++ = "0123456789abcdef"[byte % 16];
    return out;
}

char *put_string(char *out, struct span string) {
    *out++ = '"';
    for (size_t at = 0; at < string.size;) {
        size_t end = size_min(at + sizeof(chunk), string.size);
        if (end - at == sizeof(chunk) && is_plain(string.data + at, sizeof(chunk))) {
            out = put_bytes(out, (struct span){string.data + at, sizeof(chunk)});
            at = end;
        }
        for (; at < end; at++) {
            *out = string.data[at];
            out = unlikely(needs_escape((uint8_t)*out)) ? put_escaped(out, (uint8_t)*out) : out + 1;
        }
    }
    *out++ = '"';
    return out;
}

size_t string_size(struct span string) {
    size_t size = string.size + 2;
    for (size_t at = 0; at < string.size;) {
        size_t end = size_min(at + sizeof(chunk), string.size);
        if (end - at == sizeof(chunk) && is_plain(string.data + at, sizeof(chunk)))
            at = end;
        for (; at < end; at++)
            if (unlikely(needs_escape((uint8_t)string.data[at])))
                size += short_escape((uint8_t)string.data[at]) ? 1 : 5;
    }
    return size;
}

static ALWAYS_INLINE bool is_short_and_plain(struct span string) {
    return string.size - 1 < sizeof(chunk) && is_plain(string.data, string.size);
}

char *put_strings(char *out, const struct span *strings, size_t count) {
    for (const struct span *next = strings; next < strings + count; next++) {
        struct span string = *next;
        if (likely(is_short_and_plain(string))) {
            *out = '"';
            memcpy(out + 1, string.data, sizeof(chunk));
            out = put_bytes(out + 1 + string.size, SPAN("\","));
        } else {
            out = put_bytes(put_string(out, string), SPAN(","));
        }
    }
    return out;
}

size_t strings_size(const struct span *strings, size_t count) {
    size_t size = count;
    for (size_t i = 0; i < count; i++)
        size += likely(is_short_and_plain(strings[i])) ? strings[i].size + 2 : string_size(strings[i]);
    return size;
}
