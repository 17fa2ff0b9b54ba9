#include "lib/vocab/decimal.h"

#include <ctype.h>

struct span decimal_format(int64_t value, char buffer[DECIMAL_MAX]) {
    uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
    size_t start = DECIMAL_MAX;
    do
        buffer[--start] = (char)('0' + magnitude % 10);
    while (magnitude /= 10);
    if (value < 0)
        buffer[--start] = '-';
    return (struct span){buffer + start, DECIMAL_MAX - start};
}

bool decimal_parse(struct span text, int64_t *value) {
    size_t at = 0;
    while (text.size && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    while (at < text.size && isspace((unsigned char)text.data[at]))
        at++;
    bool negative = at < text.size && text.data[at] == '-';
    at += negative || (at < text.size && text.data[at] == '+');
    *value = 0;
    for (size_t i = at; i < text.size; i++) {
        int digit = text.data[i] - '0';
        if (digit < 0 || digit > 9 || __builtin_mul_overflow(*value, 10, value) ||
            __builtin_add_overflow(*value, negative ? -digit : digit, value))
            return false;
    }
    return at < text.size;
}
