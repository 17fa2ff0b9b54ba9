/* The parts of a pattern that match one character. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/regex/reader.h"
#include "lib/unicode/unicode.h"

#include <stdio.h>

enum { NOT_ONE = -1, NAME_SIZE = 40, KELVIN_SIGN = 0x212A, LONG_S = 0x17F };

static bool add_range(struct regex_reader *reader, code_set *set, uint32_t first, uint32_t last) {
    return code_set_unite(reader->arena, set, &(code_set){&(struct code_range){first, last}, 1}, reader->err);
}

static bool add_named(struct regex_reader *reader, code_set *set, const char *name, bool negated) {
    code_set named = {0};
    return code_set_add_named(reader->arena, &named, name, reader->engine, reader->err) &&
           (!negated || code_set_negate(reader->arena, &named, reader->err)) &&
           code_set_unite(reader->arena, set, &named, reader->err);
}

static int hex_value(char digit) {
    int letter = digit | 0x20;
    return digit >= '0' && digit <= '9' ? digit - '0' : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10 : -1;
}

/* After \x or \u. Oniguruma reads \x80 to \xFF as bytes. */
static bool read_hex(struct regex_reader *reader, size_t width, int32_t *character) {
    bool braced = (width == 2 || reader->engine == ENGINE_RUST) && reader_take(reader, "{");
    size_t digits = 0;
    uint32_t value = 0;
    for (; digits < (braced ? 8 : width) && hex_value(reader->text.data[reader->at]) >= 0; digits++)
        value = value * 16 + (uint32_t)hex_value(reader->text.data[reader->at++]);
    if ((braced ? !digits || !reader_take(reader, "}") : digits < width) || value >= CODE_POINT_COUNT)
        return reader_refuse(reader, "a malformed \\x or \\u escape");
    if (!braced && width == 2 && value >= 0x80 && reader->engine == ENGINE_ONIGURUMA)
        return reader_refuse(reader, "an escape for a byte past ASCII");
    *character = (int32_t)value;
    return true;
}

/* After \p or \P. Case, spaces, hyphens and underscores do not count in a name. */
static bool read_property(struct regex_reader *reader, bool negated, code_set *set) {
    char name[NAME_SIZE] = {0};
    if (!reader_take(reader, "{")) {
        if (reader->engine == ENGINE_ONIGURUMA || reader->at == reader->text.size)
            return reader_refuse(reader, "\\p without braces");
        name[0] = (char)(reader->text.data[reader->at++] | 0x20);
        return add_named(reader, set, name, negated);
    }
    negated ^= reader->engine == ENGINE_ONIGURUMA && reader_take(reader, "^");
    for (size_t size = 0; !reader_take(reader, "}"); reader->at++) {
        char next = reader->text.data[reader->at];
        if (!next || size + 1 == NAME_SIZE)
            return reader_refuse(reader, "an unclosed \\p{");
        if (!strchr(" _-", next))
            name[size++] = (char)(next >= 'A' && next <= 'Z' ? next | 0x20 : next);
    }
    return add_named(reader, set, name, negated);
}

/* Reads one character into `character`, or else adds a class to `set` and gives NOT_ONE. */
static bool read_member(struct regex_reader *reader, bool in_brackets, code_set *set, int32_t *character) {
    static const char NAMES[] = "tnrfvae", CONTROLS[] = "\t\n\r\f\v\a\x1B";
    bool escaped = reader_take(reader, "\\");
    if (reader->at == reader->text.size)
        return reader_refuse(reader, escaped ? "a backslash at the end" : "an unclosed [");
    int32_t letter = (int32_t)utf8_next(reader->text.data, &reader->at), lower = letter | 0x20;
    bool reserved = (lower >= 'a' && lower <= 'z') || (letter >= '0' && letter <= '9') ||
                    (reader->engine == ENGINE_RUST && (letter == '<' || letter == '>'));
    *character = letter;
    if (!escaped || !reserved)
        return true;
    const char *control = strchr(NAMES, letter);
    if (control) {
        *character = (uint8_t)CONTROLS[control - NAMES];
        return true;
    }
    if (letter == 'x' || letter == 'u')
        return read_hex(reader, letter == 'x' ? 2 : 4, character);
    *character = NOT_ONE;
    if (lower == 'p')
        return read_property(reader, letter == 'P', set);
    const char *name = lower == 'w'   ? (in_brackets ? "[\\w]" : "\\w")
                       : lower == 's' ? "\\s"
                       : lower == 'd' ? "\\d"
                       : lower == 'h' ? ":xdigit:"
                                      : NULL;
    return name ? add_named(reader, set, name, letter != lower)
                : fail(reader->err, ERROR_UNSUPPORTED, "the escape \\%c is not supported", letter);
}

