/* Text on its way through the stages, and the rewriter with which a stage changes it.
 *
 * Each byte remembers a byte of the source character that it came from, which is all that offsets need. Origins are
 * kept only when offsets are wanted, and stored only once a stage has moved something. */
#pragma once

#include "lib/base/utf8.h"
#include "lib/base/vector.h"
#include "lib/unicode/cpu.h"

/* Marks an origin that covers no character: the empty span at that offset. */
#define ORIGIN_EMPTY 0x80000000U

/* Positions are 32 bits wide, and ORIGIN_EMPTY takes one. */
#define TEXT_SIZE_LIMIT ((size_t)INT32_MAX - 2 * ARENA_PADDING)

struct text {
    const char *data;
    size_t size;
    const uint32_t *origins; /* size + 1 of them, the last for the end; or NULL if byte i came from base + i. */
    uint32_t base;           /* Where this stretch of the source starts. */
    uint32_t traits;         /* At least the `unicode_trait`s of its characters, so a stage can skip it unread. */
};

static inline uint32_t text_origin(const struct text *text, size_t at) {
    return text->origins ? text->origins[at] : text->base + (uint32_t)at;
}

static inline struct span text_span(const struct text *text) {
    return (struct span){text->data, text->size};
}

struct text_buffer {
    byte_vector bytes;
    VECTOR(uint32_t) origins;
};

/* What the stages of one encoder share. Rewrites alternate between the two buffers. */
struct workspace {
    struct arena *arena;
    const struct cpu *cpu;
    struct error *err;
    bool tracks_origins;
    struct text_buffer buffers[2];
    VECTOR(uint64_t) scratch; /* Any stage may use it during one call. */
    void *regex_state;        /* Made by the first match. */
};

/* Reads a text from left to right while writing its successor. After a failed allocation it does nothing, and
 * `rewrite_finish` reports that, so the calls in between need no checks. */
struct rewriter {
    struct workspace *workspace;
    struct text source;
    size_t at; /* Source bytes before this are consumed. A stage drops bytes by moving it. */
    struct text_buffer *out;
    uint32_t traits;
    bool failed;
};

struct rewriter rewrite_start(struct workspace *workspace, const struct text *text);

/* Copies the source, from `at` up to `end`, as it is. */
void rewrite_keep(struct rewriter *rewriter, size_t end);

/* Write something that came from `origin`, and consume nothing. `rewrite_bytes` takes whole characters. */
void rewrite_char(struct rewriter *rewriter, uint32_t code_point, uint32_t origin);
void rewrite_bytes(struct rewriter *rewriter, struct span bytes, uint32_t origin);

/* Makes `text` what was written; source bytes from `at` on are dropped. The end keeps the source's end as its origin.
 */
MUST_USE bool rewrite_finish(struct rewriter *rewriter, struct text *text);

/* The word that spans `starts[i]` to `ends[i]` of a text is never empty. Both arrays have the same count. */
struct words {
    VECTOR(uint32_t) starts;
    VECTOR(uint32_t) ends;
};

MUST_USE static inline bool words_add(struct workspace *workspace, struct words *words, size_t start, size_t end) {
    return start == end || (vector_push(workspace->arena, &words->starts, workspace->err, (uint32_t)start) &&
                            vector_push(workspace->arena, &words->ends, workspace->err, (uint32_t)end));
}
