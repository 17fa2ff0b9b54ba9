/* Scanners for the few regular expressions that real byte-level models use. */
#include "lib/tokenizer/pretokenizer/patterns.h"
#include "lib/tokenizer/pretokenizer/scan.h"

enum { NOT_SYMBOL = TRAIT_WHITE | TRAIT_LETTER | TRAIT_NUMBER };

static bool is_newline(char byte) {
    return byte == '\n' || byte == '\r';
}

/* 's|'t|'re|'ve|'m|'ll|'d; gives `at` for no match. */
static size_t contraction_end(struct span text, size_t at, bool any_case) {
    if (text.size - at < 2 || text.data[at] != '\'')
        return at;
    int fold = any_case ? 0x20 : 0;
    int first = text.data[at + 1] | fold;
    int second = at + 2 < text.size ? text.data[at + 2] | fold : 0;
    if (first == 's' || first == 't' || first == 'm' || first == 'd')
        return at + 2;
    bool long_s = any_case && utf8_peek(text.data, at + 1) == 0x17F;
    return long_s || ((first == 'r' || first == 'v') && second == 'e') || (first == 'l' && second == 'l') ? at + 3 : at;
}

/* \s+(?!\S)|\s+ on the white space from `start` to `end`: its last character is left to the word that follows. */
static size_t white_end(struct span text, size_t start, size_t end) {
    size_t last = utf8_start(text.data, end - 1);
    return end < text.size && last > start ? last : end;
}

/* GPT-2 */

static ALWAYS_INLINE struct boundaries gpt2_boundaries(const struct block *block) {
    const struct byte_classes *classes = &block->ascii;
    uint64_t solid = block->solid;
    uint64_t letters = classes->upper | classes->lower | block->having[0];
    uint64_t symbols = solid & ~(letters | classes->digit);
    uint64_t runs = run_starts(letters) | run_starts(classes->digit) | run_starts(symbols);
    return (struct boundaries){
        .starts = (runs & ~(classes->space << 1)) | run_starts(classes->white) | (classes->white & solid >> 1),
        .awkward = classes->apostrophe << 1 & classes->lower,
        .resumable = letters,
    };
}

static ALWAYS_INLINE size_t gpt2_word_end(struct span text, size_t start) {
    size_t at = contraction_end(text, start, false);
    if (at > start)
        return at;
    at += text.data[at] == ' ' && at + 1 < text.size;
    uint32_t traits = next_traits(text, &at);
    if (traits & (TRAIT_LETTER | TRAIT_NUMBER))
        return skip_run(text, at, traits & (TRAIT_LETTER | TRAIT_NUMBER), true);
    if (traits & TRAIT_WHITE)
        return white_end(text, start, skip_run(text, at, TRAIT_WHITE, true));
    return skip_run(text, at, NOT_SYMBOL, false);
}

DEFINE_SCANNER(GPT2, gpt2_boundaries, gpt2_word_end, TRAIT_WHITE | TRAIT_NUMBER, {TRAIT_LETTER});

/* cl100k and its descendants */

struct variant {
    size_t digits;         /* The most in a word. */
    bool whole_last_white; /* \s++$ */
    bool cased;            /* o200k: words end where their case rises, and keep their contraction. */
};

static ALWAYS_INLINE struct boundaries variant_boundaries(const struct block *block, struct variant variant) {
    const struct byte_classes *classes = &block->ascii;
    uint64_t solid = block->solid;
    uint64_t letters = classes->upper | classes->lower | block->having[0];
    uint64_t digits = classes->digit;
    uint64_t symbols = solid & ~(letters | digits);
    uint64_t newlines = classes->newline;
    uint64_t blanks = classes->white & ~newlines;
    uint64_t symbol_starts = run_starts(symbols) & ~(classes->space << 1);
    struct boundaries found = {
        .starts = symbol_starts |
                  (run_starts(letters) & ~(blanks << 1 | next_characters(symbol_starts, block->continuation))) |
                  (variant.digits == 1 ? digits : run_starts(digits)) |
                  (run_starts(classes->white) & ~(newlines & symbols << 1)) | (blanks & solid >> 1),
        .awkward =
            (newlines << 1 & blanks) | (variant.digits == 1 ? 0 : digits & digits << 1 & digits << 2 & digits << 3),
        .resumable = letters,
    };
    if (variant.cased) {
        uint64_t upper = classes->upper | block->having[1], marks = block->having[2];
        found.starts |= classes->lower << 1 & upper;
        found.awkward |= ((block->having[0] & ~upper) << 1 & upper) | (symbols << 1 & marks);
        found.awkward |= (letters << 1 & classes->apostrophe) | (newlines << 1 & symbols);
    } else {
        found.awkward |= classes->apostrophe << 1 & letters;
    }
    return found;
}

