/* The loop that all scanners share. A scanner states its rule in two parts:
 *
 *   - `boundaries`: mask arithmetic on a block that starts at a word, for everyday text. It marks where that stops.
 *   - `word_end`: the whole rule, for the one word that starts at a given byte.
 *
 * Each block starts at a boundary, or at a place that reads like one, so no masks are carried from one to the next. */
#pragma once

#include "lib/tokenizer/pretokenizer/scanners.h"
#include "lib/unicode/unicode.h"

enum { SOUGHT_COUNT = 3 };

/* Bit i describes byte i. Masks may be set past the text's end. */
struct block {
    struct byte_classes ascii;
    uint64_t solid;                /* The text's bytes that are neither white space nor awkward. */
    uint64_t continuation;         /* Those past their character's first. */
    uint64_t having[SOUGHT_COUNT]; /* Those of non-ASCII characters with some of `sought[i]`. */
};

struct boundaries {
    uint64_t starts;    /* Where a word, or a run of white space that is dropped, starts. */
    uint64_t awkward;   /* `starts` is certain only before the first of these, and may lack the one just before it. */
    uint64_t resumable; /* From here a word goes on as one that starts here would. */
};

struct scanner {
    struct boundaries (*boundaries)(const struct block *block);
    size_t (*word_end)(struct span text, size_t start);
    uint32_t awkward;              /* Non-ASCII characters with one of these traits are left to `word_end`. */
    uint32_t sought[SOUGHT_COUNT]; /* The commonest first. */
    bool drops_white;
};

struct scanner_kind {
    struct pretokenizer stage;
    struct scanner scanner;
};

struct scanner_stage {
    struct pretokenizer stage;
    struct byte_set continuations;
    struct byte_set sure;  /* First bytes whose characters all have `sought[0]`, and nothing else that matters. */
    struct byte_set mixed; /* First bytes whose characters must be looked up. */
};

/* The first bytes of the characters that follow those that start at `starts`. */
static inline uint64_t next_characters(uint64_t starts, uint64_t continuation) {
    return ((starts << 1) + continuation) & ~continuation;
}

static inline uint64_t whole_characters(uint64_t starts, uint64_t continuation) {
    return starts | (continuation & ~((starts << 1) + continuation));
}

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

/* Fills in what the block's non-ASCII characters are, and returns where the awkward ones start. */
static ALWAYS_INLINE uint64_t classify_beyond_ascii(struct scanner scanner, const struct scanner_stage *stage,
                                                    const struct cpu *cpu, const char *bytes, uint64_t inside,
                                                    struct block *block) {
    uint64_t awkward = 0, having[SOUGHT_COUNT] = {scanner.sought[0] ? cpu->match(bytes, &stage->sure) : 0};
    for (uint64_t rest = cpu->match(bytes, &stage->mixed) & inside; rest; rest &= rest - 1) {
        uint32_t traits = unicode_traits(utf8_peek(bytes, (size_t)__builtin_ctzll(rest)));
        uint64_t bit = rest & -rest;
        if (unlikely(traits & scanner.awkward))
            awkward |= bit;
#pragma GCC unroll 3
        for (size_t i = 0; i < SOUGHT_COUNT; i++)
            having[i] |= bit & -(uint64_t)((traits & scanner.sought[i]) != 0);
    }
    block->continuation = cpu->match(bytes, &stage->continuations);
#pragma GCC unroll 3
    for (size_t i = 0; i < SOUGHT_COUNT; i++)
        block->having[i] = whole_characters(having[i], block->continuation);
    return awkward;
}

struct scan_place {
    size_t word;       /* Where the first word that is not yet listed starts. */
    size_t block;      /* Where to read on: the same, or a resumable place in that word. */
    size_t awkward_at; /* Where the masks gave out, or 0. */
};

