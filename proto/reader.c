#include "proto/reader.h"

#include "lib/base/saved_text.h"
#include "lib/base/size.h"
#include "lib/base/utf8.h"

#include <math.h>
#include <stdlib.h>

/* What ends a run of ordinary bytes in a string: controls, the quote (0x22) and the backslash (0x5C). */
#define SIXTEEN_MEMBERS 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1
static const struct byte_set STRING_STOPS = {
    .rows = {{3, 3, 3 | 1 << 2, 3, 3, 3, 3, 3, 3, 3, 3, 3, 3 | 1 << 5, 3, 3, 3}},
    .members = {SIXTEEN_MEMBERS, SIXTEEN_MEMBERS, ['"'] = 1, ['\\'] = 1},
};

enum { IS_HEX = 0x10 };
// clang-format off
static const uint8_t HEX_DIGITS[256] = {
    ['0'] = IS_HEX, 0x11, 0x12, 0x13, 0x14, 0x15, 0x16, 0x17, 0x18, 0x19,
    ['A'] = 0x1A, 0x1B, 0x1C, 0x1D, 0x1E, 0x1F,
    ['a'] = 0x1A, 0x1B, 0x1C, 0x1D, 0x1E, 0x1F,
};
static const char ESCAPED[256] = {
    ['"'] = '"', ['\\'] = '\\', ['/'] = '/', ['b'] = '\b', ['f'] = '\f', ['n'] = '\n', ['r'] = '\r', ['t'] = '\t',
};
// clang-format on

enum { UNICODE_ESCAPE_SIZE = 6, NOT_HEX = 1 << 16 };

static NOINLINE enum token malformed(struct reader *reader, const char *at, const char *problem) {
    error_set(reader->err, ERROR_MALFORMED_JSON, "malformed JSON at byte %zu: %s",
              (size_t)((at < reader->end ? at : reader->end) - reader->start),
              at < reader->end     ? problem
              : at > reader->start ? "the text ends too early"
                                   : "the text is empty");
    reader->state = READER_FAILED;
    return TOKEN_ERROR;
}

bool reader_open(struct reader *reader, char *text, size_t size, size_t depth_limit, const struct cpu *cpu,
                 struct error *err) {
    struct span whole = {text, size};
    reader->cpu = cpu;
    reader->err = err;
    reader->text = (struct span){0};
    reader->integer = 0;
    reader->start = reader->block = text;
    reader->end = text + size;
    reader->at = reader->end - without_bom(whole).size;
    reader->state = READER_AT_VALUE;
    reader->stops = size ? cpu->match(text, &STRING_STOPS) : 0;
    reader->depth = 0;
    reader->depth_limit = depth_limit ? size_min(depth_limit, READER_DEPTH_MAX) : READER_DEPTH_MAX;
    reader->closers[0] = 0;
    if (size == 0 || cpu->is_utf8(whole))
        return true;
    reader->state = READER_FAILED;
    if (check_saved_text(whole, ERROR_MALFORMED_JSON, err))
        malformed(reader, text + utf8_valid_prefix(whole), "invalid UTF-8");
    return false;
}

/* The first stop from `at`, or a place at or past the end. Unescaping only writes behind `at`, so the mask stays true.
 */
static ALWAYS_INLINE char *next_stop(struct reader *reader, char *at) {
    size_t into = (size_t)(at - reader->block);
    if (into < BLOCK_SIZE) {
        uint64_t ahead = reader->stops >> into;
        if (ahead)
            return at + __builtin_ctzll(ahead);
        at = reader->block + BLOCK_SIZE;
    }
    if (at >= reader->end)
        return at;
    reader->block = at;
    reader->stops = reader->cpu->match(at, &STRING_STOPS);
    if (reader->stops)
        return at + __builtin_ctzll(reader->stops);
    at += BLOCK_SIZE;
    return at < reader->end ? at + reader->cpu->find((struct span){at, (size_t)(reader->end - at)}, &STRING_STOPS) : at;
}

/* The code unit of a \uXXXX, or NOT_HEX. */
static ALWAYS_INLINE uint32_t code_unit(const char *escape) {
    const uint8_t *bytes = (const uint8_t *)escape;
    uint32_t a = HEX_DIGITS[bytes[2]], b = HEX_DIGITS[bytes[3]], c = HEX_DIGITS[bytes[4]], d = HEX_DIGITS[bytes[5]];
    return a & b & c & d & IS_HEX ? (a << 12) + (b << 8) + (c << 4) + d - IS_HEX * 0x1111 : NOT_HEX;
}

