#include "lib/unicode/code_set.h"

#include "lib/base/utf8.h"

#include <stdlib.h>

struct range_slice {
    uint32_t start, count;
};

struct named_class {
    const char *name;
    struct range_slice oniguruma, rust;
};

#include "lib/unicode/generated/classes.inc"

static int compare_ranges(const void *left, const void *right) {
    return (int)((const struct code_range *)left)->first - (int)((const struct code_range *)right)->first;
}

static void tidy(code_set *set) {
    if (set->count == 0)
        return;
    qsort(set->data, set->count, sizeof *set->data, compare_ranges);
    struct code_range *kept = set->data;
    for (size_t i = 1; i < set->count; i++) {
        if (set->data[i].first > kept->last + 1)
            *++kept = set->data[i];
        else if (set->data[i].last > kept->last)
            kept->last = set->data[i].last;
    }
    set->count = (size_t)(kept - set->data) + 1;
}

size_t code_set_seek(const code_set *set, uint32_t code_point) {
    size_t low = 0, high = set->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (set->data[middle].last < code_point)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool code_set_has(const code_set *set, uint32_t code_point) {
    size_t index = code_set_seek(set, code_point);
    return index < set->count && set->data[index].first <= code_point;
}

static bool add_ranges(struct arena *arena, code_set *set, const struct code_range *ranges, size_t count,
                       struct error *err) {
    for (size_t i = 0; i < count; i++)
        if (!vector_push(arena, set, err, ranges[i]))
            return false;
    tidy(set);
    return true;
}

bool code_set_unite(struct arena *arena, code_set *set, const code_set *other, struct error *err) {
    return add_ranges(arena, set, other->data, other->count, err);
}

bool code_set_negate(struct arena *arena, code_set *set, struct error *err) {
    if (!vector_push(arena, set, err, (struct code_range){CODE_POINT_COUNT, CODE_POINT_COUNT}))
        return false;
    size_t gaps = 0;
    uint32_t next = 0;
    for (size_t i = 0; i < set->count; i++) {
        struct code_range range = set->data[i];
        if (next < range.first)
            set->data[gaps++] = (struct code_range){next, range.first - 1};
        next = range.last + 1;
    }
    set->count = gaps;
    return true;
}

bool code_set_add_named(struct arena *arena, code_set *set, const char *name, enum regex_engine engine,
                        struct error *err) {
    for (size_t i = 0; i < COUNT_OF(NAMED_CLASSES); i++) {
        struct range_slice slice = engine == ENGINE_RUST ? NAMED_CLASSES[i].rust : NAMED_CLASSES[i].oniguruma;
        if (slice.count && strcmp(NAMED_CLASSES[i].name, name) == 0)
            return add_ranges(arena, set, &RANGES[slice.start], slice.count, err);
    }
    return fail(err, ERROR_UNSUPPORTED, "the character class '%s' is not supported", name);
}
