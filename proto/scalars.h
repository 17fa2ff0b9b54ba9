/* Prints single JSON values. Each function returns the end of what it wrote, and may scribble on the PRINT_SLACK bytes
 * after that: storing a whole word and advancing by part of it is what makes them fast. */
#pragma once

#include "lib/base/compiler.h"
#include "lib/base/span.h"

#include <stdint.h>

enum { PRINT_SLACK = 32, INTEGER_SIZE_MAX = 20, FLOAT_SIZE_MAX = 16, DIGIT_TABLE_LIMIT = 1 << 18 };

/* Entry N holds N's digits and a comma, with their count in the top byte. The result covers -1 up to `ceiling`, which
 * is at most DIGIT_TABLE_LIMIT. Entries are made on first need, so that a small vocabulary touches little memory. */
const uint64_t *digit_table(uint64_t ceiling);

/* With its comma. */
static ALWAYS_INLINE char *put_entry(char *out, uint64_t entry) {
    memcpy(out, &entry, sizeof entry);
    return out + (entry >> 56);
}

char *put_integer(char *out, int64_t value);

/* In few digits, that read back as the same float32. */
char *put_float(char *out, float value);

/* With its quotes. `string` is valid UTF-8. */
char *put_string(char *out, struct span string);
size_t string_size(struct span string);

static inline char *put_bytes(char *out, struct span bytes) {
    if (bytes.size)
        memcpy(out, bytes.data, bytes.size);
    return out + bytes.size;
}