static ALWAYS_INLINE bool at_unicode_escape(const char *at, const char *end) {
    return end - at >= UNICODE_ESCAPE_SIZE && memcmp(at, "\\u", 2) == 0;
}

/* Decodes a run of \uXXXX to `*cursor`, and returns its end or NULL. */
static ALWAYS_INLINE char *unescape_unicode(struct reader *reader, char *at, char **cursor) {
    char *out = *cursor;
    const char *end = reader->end;
    do {
        uint32_t unit = code_unit(at);
        if (unit - 0x800 < 0xD800 - 0x800) {
            out[0] = (char)(0xE0 | unit >> 12);
            out[1] = (char)(0x80 | (unit >> 6 & 0x3F));
            out[2] = (char)(0x80 | (unit & 0x3F));
            out += 3;
        } else if (unit - 0x80 < 0x800 - 0x80) {
            out[0] = (char)(0xC0 | unit >> 6);
            out[1] = (char)(0x80 | (unit & 0x3F));
            out += 2;
        } else if (unit - 0xD800 < 0x800) {
            char *next = at + UNICODE_ESCAPE_SIZE;
            uint32_t low = at_unicode_escape(next, end) ? code_unit(next) - 0xDC00 : NOT_HEX;
            if (unit >= 0xDC00 || low >= 0x400) {
                malformed(reader, at, "a lone surrogate, which is half of a character");
                return NULL;
            }
            out += utf8_encode(0x10000 + ((unit - 0xD800) << 10 | low), out);
            at = next;
        } else if (unit != NOT_HEX) {
            out += utf8_encode(unit, out);
        } else {
            malformed(reader, at, "\\u needs four hexadecimal digits");
            return NULL;
        }
        at += UNICODE_ESCAPE_SIZE;
    } while (at_unicode_escape(at, end));
    *cursor = out;
    return at;
}

/* Goes on with a string whose first stop, `at`, is not its closing quote. Returns what follows the string, or NULL. */
static NOINLINE char *unescape(struct reader *reader, char *start, char *at, struct span *string) {
    enum { CHUNK = 16 };
    char *out = at;
    while (at < reader->end && *at == '\\') {
        if (at_unicode_escape(at, reader->end)) {
            at = unescape_unicode(reader, at, &out);
            if (!at)
                return NULL;
        } else if (at + 1 < reader->end && ESCAPED[(uint8_t)at[1]]) {
            *out++ = ESCAPED[(uint8_t)at[1]];
            at += 2;
        } else {
            malformed(reader, at + 1, "an unknown escape");
            return NULL;
        }
        char *stop = next_stop(reader, at);
        if (stop >= reader->end)
            at = stop;
        else if (stop - at <= CHUNK && at - out >= CHUNK)
            memcpy(out, at, CHUNK);
        else
            memmove(out, at, (size_t)(stop - at));
        out += stop - at;
        at = stop;
    }
    if (at >= reader->end || *at != '"') {
        malformed(reader, at, "a control character in a string must be escaped");
        return NULL;
    }
    *string = (struct span){start, (size_t)(out - start)};
    return at + 1;
}

/* `start` follows the opening quote. */
static ALWAYS_INLINE char *read_string(struct reader *reader, char *start, struct span *string) {
    char *stop = next_stop(reader, start);
    if (unlikely(stop >= reader->end || *stop != '"'))
        return unescape(reader, start, stop, string);
    *string = (struct span){start, (size_t)(stop - start)};
    return stop + 1;
}

static bool is_digit(const struct reader *reader, const char *at) {
    return at < reader->end && *at >= '0' && *at <= '9';
}

static bool is_byte(const struct reader *reader, const char *at, char byte) {
    return at < reader->end && *at == byte;
}

/* Moves past one or more digits. */
static bool skip_digits(const struct reader *reader, char **at) {
    const char *start = *at;
    while (is_digit(reader, *at))
        ++*at;
    return *at > start;
}

