/* Text on its way through the stages, and the rewriter with which a stage changes it.
 *
 * Each byte remembers a byte of the source character that it came from, which is all that offsets need. Origins are
 * kept only when offsets are wanted, and stored only once a stage has moved something. */
#pragma once

#include "lib/base/utf8.h"
#include "lib/base/vector.h"
#include "lib/unicode/cpu.h"
#include "lib/unicode/unicode.h"

/* Marks an origin that covers no character: the empty span at that offset. */
#define ORIGIN_EMPTY 0x80000000U

/* Positions are 32 bits wide, and ORIGIN_EMPTY takes one. */
#define TEXT_SIZE_LIMIT ((size_t)INT32_MAX - 2 * ARENA_PADDING)

struct text {
    const char *data;
    size_t size;
    const uint32_t *origins; /* size + 1 of them, the last for the end; or NULL if byte i came from base + i. */
    uint32_t base;           /* Where this stretch of the source starts. */
    uint32_t traits;         /* Of those that stages act on, at least the traits of its characters. */
};

static inline uint32_t text_origin(const struct text *text, size_t at) {
    return text->origins ? text->origins[at] : text->base + (uint32_t)at;
}

static inline struct span text_span(const struct text *text) {
    return (struct span){text->data, text->size};
}

typedef VECTOR(uint32_t) origin_vector;

struct match {
    uint32_t start, end;
};

/* What the stages of one encoder share. Rewrites alternate between two buffers of bytes, and two of origins. */
struct workspace {
    struct arena *arena;
    const struct cpu *cpu;
    struct error *err;
    bool tracks_origins;
    uint32_t first_character_last; /* Origins up to this one lie in the source's first character. */
    byte_vector bytes[2];
    origin_vector origins[2];
    VECTOR(struct match) matches; /* Of the last search. */
    VECTOR(uint64_t) scratch;     /* Any stage may use it during one call. */
    void *regex_state;            /* Made by the first match. */
};

MUST_USE static inline bool matches_add(struct workspace *workspace, size_t start, size_t end) {
    struct match match = {(uint32_t)start, (uint32_t)end};
    return vector_push(workspace->arena, &workspace->matches, workspace->err, match);
}

/* The buffer that `text` does not lie in. It may be any stretch of the one that was written last. */
static inline byte_vector *spare_bytes(struct workspace *workspace, const struct text *text) {
    const byte_vector *first = &workspace->bytes[0];
    return &workspace->bytes[(uintptr_t)text->data - (uintptr_t)first->data < first->capacity];
}

static inline origin_vector *spare_origins(struct workspace *workspace, const struct text *text) {
    const origin_vector *first = &workspace->origins[0];
    return &workspace->origins[(uintptr_t)text->origins - (uintptr_t)first->data < first->capacity * sizeof(uint32_t)];
}

/* Moves the text's bytes to where they can be changed in place. Origins stay as they are. */
MUST_USE char *text_edit(struct workspace *workspace, struct text *text);

/* Reads a text from left to right while writing its successor. After a failed allocation it does nothing, and
 * `rewrite_finish` reports that, so the calls in between need no checks. They are inline so that it stays in registers.
 */
struct rewriter {
    struct workspace *workspace;
    struct text source;
    size_t at; /* Source bytes before this are consumed. A stage drops bytes by moving it. */
    char *bytes;
    uint32_t *origins; /* NULL unless they are tracked. */
    size_t size, capacity;
    uint32_t traits;
    bool failed;
};

/* Writes go in whole strides, and so may run this many elements past their end. */
enum { REWRITE_STRIDE = 16 };

/* Grows the spare buffers to hold over `size` elements and a stride, and returns how many they hold, or 0. */
size_t rewrite_grow(struct workspace *workspace, byte_vector *bytes, origin_vector *origins, size_t size);

static ALWAYS_INLINE struct rewriter rewrite_start(struct workspace *workspace, const struct text *text) {
    return (struct rewriter){.workspace = workspace, .source = *text, .traits = text->traits};
}

