#include "lib/unicode/unicode.h"

#include "lib/base/compiler.h"

#include <stdlib.h>

struct composition {
    uint32_t first, second, composite;
};

#include "lib/unicode/generated/compositions.inc"
#include "lib/unicode/generated/records.inc"
#include "lib/unicode/generated/traits.inc"

/* A Hangul syllable is computed from its lead, vowel and tail. Tail 0 is none. */
enum {
    SYLLABLE_BASE = 0xAC00,
    LEAD_BASE = 0x1100,
    VOWEL_BASE = 0x1161,
    TAIL_BASE = 0x11A7,
    LEADS = 19,
    VOWELS = 21,
    TAILS = 28,
    SYLLABLES = LEADS * VOWELS * TAILS,
};

size_t unicode_decompose(uint32_t code_point, enum decomposition kind, uint32_t parts[DECOMPOSITION_MAX]) {
    uint32_t syllable = code_point - SYLLABLE_BASE;
    if (syllable < SYLLABLES) {
        parts[0] = LEAD_BASE + syllable / (VOWELS * TAILS);
        parts[1] = VOWEL_BASE + syllable / TAILS % VOWELS;
        parts[2] = TAIL_BASE + syllable % TAILS;
        return syllable % TAILS ? 3 : 2;
    }
    const struct unicode_record *record = unicode_record(code_point);
    const uint32_t *sequence =
        &UNICODE_SEQUENCES[kind == DECOMPOSITION_CANONICAL ? record->canonical : record->compatible];
    size_t count = 0;
    parts[0] = code_point;
    for (; sequence[count]; count++)
        parts[count] = sequence[count];
    return count ? count : 1;
}

static int compare_compositions(const void *left, const void *right) {
    const struct composition *a = left, *b = right;
    return a->first != b->first ? (int)a->first - (int)b->first : (int)a->second - (int)b->second;
}

uint32_t unicode_compose(uint32_t first, uint32_t second) {
    if (!(unicode_traits(second) & (TRAIT_COMBINES | TRAIT_NEWLY_NORMALIZED)))
        return 0;
    uint32_t syllable = first - SYLLABLE_BASE, lead = first - LEAD_BASE;
    uint32_t vowel = second - VOWEL_BASE, tail = second - TAIL_BASE;
    if (lead < LEADS && vowel < VOWELS)
        return SYLLABLE_BASE + (lead * VOWELS + vowel) * TAILS;
    if (syllable < SYLLABLES && syllable % TAILS == 0 && tail < TAILS)
        return first + tail;
    const struct composition *found = bsearch(&(struct composition){first, second}, COMPOSITIONS,
                                              COUNT_OF(COMPOSITIONS), sizeof *COMPOSITIONS, compare_compositions);
    return found ? found->composite : 0;
}
