#include "server/flags.h"

#include "lib/base/nearest.h"
#include "lib/base/size.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>

enum { VARIABLE_SIZE = 64, SUGGESTED_FLAGS = 64 };

struct unit {
    const char *suffix;
    double scale;
};

static const struct unit SIZE_UNITS[] = {
    {"", 1},        {"B", 1},        {"K", 1e3},     {"KB", 1e3},     {"M", 1e6},
    {"MB", 1e6},    {"G", 1e9},      {"GB", 1e9},    {"Ki", 0x1p10},  {"KiB", 0x1p10},
    {"Mi", 0x1p20}, {"MiB", 0x1p20}, {"Gi", 0x1p30}, {"GiB", 0x1p30}, {NULL},
};
static const struct unit DURATION_UNITS[] = {{"", 1e3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}, {NULL}};
static const struct unit NO_UNITS[] = {{"", 1}, {NULL}};

/* False unless `text` is a decimal number and one of the units. */
static bool read_quantity(const char *text, const struct unit *units, uint64_t *quantity) {
    size_t digits = strspn(text, units == NO_UNITS ? "0123456789" : "0123456789.");
    char *end;
    double number = strtod(text, &end);
    if (digits == 0 || end != text + digits)
        return false;
    while (units->suffix && strcasecmp(end, units->suffix) != 0)
        units++;
    if (!units->suffix || number * units->scale > 0x1p53)
        return false;
    *quantity = (uint64_t)(number * units->scale + 0.5);
    return true;
}

static bool set_number(const struct flag *flag, const char *value, struct error *err) {
    const struct unit *units = flag->count ? NO_UNITS : flag->bytes ? SIZE_UNITS : DURATION_UNITS;
    const char *expected = flag->count   ? "a whole number"
                           : flag->bytes ? "a size such as 4096, 64MiB or 1GB"
                                         : "a duration such as 250ms, 30s or 5m";
    uint64_t number;
    if (!read_quantity(value, units, &number))
        return fail(err, ERROR_BAD_REQUEST, "expected %s, got \"%s\"", expected, value);
    if (number < flag->minimum)
        return fail(err, ERROR_BAD_REQUEST, "must be at least %zu%s, got %s", flag->minimum,
                    flag->milliseconds ? "ms" : "", value);
    if (flag->count)
        *flag->count = number;
    else if (flag->bytes)
        *flag->bytes = number;
    else if (flag->milliseconds)
        *flag->milliseconds = number;
    return true;
}

static bool set_switch(const struct flag *flag, const char *value, struct error *err) {
    static const char *const WORDS[] = {"false", "true", "0", "1", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++) {
        if (strcasecmp(value, WORDS[i]) == 0) {
            *flag->on = i % 2;
            return true;
        }
    }
    return fail(err, ERROR_BAD_REQUEST, "expected true or false, got \"%s\"", value);
}

static bool set_value(const struct flag *flag, const char *value, struct arena *arena, struct error *err) {
    if (flag->on)
        return set_switch(flag, value, err);
    if (flag->list)
        return vector_push(arena, flag->list, err, value);
    if (!flag->text)
        return set_number(flag, value, err);
    *flag->text = value;
    return true;
}

static const char *variable_name(const struct flag *flag, char name[VARIABLE_SIZE]) {
    snprintf(name, VARIABLE_SIZE, "TOKSERVE_%s", flag->name);
    for (char *at = name; *at; at++)
        *at = (char)(*at == '-' ? '_' : toupper(*at));
    return name;
}

/* For a flag that the command line left out. */
static bool set_from_environment(const struct flag *flag, struct arena *arena, struct error *err) {
    char name[VARIABLE_SIZE];
    const char *value = getenv(variable_name(flag, name));
    if (!value || !*value)
        value = flag->fallback;
    if (!value || (flag->list && flag->list->count > 0))
        return true;
    if (!flag->list)
        return set_value(flag, value, arena, err) || fail_in(err, "%s", name);
    char *rest = arena_copy(arena, span_of(value), err);
    if (!rest)
        return false;
    for (const char *item; (item = strsep(&rest, ", \t\n"));)
        if (*item && !set_value(flag, item, arena, err))
            return false;
    return true;
}

