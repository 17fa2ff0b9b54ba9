#include "lib/pipeline/step_parser.h"

#include "lib/base/utf8.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

struct parser {
    struct span text; /* With a NUL behind it. */
    size_t at;
    size_t counted, characters; /* The characters before byte `counted`. */
    struct arena *arena;
    struct error *err;
};

static size_t column_now(struct parser *parser) {
    parser->characters += utf8_count(span_slice(parser->text, parser->counted, parser->at));
    parser->counted = parser->at;
    return parser->characters + 1;
}

static bool refuse(struct parser *parser, const char *problem) {
    return fail(parser->err, ERROR_INVALID_PARAMETER, "column %zu: %s", column_now(parser), problem);
}

static const char *here(const struct parser *parser) {
    return parser->text.data + parser->at;
}

/* Moves past white space and returns the next byte. */
static char peek(struct parser *parser) {
    while (isspace((unsigned char)*here(parser)))
        parser->at++;
    return *here(parser);
}

static bool take(struct parser *parser, char expected) {
    bool found = peek(parser) == expected;
    parser->at += found;
    return found;
}

/* The identifier that comes next, which may be empty. */
static struct span peek_word(struct parser *parser) {
    size_t size = 0;
    if (!isdigit((unsigned char)peek(parser)))
        while (isalnum((unsigned char)here(parser)[size]) || here(parser)[size] == '_')
            size++;
    return (struct span){here(parser), size};
}

/* Reads up to `limit` digits and returns how many there were. */
static size_t read_digits(struct parser *parser, size_t base, size_t limit, uint32_t *value) {
    static const char DIGITS[] = "0123456789abcdef";
    size_t count = 0;
    for (const char *digit; count < limit && (digit = memchr(DIGITS, tolower((unsigned char)*here(parser)), base));) {
        *value = *value * (uint32_t)base + (uint32_t)(digit - DIGITS);
        parser->at++;
        count++;
    }
    return count;
}

/* Reads what follows a backslash. As in Python, an unknown escape keeps its backslash. */
static bool read_escape(struct parser *parser, uint32_t *code_point) {
    static const char NAMES[] = "abfnrtv\\'\"";
    static const char MEANINGS[] = "\a\b\f\n\r\t\v\\'\"";
    char kind = *here(parser);
    const char *named = memchr(NAMES, kind, sizeof NAMES - 1);
    size_t hex_digits = kind == 'x' ? 2 : kind == 'u' ? 4 : kind == 'U' ? 8 : 0;
    *code_point = 0;
    if (kind == 'N')
        return refuse(parser, "\\N{...} is not supported; write the character, or \\u and its number");
    parser->at += named || hex_digits;
    if (named)
        *code_point = (uint32_t)MEANINGS[named - NAMES];
    else if (!hex_digits && read_digits(parser, 8, 3, code_point) == 0)
        *code_point = '\\';
    else if (read_digits(parser, 16, hex_digits, code_point) < hex_digits)
        return refuse(parser, "this escape has too few hexadecimal digits");
    bool surrogate = *code_point >= 0xD800 && *code_point <= 0xDFFF;
    return (*code_point < CODE_POINT_COUNT && !surrogate) || refuse(parser, "this escape is not a Unicode character");
}

static bool at_string(struct parser *parser) {
    char first = peek(parser);
    const char *quote = here(parser) + (first == 'r' || first == 'u');
    return *quote == '\'' || *quote == '"';
}

static bool read_quoted(struct parser *parser, byte_vector *bytes) {
    size_t column = column_now(parser);
    bool raw = take(parser, 'r');
    take(parser, 'u');
    const char *open = here(parser);
    struct span quote = {open, open[1] == open[0] && open[2] == open[0] ? 3 : 1};
    parser->at += quote.size;
    while (!span_starts_with(span_slice(parser->text, parser->at, parser->text.size), quote)) {
        if (parser->at == parser->text.size)
            return fail(parser->err, ERROR_INVALID_PARAMETER, "column %zu: this string has no closing quote", column);
        if (!vector_reserve(parser->arena, bytes, 2 * UTF8_MAX, parser->err))
            return false;
        uint32_t code_point = utf8_next(parser->text.data, &parser->at);
        if (code_point == '\\' && parser->at < parser->text.size) {
            if (raw) {
                bytes->data[bytes->count++] = '\\';
                code_point = utf8_next(parser->text.data, &parser->at);
            } else if (!read_escape(parser, &code_point)) {
                return false;
            }
        }
        bytes->count += utf8_encode(code_point, bytes->data + bytes->count);
    }
    parser->at += quote.size;
    return true;
}