/* [\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+, or 0; `*upper_end` is where the first class ends. */
static ALWAYS_INLINE size_t lower_ending(struct span text, size_t at, size_t *upper_end) {
    size_t end = 0;
    bool lower = false;
    for (size_t next = at; at < text.size; at = next) {
        uint32_t traits = next_traits(text, &next);
        if (!(traits & (TRAIT_LETTER | TRAIT_MARK)) || (lower && traits & TRAIT_UPPER))
            break;
        lower |= (traits & TRAIT_LOWER) != 0;
        end = traits & TRAIT_UPPER ? end : next;
    }
    *upper_end = at;
    return end;
}

/* o200k's two kinds of word, from `body`, or 0. A mark before `body` is a word too, unless the first kind matches. */
static ALWAYS_INLINE size_t cased_word_end(struct span text, size_t body, bool after_mark) {
    size_t upper_end;
    size_t end = lower_ending(text, body, &upper_end);
    if (!end)
        end = after_mark ? body : upper_end > body ? upper_end : 0;
    return end ? contraction_end(text, end, true) : 0;
}

/* The word of letters at `start`, with one character of another kind before them if there is one; or 0. */
static ALWAYS_INLINE size_t letters_end(struct span text, size_t start, struct variant variant) {
    size_t second = start;
    uint32_t traits = next_traits(text, &second);
    size_t body = traits & (TRAIT_LETTER | TRAIT_NUMBER) || is_newline(text.data[start]) ? start : second;
    if (variant.cased)
        return cased_word_end(text, body, traits & TRAIT_MARK);
    size_t end = contraction_end(text, start, true);
    if (end > start)
        return end;
    end = skip_run(text, body, TRAIT_LETTER, true);
    return end > body ? end : 0;
}

/* \s*[\r\n]+|\s+(?!\S)|\s+ */
static size_t lines_end(struct span text, size_t start, bool whole_last_white) {
    size_t end = skip_run(text, start, TRAIT_WHITE, true);
    if (whole_last_white && end == text.size)
        return end;
    for (size_t at = end; at > start; at--)
        if (is_newline(text.data[at - 1]))
            return at;
    return white_end(text, start, end);
}

static ALWAYS_INLINE size_t variant_word_end(struct span text, size_t start, struct variant variant) {
    size_t end = letters_end(text, start, variant);
    if (end)
        return end;
    end = start;
    for (size_t count = 0, next = end; count < variant.digits && end < text.size; count++, end = next)
        if (!(next_traits(text, &next) & TRAIT_NUMBER))
            break;
    if (end > start)
        return end;
    size_t body = start + (text.data[start] == ' ');
    end = skip_run(text, body, NOT_SYMBOL, false);
    if (end == body)
        return lines_end(text, start, variant.whole_last_white);
    while (end < text.size && (is_newline(text.data[end]) || (variant.cased && text.data[end] == '/')))
        end++;
    return end;
}

#define CASELESS                                                                                                       \
    { TRAIT_LETTER }
#define CASED                                                                                                          \
    { TRAIT_LETTER | TRAIT_MARK, TRAIT_UPPER, TRAIT_MARK }

#define DEFINE_VARIANT(name, sought, ...)                                                                              \
    static ALWAYS_INLINE struct boundaries name##_boundaries(const struct block *block) {                              \
        return variant_boundaries(block, (struct variant){__VA_ARGS__});                                               \
    }                                                                                                                  \
    static size_t name##_word_end(struct span text, size_t start) {                                                    \
        return variant_word_end(text, start, (struct variant){__VA_ARGS__});                                           \
    }                                                                                                                  \
    DEFINE_SCANNER(name, name##_boundaries, name##_word_end, TRAIT_WHITE | TRAIT_NUMBER, sought)

DEFINE_VARIANT(CL100K, CASELESS, .digits = 3, .whole_last_white = true);
DEFINE_VARIANT(LLAMA3, CASELESS, .digits = 3);
DEFINE_VARIANT(QWEN, CASELESS, .digits = 1);
DEFINE_VARIANT(O200K, CASED, .digits = 3, .cased = true);

const struct scanner_kind *known_pattern(const struct pretokenizer_spec *spec) {
    static const struct {
        const struct scanner_kind *scanner;
        bool rust_only; /* Oniguruma reads `{1,3}+` and `$` otherwise. */
        const char *pattern;
    } KNOWN[] = {
        {&GPT2, false, GPT2_PATTERN},     {&GPT2, true, R50K_PATTERN},  {&CL100K, true, CL100K_PATTERN},
        {&LLAMA3, false, LLAMA3_PATTERN}, {&QWEN, false, QWEN_PATTERN}, {&O200K, false, O200K_PATTERN},
    };
    /* These patterns match every character, so keeping only their matches is the same as isolating them. */
    bool keeps_matches = spec->behavior == SPLIT_ISOLATED || (spec->behavior == SPLIT_REMOVED && spec->invert);
    if (spec->kind != PRETOKENIZER_SPLIT || spec->pattern.syntax == PATTERN_LITERAL || !keeps_matches)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(KNOWN); i++)
        if (span_is(spec->pattern.text, KNOWN[i].pattern) &&
            (!KNOWN[i].rust_only || spec->pattern.syntax == PATTERN_RUST))
            return KNOWN[i].scanner;
    return NULL;
}