static void print_help(const struct syntax *syntax) {
    printf("Usage: tokserve %s %s\n\n%s\n\nFlags:\n", syntax->command, syntax->usage, syntax->about);
    for (const struct flag *flag = syntax->flags; flag < syntax->flags + syntax->flag_count; flag++) {
        char name[VARIABLE_SIZE];
        printf("  --%s%s%s  (%s)\n      %s", flag->name, flag->placeholder ? " " : "",
               flag->placeholder ? flag->placeholder : "", variable_name(flag, name), flag->help);
        if (flag->fallback)
            printf(" Default: %s.", flag->fallback);
        printf("%s\n", flag->list ? " May repeat." : "");
    }
}

static const struct flag *find_flag(const struct syntax *syntax, struct span written, struct error *err) {
    struct span name = span_slice(written, size_min(strspn(written.data, "-"), 2), written.size);
    const char *names[SUGGESTED_FLAGS + 2] = {"help"};
    for (size_t i = 0; i < syntax->flag_count; i++) {
        names[size_min(i + 1, SUGGESTED_FLAGS)] = syntax->flags[i].name;
        if (span_is(name, syntax->flags[i].name) && written.size == name.size + 2)
            return &syntax->flags[i];
    }
    const char *similar = similar_name(name, names);
    if (similar)
        error_set(err, ERROR_BAD_REQUEST, "unknown flag %.*s; did you mean --%s?", SPAN_ARGS(written), similar);
    else
        error_set(err, ERROR_BAD_REQUEST, "unknown flag %.*s; --help lists the flags", SPAN_ARGS(written));
    return NULL;
}

/* Reads the flag at `*cursor`, and moves to its value if that is the next argument. */
static const struct flag *read_flag(const struct syntax *syntax, char ***cursor, struct arena *arena,
                                    struct error *err) {
    const char *argument = **cursor, *equals = strchrnul(argument, '=');
    const struct flag *flag = find_flag(syntax, (struct span){argument, (size_t)(equals - argument)}, err);
    if (!flag)
        return NULL;
    const char *value = *equals ? equals + 1 : flag->on ? "true" : *++*cursor;
    if (!value)
        error_set(err, ERROR_BAD_REQUEST, "--%s needs a value: %s", flag->name, flag->placeholder);
    else if (!set_value(flag, value, arena, err))
        error_prefix(err, "--%s", flag->name);
    else
        return flag;
    return NULL;
}

static bool add_operand(const struct syntax *syntax, const char *operand, struct arena *arena, struct error *err) {
    if (!syntax->operands)
        return fail(err, ERROR_BAD_REQUEST, "unexpected argument \"%s\"", operand);
    return vector_push(arena, syntax->operands, err, operand);
}

bool text_list_has(const text_list *list, const char *text) {
    for (size_t i = 0; i < list->count; i++)
        if (strcmp(list->data[i], text) == 0)
            return true;
    return false;
}

bool flags_parse(const struct syntax *syntax, char **arguments, struct arena *arena, struct error *err) {
    text_list *given = syntax->given ? syntax->given : &(text_list){0};
    for (bool flags_ended = false; *arguments; arguments++) {
        const char *argument = *arguments;
        if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
            if (!add_operand(syntax, argument, arena, err))
                return false;
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else if (strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0) {
            print_help(syntax);
            exit(EXIT_SUCCESS);
        } else {
            const struct flag *flag = read_flag(syntax, &arguments, arena, err);
            if (!flag || !vector_push(arena, given, err, flag->name))
                return false;
        }
    }
    for (size_t i = 0; i < syntax->flag_count; i++)
        if (!text_list_has(given, syntax->flags[i].name) && !set_from_environment(&syntax->flags[i], arena, err))
            return false;
    return true;
}
