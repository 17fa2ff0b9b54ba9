#include "lib/pipeline/column.h"

#include <stdio.h>

const char *const ELEMENT_NAMES[] = {
    [ELEMENT_STRING] = "string", [ELEMENT_BOOL] = "bool",       [ELEMENT_INT32] = "int32",
    [ELEMENT_INT64] = "int64",   [ELEMENT_FLOAT32] = "float32", NULL};

const char *element_name(enum element element) {
    return ELEMENT_NAMES[element];
}

struct type_name column_type_name(struct column_type type) {
    char width[24] = "";
    if (type.width > 1)
        snprintf(width, sizeof width, "[%zu]", type.width);
    struct type_name name;
    snprintf(name.text, sizeof name.text, "%s%s%s%s", element_name(type.element), type.sequence ? "[]" : "", width,
             type.optional ? "?" : "");
    return name;
}

static bool take_suffix(struct span *text, struct span suffix) {
    bool found = span_ends_with(*text, suffix);
    if (found)
        text->size -= suffix.size;
    return found;
}

bool column_type_parse(const char *name, struct column_type *type, struct error *err) {
    struct span rest = span_of(name);
    bool optional = take_suffix(&rest, SPAN("?"));
    bool sequence = take_suffix(&rest, SPAN("[]"));
    for (size_t i = 0; ELEMENT_NAMES[i]; i++) {
        if (span_is(rest, ELEMENT_NAMES[i])) {
            *type = (struct column_type){(enum element)i, sequence, optional, 1};
            return true;
        }
    }
    return fail(err, ERROR_INVALID_PARAMETER,
                "unknown type \"%s\"; use string, bool, int32, int64 or float32, with [] behind it for a list and then "
                "? if it is optional",
                name);
}
