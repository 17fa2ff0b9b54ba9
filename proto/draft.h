/* A reply before it is printed: literal text with stretches of tensors between. Its size is known before any large
 * buffer is allocated, and it is printed as pieces that are independent of each other. */
#pragma once

#include "proto/writer.h"

struct segment {
    size_t text_end; /* The literal text up to here comes first. */
    struct stretch stretch;
    bool ends_array; /* So its last comma goes. */
};

struct draft_piece {
    size_t first, end; /* Segments. */
    size_t size;
    char *buffer;
};

struct reply_draft {
    /* The caller sets these, and leaves the rest zero. */
    struct arena *arena;
    struct error *err;
    const struct view *view;
    const struct part *parts;
    size_t part_count;
    size_t limit; /* Bytes, or 0. */

    byte_vector text;
    VECTOR(struct segment) segments;
    VECTOR(struct draft_piece) pieces;
    size_t size; /* Of the stretches so far, and after `draft_finish` of everything. At least what is printed. */
    bool failed;
};

/* After a failure these do nothing, and `draft_finish` reports it. */
void draft_bytes(struct reply_draft *draft, struct span bytes);
void draft_string(struct reply_draft *draft, struct span string); /* As JSON. */
void draft_integer(struct reply_draft *draft, size_t value);

#define draft_literal(draft, literal) draft_bytes(draft, SPAN(literal))

/* The whole tensor, as a JSON array or as binary. For NOTATION_LINES, `tensor` is NULL. */
void draft_tensor(struct reply_draft *draft, const struct tensor *tensor, enum notation notation);

/* The size that `draft_tensor` would add. */
size_t draft_tensor_size(const struct reply_draft *draft, const struct tensor *tensor, enum notation notation);

/* Allocates the pieces, of which there is at least one. */
MUST_USE bool draft_finish(struct reply_draft *draft);

struct span draft_print(const struct reply_draft *draft, size_t piece);