static enum token read_number(struct reader *reader, char *start) {
    bool negative = *start == '-', integral = true;
    char *at = start + negative;
    if (!is_digit(reader, at))
        return malformed(reader, at, negative ? "expected a digit" : "expected a value");
    if (*at == '0' && is_digit(reader, at + 1))
        return malformed(reader, at, "a number cannot start with 0");
    int64_t value = 0;
    for (; is_digit(reader, at); at++)
        integral &= !__builtin_mul_overflow(value, 10, &value) &&
                    !__builtin_add_overflow(value, negative ? '0' - *at : *at - '0', &value);
    const char *integer_end = at;
    if (is_byte(reader, at, '.') && (at++, !skip_digits(reader, &at)))
        return malformed(reader, at, "expected a digit");
    if (is_byte(reader, at, 'e') || is_byte(reader, at, 'E')) {
        at += 1 + (is_byte(reader, at + 1, '+') || is_byte(reader, at + 1, '-'));
        if (!skip_digits(reader, &at))
            return malformed(reader, at, "expected a digit");
    }
    reader->text = (struct span){start, (size_t)(at - start)};
    reader->integer = value;
    reader->at = at;
    return integral && at == integer_end ? TOKEN_INTEGER : TOKEN_REAL;
}

double reader_real(const struct reader *reader) {
    char digits[400];
    if (reader->text.size >= sizeof digits)
        return NAN;
    memcpy(digits, reader->text.data, reader->text.size);
    digits[reader->text.size] = '\0';
    return strtod(digits, NULL);
}

static ALWAYS_INLINE enum token read_word(struct reader *reader, char *at, struct span word, enum token token) {
    if (!span_starts_with((struct span){at, (size_t)(reader->end - at)}, word))
        return malformed(reader, at, "expected a value");
    reader->at = at + word.size;
    return token;
}

static enum token open_container(struct reader *reader, char *at) {
    if (reader->depth == reader->depth_limit) {
        error_set(reader->err, ERROR_TOO_LARGE,
                  "the JSON at byte %zu is nested deeper than %zu, the limit (--max-depth)",
                  (size_t)(at - reader->start), reader->depth_limit);
        reader->state = READER_FAILED;
        return TOKEN_ERROR;
    }
    reader->closers[++reader->depth] = *at == '[' ? ']' : '}';
    reader->state = READER_OPENED;
    reader->at = at + 1;
    return *at == '[' ? TOKEN_ARRAY : TOKEN_OBJECT;
}

static enum token read_value(struct reader *reader, char *at) {
    if (at == reader->end)
        return malformed(reader, at, "expected a value");
    reader->state = READER_AFTER_VALUE;
    switch (*at) {
    case '"':
        reader->at = read_string(reader, at + 1, &reader->text);
        return reader->at ? TOKEN_STRING : TOKEN_ERROR;
    case '[':
    case '{':
        return open_container(reader, at);
    case 't':
        return read_word(reader, at, SPAN("true"), TOKEN_TRUE);
    case 'f':
        return read_word(reader, at, SPAN("false"), TOKEN_FALSE);
    case 'n':
        return read_word(reader, at, SPAN("null"), TOKEN_NULL);
    default:
        return read_number(reader, at);
    }
}

