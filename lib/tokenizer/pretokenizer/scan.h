/* The loop that all scanners share. A scanner states its rule in two parts:
 *
 *   - `boundaries`: mask arithmetic on a block that starts at a word, for everyday ASCII. It marks where that stops.
 *   - `word_end`: the whole rule, for the one word that starts at a given byte.
 *
 * Each block starts at a boundary, so nothing is carried from one to the next. */
#pragma once

#include "lib/tokenizer/stage.h"
#include "lib/unicode/unicode.h"

struct boundaries {
    uint64_t starts;  /* Where a word, or a run of white space that is dropped, starts. */
    uint64_t awkward; /* `starts` is certain only before the first of these, and may lack the one just before it. */
};

struct scanner {
    /* `solid` marks the text's ASCII bytes that are not white space. Classes may be set past the text's end. */
    struct boundaries (*boundaries)(const struct byte_classes *classes, uint64_t solid);
    size_t (*word_end)(struct span text, size_t start);
    bool drops_white;
};

static inline uint64_t run_starts(uint64_t class) {
    return class & ~(class << 1);
}

/* The traits of the character at `*at`, which moves past it. */
static ALWAYS_INLINE uint32_t next_traits(struct span text, size_t *at) {
    return (uint8_t)text.data[*at] < 0x80 ? ascii_traits((uint8_t)text.data[(*at)++])
                                          : unicode_traits(utf8_next(text.data, at));
}

/* The end of the run from `at` whose characters have some of `traits`, if `with`, or else none. */
static ALWAYS_INLINE size_t skip_run(struct span text, size_t at, uint32_t traits, bool with) {
    for (size_t next = at; at < text.size && ((next_traits(text, &next) & traits) != 0) == with;)
        at = next;
    return at;
}

/* Where the next words go. A scanner that drops nothing writes only ends; each start is the end before it. */
struct word_cursor {
    uint32_t *starts, *ends;
};

/* Lists the block's certain words and returns where they end. `*awkward_at` is where the masks give out. */
static ALWAYS_INLINE size_t scan_block(struct scanner scanner, const struct cpu *cpu, struct span text, size_t at,
                                       struct word_cursor *out, size_t *awkward_at) {
    struct byte_classes classes;
    cpu->classify(text.data + at, &classes);
    size_t left = text.size - at;
    uint64_t inside = first_bits(left);
    struct boundaries found = scanner.boundaries(&classes, inside & ~(classes.white | classes.non_ascii));
    uint64_t awkward = (found.awkward | classes.non_ascii) & inside;
    uint64_t certain = ((found.starts & inside) | (inside + 1) | 1) & ~awkward & (awkward - 1);
    *awkward_at = awkward ? at + (size_t)__builtin_ctzll(awkward) : 0;
    if (certain <= 1)
        return at;
    unsigned last = 63 - (unsigned)__builtin_clzll(certain);
    uint64_t ends = certain & ~1ULL;
    if (scanner.drops_white) {
        out->starts += cpu->list_bits((certain ^ 1ULL << last) & ~classes.white, (uint32_t)at, out->starts);
        ends &= ~(classes.white << 1);
    }
    out->ends += cpu->list_bits(ends, (uint32_t)at, out->ends);
    return at + last;
}

static ALWAYS_INLINE size_t scan_word(struct scanner scanner, struct span text, size_t at, struct word_cursor *out) {
    if (scanner.drops_white) {
        if ((at = skip_run(text, at, TRAIT_WHITE, true)) == text.size)
            return at;
        *out->starts++ = (uint32_t)at;
    }
    return *out->ends++ = (uint32_t)scanner.word_end(text, at);
}

/* Whether a block would stop again at once. */
static inline bool non_ascii_ahead(const char *bytes) {
    uint64_t eight;
    memcpy(&eight, bytes, sizeof eight);
    return eight & 0x8080808080808080U;
}

/* Scans from `at` to the first boundary at or past `stop`. */
static ALWAYS_INLINE size_t scan_stretch(struct scanner scanner, const struct cpu *cpu, struct span text, size_t at,
                                         size_t stop, struct word_cursor *out) {
    while (at < stop) {
        size_t awkward_at;
        size_t reached = scan_block(scanner, cpu, text, at, out, &awkward_at);
        bool stuck = reached == at || awkward_at;
        at = reached;
        while (stuck && at < stop) {
            at = scan_word(scanner, text, at, out);
            stuck = at <= awkward_at || non_ascii_ahead(text.data + at);
        }
    }
    return at;
}

static ALWAYS_INLINE bool scan_words(struct scanner scanner, struct workspace *workspace, const struct text *text,
                                     const struct words *words, struct words *parts) {
    enum { STRETCH = 1024 }; /* Room is made for this many bytes' worth of words at a time. */
    for (size_t i = 0; i < words->starts.count; i++) {
        struct span word = {text->data, words->ends.data[i]};
        for (size_t at = words->starts.data[i]; at < word.size;) {
            size_t stop = size_min(word.size, at + STRETCH);
            size_t room = stop - at + 2 * BLOCK_SIZE;
            if (!vector_reserve(workspace->arena, &parts->starts, room, workspace->err) ||
                !vector_reserve(workspace->arena, &parts->ends, room, workspace->err))
                return false;
            struct word_cursor first = {parts->starts.data + parts->starts.count, parts->ends.data + parts->ends.count};
            struct word_cursor out = first;
            *first.starts = (uint32_t)at;
            at = scan_stretch(scanner, workspace->cpu, word, at, stop, &out);
            size_t count = (size_t)(out.ends - first.ends);
            if (!scanner.drops_white)
                memcpy(first.starts + 1, first.ends, count * sizeof *first.ends);
            parts->starts.count = parts->ends.count += count;
        }
    }
    return true;
}

/* Defines the pre-tokenizer `name`, with the loop compiled around its rule. */
#define DEFINE_SCANNER(name, ...)                                                                                      \
    static bool name##_apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,          \
                             const struct words *words, struct words *parts) {                                         \
        (void)self;                                                                                                    \
        return scan_words((struct scanner){__VA_ARGS__}, workspace, text, words, parts);                               \
    }                                                                                                                  \
    static const struct pretokenizer name = {name##_apply, .local = true, .cuts_at_seams = true}