/* The engines fold other letters in ways of their own, some into several characters. */
static bool add_other_cases(struct regex_reader *reader, code_set *set) {
    for (size_t i = 0; i < set->count; i++)
        for (uint32_t member = set->data[i].first; member <= set->data[i].last; member++)
            if (member >= 0x80 && unicode_traits(member) & TRAIT_WORD)
                return reader_refuse(reader, "ignoring case beyond ASCII");
    for (uint32_t lower = 'a', upper = 'A'; lower <= 'z'; lower++, upper++) {
        uint32_t third = lower == 'k' ? KELVIN_SIGN : lower == 's' ? LONG_S : lower;
        if ((code_set_has(set, lower) || code_set_has(set, upper)) &&
            !(add_range(reader, set, lower, lower) && add_range(reader, set, upper, upper) &&
              add_range(reader, set, third, third)))
            return false;
    }
    return true;
}

/* After "[:". */
static bool read_posix_class(struct regex_reader *reader, code_set *set) {
    bool negated = reader_take(reader, "^");
    const char *start = reader->text.data + reader->at;
    size_t size = strspn(start, "abcdefghijklmnopqrstuvwxyz");
    reader->at += size;
    if (!reader_take(reader, ":]"))
        return reader_refuse(reader, "a nested class that starts with a colon");
    char name[NAME_SIZE];
    snprintf(name, sizeof name, ":%.*s:", (int)(size < 20 ? size : 20), start);
    return add_named(reader, set, name, negated);
}

static bool read_member_or_range(struct regex_reader *reader, code_set *set) {
    int32_t first, last;
    if (!read_member(reader, true, set, &first))
        return false;
    last = first;
    const char *rest = reader->text.data + reader->at;
    if (rest[0] == '-' && rest[1] != ']') {
        if (rest[1] == '[' || rest[1] == '&' || (rest[1] == '-' && reader->engine == ENGINE_RUST))
            return reader_refuse(reader, "a hyphen before [, & or another hyphen");
        reader->at++;
        if (!read_member(reader, true, set, &last))
            return false;
        if (first == NOT_ONE || last < first)
            return reader_refuse(reader, "a range that does not run from a character up to another");
    }
    return first == NOT_ONE || add_range(reader, set, (uint32_t)first, (uint32_t)last);
}

struct bracket {
    code_set members;  /* Since the last &&. */
    code_set excluded; /* By the operands of && before that. */
    bool negated;
    size_t start;
};

static bool end_operand(struct regex_reader *reader, struct bracket *bracket) {
    if (bracket->members.count == 0)
        return reader_refuse(reader, "an empty class");
    bool ok = code_set_negate(reader->arena, &bracket->members, reader->err) &&
              code_set_unite(reader->arena, &bracket->excluded, &bracket->members, reader->err);
    bracket->members.count = 0;
    return ok;
}

static bool close_bracket(struct regex_reader *reader, struct bracket *bracket, bool ignores_case, code_set *into) {
    code_set *set = &bracket->excluded;
    if (ignores_case && set->count)
        return reader_refuse(reader, "ignoring case in a class with &&");
    return end_operand(reader, bracket) && code_set_negate(reader->arena, set, reader->err) &&
           (!ignores_case || add_other_cases(reader, set)) &&
           (!bracket->negated || code_set_negate(reader->arena, set, reader->err)) &&
           code_set_unite(reader->arena, into, set, reader->err);
}

static struct bracket open_bracket(struct regex_reader *reader) {
    bool negated = reader_take(reader, "^");
    return (struct bracket){.negated = negated, .start = reader->at};
}

/* After "[". */
static bool read_brackets(struct regex_reader *reader, bool ignores_case, code_set *set) {
    struct bracket open[NESTING_LIMIT] = {open_bracket(reader)};
    bool ok = true;
    for (size_t depth = 1; ok && depth;) {
        struct bracket *top = &open[depth - 1];
        if (reader->at > top->start && reader_take(reader, "]"))
            ok = close_bracket(reader, top, ignores_case, --depth ? &top[-1].members : set);
        else if (reader_take(reader, "[:"))
            ok = read_posix_class(reader, &top->members);
        else if (reader_take(reader, "&&"))
            ok = end_operand(reader, top);
        else if (reader->engine == ENGINE_RUST && (reader_take(reader, "--") || reader_take(reader, "~~")))
            ok = reader_refuse(reader, "a difference of classes");
        else if (!reader_take(reader, "["))
            ok = read_member_or_range(reader, &top->members);
        else if (depth < NESTING_LIMIT)
            open[depth++] = open_bracket(reader);
        else
            ok = reader_refuse(reader, "such deep nesting");
    }
    return ok;
}

bool regex_read_set(struct regex_reader *reader, bool ignores_case, code_set *set) {
    if (reader_take(reader, "["))
        return read_brackets(reader, ignores_case, set);
    int32_t character;
    return read_member(reader, false, set, &character) &&
           (character == NOT_ONE || add_range(reader, set, (uint32_t)character, (uint32_t)character)) &&
           (!ignores_case || add_other_cases(reader, set));
}