static ALWAYS_INLINE char *skip_space(const struct reader *reader, char *at) {
    while (at < reader->end && (uint8_t)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

static enum token read_key(struct reader *reader, char *at) {
    if (!is_byte(reader, at, '"'))
        return malformed(reader, at, "expected a key in double quotes");
    at = read_string(reader, at + 1, &reader->text);
    if (!at)
        return TOKEN_ERROR;
    at = skip_space(reader, at);
    if (!is_byte(reader, at, ':'))
        return malformed(reader, at, "expected ':'");
    reader->at = at + 1;
    reader->state = READER_AT_VALUE;
    return TOKEN_KEY;
}

enum token reader_next(struct reader *reader) {
    if (reader->state == READER_FAILED)
        return TOKEN_ERROR;
    char *at = skip_space(reader, reader->at);
    if (reader->state == READER_AT_VALUE)
        return read_value(reader, at);
    if (reader->depth == 0)
        return at == reader->end ? TOKEN_END : malformed(reader, at, "more text follows the value");
    char closer = reader->closers[reader->depth];
    if (is_byte(reader, at, closer)) {
        reader->depth--;
        reader->at = at + 1;
        reader->state = READER_AFTER_VALUE;
        return TOKEN_CLOSE;
    }
    if (reader->state == READER_AFTER_VALUE) {
        if (!is_byte(reader, at, ','))
            return malformed(reader, at, closer == ']' ? "expected ',' or ']'" : "expected ',' or '}'");
        at = skip_space(reader, at + 1);
    }
    return closer == '}' ? read_key(reader, at) : read_value(reader, at);
}

/* Takes the strings that lie whole, and without escapes, in the block at `*at`. Their quotes come from one mask, so
 * that none waits for the one before. */
static size_t read_short_strings(const struct reader *reader, char **at, struct span strings[BLOCK_SIZE / 2]) {
    char *block = *at;
    uint64_t stops = reader->cpu->match(block, &STRING_STOPS) & first_bits((size_t)(reader->end - block));
    size_t count = 0, next = 0;
    for (uint64_t rest; (rest = stops & (stops - 1)); stops = rest & (rest - 1)) {
        size_t open = (size_t)__builtin_ctzll(stops), close = (size_t)__builtin_ctzll(rest);
        bool parted = memcmp(block + next, ",\"", 2) == 0 || memcmp(block + next, ", \"", 3) == 0;
        if (!parted || block[close] != '"')
            break;
        strings[count++] = (struct span){block + open + 1, close - open - 1};
        next = close + 1;
    }
    *at += next;
    return count;
}

size_t reader_more_strings(struct reader *reader, struct span *strings, size_t room) {
    char *at = reader->at;
    size_t count = 0;
    for (; count < room && reader->end - at > 2 && *at == ','; count++) {
        char *quote = at + 1 + (at[1] == ' ');
        if (*quote != '"')
            break;
        char *next = read_string(reader, quote + 1, &strings[count]);
        if (!next)
            break;
        at = next;
        for (size_t taken = strings[count].size < BLOCK_SIZE / 4; taken && room - count > BLOCK_SIZE / 2;
             count += taken)
            taken = read_short_strings(reader, &at, strings + count + 1);
    }
    reader->at = at;
    return count;
}

/* Takes numbers of up to seven digits, eight bytes at a time. */
size_t reader_more_integers(struct reader *reader, int64_t *integers, size_t room) {
    const uint64_t each_byte = 0x0101010101010101;
    char *at = reader->at;
    const char *end = reader->end;
    if (end - at < 2 || *at != ',')
        return 0;
    size_t count = 0, gap = 1 + (at[1] == ' ');
    for (; count < room && end - at > 10 && *at == ',' && (gap == 1 || at[1] == ' '); count++) {
        uint64_t word;
        memcpy(&word, at + gap, sizeof word);
        word ^= '0' * each_byte;
        uint64_t others = ((word + 0x76 * each_byte) | word) & 0x80 * each_byte;
        size_t digits = others ? (size_t)__builtin_ctzll(others) / 8 : 0;
        char after = at[gap + digits];
        if (digits == 0 || (after != ',' && after != ']') || (digits > 1 && (uint8_t)word == 0))
            break;
        word <<= 64 - 8 * digits;
        word = (word * 10 + (word >> 8)) & 0x00FF00FF00FF00FF;
        word = (word * 100 + (word >> 16)) & 0x0000FFFF0000FFFF;
        integers[count] = (int64_t)((word * 10000 + (word >> 32)) & 0xFFFFFFFF);
        at += gap + digits;
    }
    reader->at = at;
    return count;
}

bool reader_skip(struct reader *reader, enum token first) {
    size_t outside = reader->depth - (first == TOKEN_ARRAY || first == TOKEN_OBJECT);
    while (reader->depth > outside && reader->state != READER_FAILED)
        reader_next(reader);
    return reader->state != READER_FAILED;
}

bool reader_finish(struct reader *reader) {
    enum token token;
    do
        token = reader_next(reader);
    while (token > TOKEN_END);
    return token == TOKEN_END;
}

void reader_refuse(struct reader *reader, enum token token, const char *expected) {
    static const char *const NAMES[] = {
        [TOKEN_END] = "nothing",   [TOKEN_OBJECT] = "an object", [TOKEN_ARRAY] = "an array",
        [TOKEN_CLOSE] = "nothing", [TOKEN_KEY] = "a key",        [TOKEN_STRING] = "a string",
        [TOKEN_TRUE] = "true",     [TOKEN_FALSE] = "false",      [TOKEN_NULL] = "null",
    };
    if (token == TOKEN_INTEGER || token == TOKEN_REAL)
        error_set(reader->err, ERROR_INVALID_INPUT, "expected %s, got the number %.*s", expected,
                  SPAN_ARGS(reader->text));
    else if (token != TOKEN_ERROR)
        error_set(reader->err, ERROR_INVALID_INPUT, "expected %s, got %s", expected, NAMES[token]);
}