/* Lists the block's certain words. Returns false if `word_end` must take the next one. */
static ALWAYS_INLINE bool scan_block(struct scanner scanner, const struct scanner_stage *stage, const struct cpu *cpu,
                                     struct span text, struct scan_place *place, struct word_cursor *out) {
    size_t at = place->block, left = text.size - at;
    struct byte_classes classes;
    cpu->classify(text.data + at, &classes);
    struct block block = {classes};
    uint64_t inside = first_bits(left), awkward = 0;
    if (classes.non_ascii & inside)
        awkward = classify_beyond_ascii(scanner, stage, cpu, text.data + at, inside, &block);
    block.solid = inside & ~(classes.white | awkward);
    struct boundaries found = scanner.boundaries(&block);
    awkward |= found.awkward & inside;
    uint64_t certain = (((found.starts & inside) | (inside + 1)) & ~awkward & (awkward - 1)) | 1;
    unsigned last = 63 - (unsigned)__builtin_clzll(certain);
    if (last) {
        uint64_t ends = certain & ~1ULL;
        if (scanner.drops_white) {
            uint32_t *first = out->starts;
            out->starts += cpu->list_bits((certain ^ 1ULL << last) & ~classes.white, (uint32_t)at, first);
            if (place->word < at)
                *first = (uint32_t)place->word;
            ends &= ~(classes.white << 1);
        }
        out->ends += cpu->list_bits(ends, (uint32_t)at, out->ends);
        place->word = at + last;
    }
    place->block = place->word;
    place->awkward_at = awkward ? at + (size_t)__builtin_ctzll(awkward) : 0;
    if (unlikely(left >= BLOCK_SIZE && last < BLOCK_SIZE / 2 && !awkward)) {
        unsigned last_character = 63 - (unsigned)__builtin_clzll(~block.continuation);
        if (found.resumable >> last_character & 1) {
            place->block = at + last_character;
            return true;
        }
    }
    return last && !awkward;
}

static ALWAYS_INLINE size_t scan_word(struct scanner scanner, struct span text, size_t at, struct word_cursor *out) {
    if (scanner.drops_white) {
        if ((at = skip_run(text, at, TRAIT_WHITE, true)) == text.size)
            return at;
        *out->starts++ = (uint32_t)at;
    }
    return *out->ends++ = (uint32_t)scanner.word_end(text, at);
}

/* Scans from `at` to the first boundary at or past `stop`. */
static ALWAYS_INLINE size_t scan_stretch(struct scanner scanner, const struct scanner_stage *stage,
                                         const struct cpu *cpu, struct span text, size_t at, size_t stop,
                                         struct word_cursor *out) {
    struct scan_place place = {at, at};
    while (place.word < stop) {
        bool stuck = !scan_block(scanner, stage, cpu, text, &place, out);
        for (; stuck && place.word < stop; stuck = place.word <= place.awkward_at)
            place.block = place.word = scan_word(scanner, text, place.word, out);
    }
    return place.word;
}

static ALWAYS_INLINE bool scan_words(struct scanner scanner, const struct scanner_stage *stage,
                                     struct workspace *workspace, const struct text *text, const struct words *words,
                                     struct words *parts) {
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
            at = scan_stretch(scanner, stage, workspace->cpu, word, at, stop, &out);
            size_t count = (size_t)(out.ends - first.ends);
            if (!scanner.drops_white)
                memcpy(first.starts + 1, first.ends, count * sizeof *first.ends);
            parts->starts.count = parts->ends.count += count;
        }
    }
    return true;
}

/* Defines the scanner kind `name`, with the loop compiled around its rule. */
#define DEFINE_SCANNER(name, ...)                                                                                      \
    static bool name##_apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,          \
                             const struct words *words, struct words *parts) {                                         \
        return scan_words((struct scanner){__VA_ARGS__}, (const struct scanner_stage *)self, workspace, text, words,   \
                          parts);                                                                                      \
    }                                                                                                                  \
    static const struct scanner_kind name = {{name##_apply, .local = true, .cuts_at_seams = true}, {__VA_ARGS__}}