static ALWAYS_INLINE bool rewrite_reserve(struct rewriter *rewriter, size_t extra) {
    if (likely(rewriter->size + extra < rewriter->capacity))
        return true;
    if (rewriter->failed)
        return false;
    struct workspace *workspace = rewriter->workspace;
    byte_vector *bytes = spare_bytes(workspace, &rewriter->source);
    origin_vector *origins = spare_origins(workspace, &rewriter->source);
    rewriter->capacity = rewrite_grow(workspace, bytes, origins, rewriter->size + extra);
    rewriter->failed = rewriter->capacity == 0;
    rewriter->bytes = bytes->data;
    rewriter->origins = workspace->tracks_origins ? origins->data : NULL;
    return !rewriter->failed;
}

typedef uint32_t four_origins __attribute__((vector_size(16), aligned(4), may_alias));

/* Copies the source, from `at` up to `end`, as it is. */
static ALWAYS_INLINE void rewrite_keep(struct rewriter *rewriter, size_t end) {
    size_t start = rewriter->at, size = end - start;
    rewriter->at = end;
    if (size == 0 || !rewrite_reserve(rewriter, size))
        return;
    if (!rewriter->bytes)
        __builtin_unreachable();
    if (size <= REWRITE_STRIDE)
        memcpy(rewriter->bytes + rewriter->size, rewriter->source.data + start, REWRITE_STRIDE);
    else
        memcpy(rewriter->bytes + rewriter->size, rewriter->source.data + start, size);
    if (rewriter->origins) {
        four_origins *out = (four_origins *)(rewriter->origins + rewriter->size);
        four_origins counted = (four_origins){0, 1, 2, 3} + (rewriter->source.base + (uint32_t)start);
        const uint32_t *stored = rewriter->source.origins;
        for (size_t at = start; stored && at < end; at += 8, out += 2)
            memcpy(out, stored + at, 2 * sizeof *out);
        for (size_t at = start; !stored && at < end; at += 8, out += 2, counted += 8) {
            out[0] = counted;
            out[1] = counted + 4;
        }
    }
    rewriter->size += size;
}

/* Writes a character that came from `origin`, and consumes nothing. */
static ALWAYS_INLINE void rewrite_char(struct rewriter *rewriter, uint32_t code_point, uint32_t origin) {
    if (!rewrite_reserve(rewriter, UTF8_MAX))
        return;
    if (rewriter->origins)
        *(four_origins *)(rewriter->origins + rewriter->size) = (four_origins){0} + origin;
    rewriter->size += utf8_encode(code_point, rewriter->bytes + rewriter->size);
    rewriter->traits |= unicode_traits(code_point);
}

static ALWAYS_INLINE void rewrite_bytes(struct rewriter *rewriter, struct span characters, uint32_t origin) {
    for (size_t at = 0; at < characters.size;)
        rewrite_char(rewriter, utf8_next(characters.data, &at), origin);
}

/* Makes `text` what was written; source bytes from `at` on are dropped. The end keeps the source's end as its origin.
 */
MUST_USE static ALWAYS_INLINE bool rewrite_finish(struct rewriter *rewriter, struct text *text) {
    if (!rewrite_reserve(rewriter, 0))
        return false;
    if (rewriter->origins)
        rewriter->origins[rewriter->size] = text_origin(&rewriter->source, rewriter->source.size);
    *text = (struct text){rewriter->bytes, rewriter->size, rewriter->origins, rewriter->source.base, rewriter->traits};
    return true;
}

/* Keeps the rest and finishes; but if nothing was consumed or written, `text` stays as it is, uncopied. */
MUST_USE static ALWAYS_INLINE bool rewrite_finish_rest(struct rewriter *rewriter, struct text *text) {
    if (rewriter->at == 0 && rewriter->size == 0)
        return !rewriter->failed;
    rewrite_keep(rewriter, rewriter->source.size);
    return rewrite_finish(rewriter, text);
}

/* The word that spans `starts[i]` to `ends[i]` of a text is never empty. Both arrays have the same count. */
struct words {
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) ends;
};

MUST_USE static inline bool words_add(struct workspace *workspace, struct words *words, size_t start, size_t end) {
    return start == end || (vector_push(workspace->arena, &words->starts, workspace->err, (uint32_t)start) &&
                            vector_push(workspace->arena, &words->ends, workspace->err, (uint32_t)end));
}