/* Adjacent strings are joined. */
static bool read_string(struct parser *parser, json_t **value) {
    byte_vector bytes = {0};
    while (at_string(parser))
        if (!read_quoted(parser, &bytes))
            return false;
    *value = json_stringn_nocheck(bytes.count ? bytes.data : "", bytes.count);
    return true;
}

static bool read_number(struct parser *parser, json_t **value) {
    char *integer_end;
    char *real_end;
    double real = strtod(here(parser), &real_end);
    errno = 0;
    long long integer = strtoll(here(parser), &integer_end, 10);
    if (real_end == here(parser))
        return refuse(parser, "expected a value");
    if (integer_end == real_end ? errno == ERANGE : !isfinite(real))
        return refuse(parser, "this number is out of range");
    *value = integer_end == real_end ? json_integer(integer) : json_real(real);
    parser->at += (size_t)(real_end - here(parser));
    return true;
}

static bool read_scalar(struct parser *parser, json_t **value) {
    if (at_string(parser))
        return read_string(parser, value);
    if (peek(parser) == '[' || peek(parser) == '(' || peek(parser) == '{')
        return refuse(parser, "no op takes a dictionary, or a list inside a list");
    struct span word = peek_word(parser);
    if (word.size == 0)
        return read_number(parser, value);
    if (!span_is(word, "True") && !span_is(word, "False") && !span_is(word, "None"))
        return refuse(parser, "a bare word is not a value; write True, False or None, or put text in quotes");
    *value = span_is(word, "None") ? json_null() : json_boolean(span_is(word, "True"));
    parser->at += word.size;
    return true;
}

static bool read_value(struct parser *parser, json_t **value) {
    bool tuple = take(parser, '(');
    if (!tuple && !take(parser, '['))
        return read_scalar(parser, value);
    char close = tuple ? ')' : ']';
    bool comma = true;
    *value = json_array();
    while (!take(parser, close)) {
        json_t *item;
        if (!comma)
            return refuse(parser, tuple ? "expected ',' or ')'" : "expected ',' or ']'");
        if (!read_scalar(parser, &item))
            return false;
        json_array_append_new(*value, item);
        comma = take(parser, ',');
    }
    if (tuple && !comma && json_array_size(*value) == 1)
        *value = json_array_get(*value, 0);
    return true;
}

static bool read_argument(struct parser *parser, struct step *step) {
    struct span word = peek_word(parser);
    struct step_argument argument = {.column = column_now(parser)};
    size_t start = parser->at;
    parser->at += word.size;
    if (word.size && take(parser, '=')) {
        argument.keyword = arena_copy(parser->arena, word, parser->err);
        if (!argument.keyword)
            return false;
    } else {
        parser->at = start;
        if (step->arguments.count && step->arguments.data[step->arguments.count - 1].keyword)
            return refuse(parser, "an argument without a keyword cannot follow one that has one");
    }
    return read_value(parser, &argument.value) && vector_push(parser->arena, &step->arguments, parser->err, argument);
}

static bool read_step(struct parser *parser, struct step *step) {
    struct span name = peek_word(parser);
    if (name.size == 0)
        return refuse(parser, "expected the name of an op");
    size_t start = parser->at;
    step->column = column_now(parser);
    size_t end = parser->at += name.size;
    if (take(parser, '(')) {
        for (bool comma = true; !take(parser, ')'); comma = take(parser, ',')) {
            if (!comma)
                return refuse(parser, "expected ',' or ')'");
            if (!read_argument(parser, step))
                return false;
        }
        end = parser->at;
    }
    if (!take(parser, '|') && parser->at < parser->text.size)
        return refuse(parser, "expected '|' before the next step");
    step->name = arena_copy(parser->arena, name, parser->err);
    step->text = step->name ? arena_copy(parser->arena, span_slice(parser->text, start, end), parser->err) : NULL;
    return step->text;
}

bool steps_parse(struct span text, step_list *steps, struct arena *arena, struct error *err) {
    struct parser parser = {.text = {arena_copy(arena, text, err), text.size}, .arena = arena, .err = err};
    if (!parser.text.data)
        return false;
    while (peek(&parser) || parser.at < text.size) {
        struct step step = {0};
        if (!take(&parser, '|') && !(read_step(&parser, &step) && vector_push(arena, steps, err, step)))
            return false;
    }
    return true;
}
