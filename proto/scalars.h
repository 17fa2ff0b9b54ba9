/* Prints single JSON values. Each function returns the end of what it wrote, and may scribble on the PRINT_SLACK bytes
 * after that: storing a whole word and advancing by part of it is what makes them fast. */
#pragma once

#include "lib/base/compiler.h"
#include "lib/base/span.h"

#include <stdint.h>

enum { PRINT_SLACK = 128, INTEGER_SIZE_MAX = 20, FLOAT_SIZE_MAX = 16, DIGIT_TABLE_LIMIT = 1 << 16 };

/* Entry N holds N's digits and a comma, with their count in the top byte. The result covers -1 up to `ceiling`, which
 * is at most DIGIT_TABLE_LIMIT. Entries are made on first need, so that a small vocabulary touches little memory.
 * A larger table would miss the cache too often to beat `put_any_entry`. */
const uint64_t *digit_table(uint64_t ceiling);

/* With its comma. */
static ALWAYS_INLINE char *put_entry(char *out, uint64_t entry) {
    memcpy(out, &entry, sizeof entry);
    return out + (entry >> 56);
}

char *put_integer(char *out, int64_t value);

enum { DIGIT_GROUP = 1000, GROUP_TABLE_SIZE = 1 << 14 };

/* The last three digits and a comma, with leading zeros if `follows_digits`: those of 1NNN, less the 1. */
static ALWAYS_INLINE char *put_group(char *out, const uint64_t *table, uint64_t group, bool follows_digits) {
    uint64_t entry = table[DIGIT_GROUP * follows_digits + group], text = entry >> 8 * follows_digits;
    memcpy(out, &text, sizeof text);
    return out + (entry >> 56) - follows_digits;
}

/* Any integer and a comma. `table` covers GROUP_TABLE_SIZE. No branch depends on an id's number of digits. */
static ALWAYS_INLINE char *put_any_entry(char *out, const uint64_t *table, int64_t value) {
    if (unlikely((uint64_t)value >= (uint64_t)DIGIT_GROUP * GROUP_TABLE_SIZE)) {
        out = put_integer(out, value);
        *out = ',';
        return out + 1;
    }
    uint32_t high = (uint32_t)value / DIGIT_GROUP, low = (uint32_t)value % DIGIT_GROUP;
    return put_group(put_entry(out, table[high]) - 1 - (high == 0), table, low, high > 0);
}

/* In few digits, that read back as the same float32. */
char *put_float(char *out, float value);

/* With its quotes. `string` is valid UTF-8. */
char *put_string(char *out, struct span string);
size_t string_size(struct span string);

/* The same for many strings that lie in an arena, with a comma after each. */
char *put_strings(char *out, const struct span *strings, size_t count);
size_t strings_size(const struct span *strings, size_t count);

static inline char *put_bytes(char *out, struct span bytes) {
    if (bytes.size)
        memcpy(out, bytes.data, bytes.size);
    return out + bytes.size;
}
