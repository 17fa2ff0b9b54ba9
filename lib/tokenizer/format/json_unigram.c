#include "lib/tokenizer/format/json_unigram.h"

#include "lib/tokenizer/format/json_cursor.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static double power_of_ten(long exponent) {
    static const double EXACT[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
                                   1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    if (exponent < (long)COUNT_OF(EXACT))
        return EXACT[exponent];
    char literal[32];
    snprintf(literal, sizeof literal, "1e%ld", exponent);
    return strtod(literal, NULL);
}

struct decimal {
    uint64_t digits;
    long exponent;
    bool full; /* Digits that do not fit in 64 bits are dropped. */
};

static bool take_digits(struct cursor *cursor, struct decimal *number, bool in_fraction) {
    size_t start = cursor->at;
    for (unsigned digit; (digit = (unsigned)(peek(cursor) - '0')) < 10; cursor->at++) {
        number->full |= number->digits > (UINT64_MAX - digit) / 10;
        number->digits = number->full ? number->digits : number->digits * 10 + digit;
        number->exponent += (long)number->full - in_fraction;
    }
    return cursor->at > start;
}

static bool take_score(struct cursor *cursor, double *score) {
    struct decimal number = {0}, power = {0};
    bool negative = take_mark(cursor, '-');
    if (!take_digits(cursor, &number, false) || (take(cursor, '.') && !take_digits(cursor, &number, true)))
        return false;
    if (take(cursor, 'e') || take(cursor, 'E')) {
        bool shrinks = !take(cursor, '+') && take(cursor, '-');
        if (!take_digits(cursor, &power, false) || power.digits > INT32_MAX)
            return false;
        number.exponent += shrinks ? -(long)power.digits : (long)power.digits;
    }
    double digits = negative ? -(double)number.digits : (double)number.digits;
    *score = number.exponent < 0 ? digits / power_of_ten(-number.exponent) : digits * power_of_ten(number.exponent);
    return isfinite(*score);
}

static bool take_piece(struct draft *draft, struct cursor *cursor, struct piece *piece) {
    struct span string = take_mark(cursor, '[') ? take_string(cursor) : (struct span){0};
    if (!string.data || !take_mark(cursor, ',') || !take_score(cursor, &piece->score) || !take_mark(cursor, ']'))
        return fail(draft->err, ERROR_INVALID_FILE, "expected a token and its score");
    piece->text = unquote(draft, string);
    return piece->text.data;
}

/* Leaves the cursor on the closing bracket. */
static bool take_pieces(struct draft *draft, struct cursor *cursor) {
    struct model_spec *model = &draft->spec.model;
    for (skip_space(cursor); peek(cursor) != ']'; skip_space(cursor)) {
        struct piece piece = {.id = (int32_t)model->pieces.count};
        if (piece.id && !take(cursor, ','))
            return fail(draft->err, ERROR_INVALID_FILE, "model: vocab[%d]: expected a comma before it", piece.id);
        if (!take_piece(draft, cursor, &piece) || !draft_add_piece(draft, piece))
            return fail_in(draft->err, "model: vocab[%d]", piece.id);
    }
    return true;
}

/* At least as many as there are pieces. */
static size_t count_brackets(const char *text) {
    size_t count = 0;
    for (const char *at = text; (at = strchr(at, '[')); at++)
        count++;
    return count;
}

bool json_unigram_take_pieces(struct draft *draft, struct span *text) {
    struct cursor cursor = {*text};
    if (!find_model_array(&cursor, SPAN("\"vocab\"")))
        return true;
    size_t start = cursor.at;
    return draft_reserve_pieces(draft, count_brackets(text->data)) && take_pieces(draft, &cursor) &&
           cut_out(draft, text, start, cursor.at);
}
