#include "lib/unicode/grapheme.h"

#include "lib/base/utf8.h"
#include "lib/unicode/unicode.h"

#include <stdint.h>

#define CLASS(name) (1U << GRAPHEME_##name)

enum {
    CONTROLS = CLASS(CONTROL) | CLASS(CR) | CLASS(LF),
    EXTENDS = CLASS(EXTEND) | CLASS(LINKER) | CLASS(NON_JOINER),
    INSIDE_CONJUNCT = CLASS(EXTEND) | CLASS(LINKER) | CLASS(JOINER),
};

static uint32_t class_at(struct span text, size_t at) {
    return 1U << unicode_record(utf8_peek(text.data, at))->grapheme_class;
}

/* Moves `at` back by a character and returns its class, or none at the start. */
static uint32_t step_back(struct span text, size_t *at) {
    if (*at == 0)
        return 0;
    *at = utf8_start(text.data, *at - 1);
    return class_at(text, *at);
}

static bool follows_linked_consonant(struct span text, size_t at) {
    uint32_t between = 0, class;
    while ((class = step_back(text, &at)) & INSIDE_CONJUNCT)
        between |= class;
    return class == CLASS(CONSONANT) && between & CLASS(LINKER);
}

static bool follows_pictograph(struct span text, size_t at) {
    uint32_t class;
    while ((class = step_back(text, &at)) & EXTENDS)
        continue;
    return class == CLASS(PICTOGRAPH);
}

static bool continues_syllable(uint32_t before, uint32_t after) {
    return (before == CLASS(L) && after & (CLASS(L) | CLASS(V) | CLASS(LV) | CLASS(LVT))) ||
           (before & (CLASS(LV) | CLASS(V)) && after & (CLASS(V) | CLASS(T))) ||
           (before & (CLASS(LVT) | CLASS(T)) && after == CLASS(T));
}

bool grapheme_starts_at(struct span text, size_t at) {
    if (at == 0 || at == text.size)
        return true;
    size_t previous = at;
    uint32_t before = step_back(text, &previous), after = class_at(text, at);
    if ((before | after) == CLASS(OTHER))
        return true;
    if ((before | after) & CONTROLS)
        return before != CLASS(CR) || after != CLASS(LF);
    if (before == CLASS(PREPEND) || after & (EXTENDS | CLASS(JOINER) | CLASS(SPACING_MARK)))
        return false;
    if (after == CLASS(CONSONANT))
        return !follows_linked_consonant(text, at);
    if (after == CLASS(PICTOGRAPH))
        return before != CLASS(JOINER) || !follows_pictograph(text, previous);
    return !continues_syllable(before, after);
}
