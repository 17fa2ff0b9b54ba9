#include "lib/base/base64.h"

#include <stdint.h>

static int digit_value(char digit) {
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    return digit == '+' ? 62 : digit == '/' ? 63 : -1;
}

bool base64_decode(struct arena *arena, struct span text, struct span *bytes, struct error *err) {
    for (int padding = 0; padding < 2 && span_ends_with(text, SPAN("=")); padding++)
        text.size--;
    if (text.size % 4 == 1)
        return fail(err, ERROR_INVALID_INPUT, "not base64: it is cut short");
    char *out = arena_alloc(arena, text.size, 1, err);
    if (!out)
        return false;
    size_t size = 0;
    uint32_t bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        int value = digit_value(text.data[i]);
        if (value < 0)
            return fail(err, ERROR_INVALID_INPUT, "not base64 at character %zu", i + 1);
        bits = bits << 6 | (uint32_t)value;
        if (i % 4 != 0)
            out[size++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    *bytes = (struct span){out, size};
    return true;
}
