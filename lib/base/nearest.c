#include "lib/base/nearest.h"

#include "lib/base/size.h"

enum { COMPARED_MAX = 64, TYPO_EDITS = 2, ALIKE_PREFIX = 5 };

/* Between the first bytes of each. */
static size_t edit_distance(struct span a, struct span b) {
    size_t rows = size_min(a.size, COMPARED_MAX), columns = size_min(b.size, COMPARED_MAX);
    size_t costs[COMPARED_MAX + 1];
    for (size_t j = 0; j <= columns; j++)
        costs[j] = j;
    for (size_t i = 0; i < rows; i++) {
        size_t diagonal = costs[0]++;
        for (size_t j = 0; j < columns; j++) {
            size_t replace = diagonal + (a.data[i] != b.data[j]);
            diagonal = costs[j + 1];
            costs[j + 1] = size_min(replace, size_min(costs[j], diagonal) + 1);
        }
    }
    return costs[columns];
}

int name_index(struct span name, const char *const *names) {
    for (int i = 0; names[i]; i++)
        if (span_is(name, names[i]))
            return i;
    return -1;
}

const char *nearest_name(struct span name, const char *const *names) {
    const char *nearest = NULL;
    for (size_t least = SIZE_MAX; *names; names++) {
        size_t distance = edit_distance(name, span_of(*names));
        if (distance < least) {
            least = distance;
            nearest = *names;
        }
    }
    return nearest;
}

static bool starts_alike(struct span a, struct span b) {
    return a.size >= ALIKE_PREFIX && span_starts_with(b, span_slice(a, 0, ALIKE_PREFIX));
}

const char *similar_name(struct span name, const char *const *names) {
    const char *nearest = nearest_name(name, names);
    if (!nearest || edit_distance(name, span_of(nearest)) <= size_max(TYPO_EDITS, name.size / 4))
        return nearest;
    while (*names && !starts_alike(name, span_of(*names)))
        names++;
    return *names;
}

void error_set_unknown(struct error *err, const char *what, struct span name, const char *const *names) {
    const char *similar = similar_name(name, names);
    error_set(err, ERROR_UNKNOWN_FIELD, "unknown %s \"%.*s\"", what, SPAN_ARGS(name));
    if (similar)
        error_set(err, err->code, "%s; did you mean \"%s\"?", err->message, similar);
    else
        error_set(err, err->code, "%s; %s", err->message, *names ? "expected" : "there are none here");
    for (size_t i = 0; !similar && names[i]; i++)
        error_add_choice(err, names[i], true, i == 0, !names[i + 1]);
}
