/* A configured vocabulary: the terms of a file, with their ids and the special slots before them.
 *
 * Where a file gives no ids they follow Keras: the mask, if there is one, is 0; the out-of-vocabulary (OOV) buckets
 * come next, and then the terms in order. */
#pragma once

#include "lib/base/file.h"
#include "lib/vocab/table.h"

#include <jansson.h>

struct vocabulary {
    struct string_table table; /* From each term, and the mask token, to its id. */
    const struct span *terms;  /* In the file's order. Integers are decimal text. */
    const int32_t *ids;
    size_t term_count;
    const struct span *targets; /* A from-to file's second column, by id. NULL for any other. */
    bool of_integers;

    size_t size; /* One more than the highest id. */
    struct span mask_token, oov_token;
    int32_t mask_id; /* Or -1. */
    int32_t pad_id;
    int32_t first_oov_id;
    size_t oov_count;     /* With none, an unknown token is an error. */
    bool hashes_integers; /* Their bucket comes from their text, like a string's, and not from their value. */

    /* One-hot and its kin have a column for each id from this one on. */
    int32_t first_column_id;
    bool columns_only;        /* Keras saved it from such a mode, where the mask has no id to give. */
    const float *idf_weights; /* By column, or NULL. */
    size_t max_tokens;        /* 0 for none. */

    struct digest digest;
};

/* `settings` is the vocabulary's object in the configuration; all its keys are checked here. `path` is its `file`,
 * resolved by the caller. The vocabulary lives in `arena` and borrows nothing. `log` may be NULL. */
MUST_USE const struct vocabulary *vocabulary_load(const json_t *settings, const char *path, struct file_log *log,
                                                  struct arena *arena, struct error *err);

/* These give each token its id or its OOV bucket, or -1 if there are no buckets, and return how many were unknown.
 * Strings lie in an arena. */
size_t vocabulary_find_strings(const struct vocabulary *vocabulary, const struct span *tokens, size_t count,
                               int32_t *ids);
size_t vocabulary_find_integers(const struct vocabulary *vocabulary, const int64_t *tokens, size_t count, int32_t *ids);

static inline bool vocabulary_is_oov(const struct vocabulary *vocabulary, int32_t id) {
    return (uint32_t)(id - vocabulary->first_oov_id) < vocabulary->oov_count;
}
