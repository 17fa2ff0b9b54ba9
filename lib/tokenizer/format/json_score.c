#include "lib/tokenizer/format/json_score.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_in_number(char c) {
    return isdigit((unsigned char)c) || c == '-' || c == '+' || c == '.' || c == 'e' || c == 'E';
}

/* Cuts the next number off valid JSON that starts outside a string. Empty at the end. */
static struct span next_number(struct span *text) {
    size_t start = 0;
    for (bool quoted = false; start < text->size; start++) {
        char c = text->data[start];
        if (!quoted && (c == '-' || isdigit((unsigned char)c)))
            break;
        quoted ^= c == '"';
        start += c == '\\';
    }
    size_t end = start;
    while (end < text->size && is_in_number(text->data[end]))
        end++;
    struct span number = span_slice(*text, start, end);
    *text = span_slice(*text, end, text->size);
    return number;
}

static double power_of_ten(long exponent) {
    static const double EXACT[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (exponent < (long)COUNT_OF(EXACT))
        return EXACT[exponent];
    char literal[32];
    snprintf(literal, sizeof literal, "1e%ld", exponent);
    return strtod(literal, NULL);
}

/* Digits that do not fit in 64 bits are dropped. */
static double round_twice(struct span number) {
    bool negative = number.data[0] == '-', in_fraction = false, full = false;
    uint64_t digits = 0;
    long exponent = 0;
    size_t at = negative;
    for (; at < number.size && tolower((unsigned char)number.data[at]) != 'e'; at++) {
        if (number.data[at] == '.') {
            in_fraction = true;
            continue;
        }
        unsigned digit = (unsigned)(number.data[at] - '0');
        full = full || digits > (UINT64_MAX - digit) / 10;
        digits = full ? digits : digits * 10 + digit;
        exponent += (long)full - in_fraction;
    }
    if (at < number.size)
        exponent += (long)fmax(fmin(strtod(number.data + at + 1, NULL), INT32_MAX), INT32_MIN);
    double magnitude =
        exponent < 0 ? (double)digits / power_of_ten(-exponent) : (double)digits * power_of_ten(exponent);
    return negative ? -magnitude : magnitude;
}

double reread_score(const json_t *score, struct span *text) {
    double nearest = json_number_value(score);
    if (!isnormal(nearest) || json_is_integer(score))
        return nearest;
    for (struct span number; (number = next_number(text)).size;) {
        double value = round_twice(number);
        if (fabs(value - nearest) <= 4 * DBL_EPSILON * fabs(nearest))
            return value;
    }
    return nearest;
}
