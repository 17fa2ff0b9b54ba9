/* Counts a corpus's tokens, and writes the vocabulary that Keras's `adapt` would make of them. Memory grows with the
 * distinct tokens, not with the corpus. */
#pragma once

#include "lib/vocab/table.h"

struct term_count {
    struct span term;
    int64_t integer; /* Its value, in a census of integers. */
    uint64_t occurrences, rows, last_row;
};

/* Set the first two fields, and leave the rest zero. */
struct census {
    struct arena *arena;
    bool of_integers; /* Tokens are then the text that `decimal_format` gives. */
    uint64_t rows, tokens;
    struct string_table indexes;
    VECTOR(struct term_count) tallies;
};

MUST_USE bool census_add_row(struct census *census, const struct span *tokens, size_t count, struct error *err);

struct adapt_options {
    struct span mask_token; /* NULL data for none. */
    struct span oov_token;
    size_t oov_count;
    size_t max_tokens; /* 0 for none. */
    bool mask_has_id;  /* As in `int` mode, where it takes one of `max_tokens`. */
    bool weighs;
    const char *steps, *output_mode; /* Only recorded. `steps` may be NULL. */
};

/* The slots that come before the terms. */
static inline size_t adapt_special_slots(const struct adapt_options *options) {
    return (options->mask_token.data && options->mask_has_id) + options->oov_count;
}

/* Ends the census. Afterwards `tallies` holds the terms that were kept, in order. */
MUST_USE bool census_write(struct census *census, const struct adapt_options *options, struct span *file,
                           struct error *err);
