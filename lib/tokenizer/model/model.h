/* A model turns one word into tokens. One with state puts `struct model` first in its own. */
#pragma once

#include "lib/tokenizer/stage.h"

struct word_token {
    int32_t id;
    uint32_t start, end; /* Bytes of the word. */
};

/* A word, and where its tokens are put in `work->tokens`. */
struct word_job {
    struct span word;
    uint32_t first, count;
};

struct model_work {
    struct workspace *workspace;
    const bool *barred; /* A flag for each id that text may not yield, or NULL. */
    VECTOR(struct word_token) tokens;
};

enum { SURE_WORD_SIZE = 15, SURE_WORD_LIMIT = 1 << 16 };

/* A piece that, as a word, is known to be one token. It is valid UTF-8, as the cache's keys must be. */
struct sure_word {
    char text[SURE_WORD_SIZE];
    uint8_t size;
    int32_t id;
};

struct model {
    /* Takes several words so that it can overlap their cache misses. It appends to `work->tokens`, which has room for
     * every byte to become a token. */
    bool (*encode)(const struct model *self, struct model_work *work, struct word_job *jobs, size_t count);

    /* If not empty, no token reaches into a run of this character from the left. */
    struct span barrier;
    bool depends_on_prefix;  /* Even so, the part of a word past a barrier cannot be encoded alone. */
    bool shows_unknown_text; /* An unknown token is shown as the text that it covers. */
    bool spells_all;         /* Every word has a token, at least while no ids are barred. */

    const struct sure_word *sure_words; /* A new word cache starts with these. */
    size_t sure_word_count;

    enum dialect dialect;
    int32_t unknown_id;
    const int32_t *byte_ids; /* NULL without byte fallback. */
};

static inline void model_emit(struct model_work *work, int32_t id, size_t start, size_t end) {
    work->tokens.data[work->tokens.count++] = (struct word_token){id, (uint32_t)start, (uint32_t)end};
}

/* Fills `work->tokens`. A word that would yield an id flagged in `barred`, which may be NULL, is encoded again without
 * any of those. */
MUST_USE bool model_encode(const struct model *model, struct model_work *work, struct word_job *jobs, size_t count,
                           const bool *barred);

/* The `encode` of a model that takes one word at a time. */
static ALWAYS_INLINE bool encode_each(const struct model *model, struct model_work *work, struct word_job *jobs,
                                      size_t count,
                                      bool (*encode_word)(const struct model *, struct model_work *, struct span)) {
    for (struct word_job *job = jobs; job < jobs + count; job++) {
        job->first = (uint32_t)work->tokens.count;
        if (!encode_word(model, work, job->word))
            return false;
        job->count = (uint32_t)work->tokens.count - job->first;
    }
    return true;
}

/* Fails if the vocabulary has no unknown token. */
MUST_USE bool model_has_unknown(const struct model *model, struct model_work *work);

/* Emits a token for each byte of word[start, end), if byte fallback has them all. */
bool model_emit_bytes(const struct model *model, struct model_work *work, struct span word, size_t start, size_t end);

struct model_source {
    const struct model_spec *spec; /* With its ids checked. */
    size_t id_count;
    struct model common; /* What each kind of model starts from. */
};

MUST_USE const struct model *model_build(const struct model_spec *spec, enum dialect dialect, size_t id_count,
                                         struct arena *arena, struct error *err);

MUST_USE const struct model *bpe_build(const struct model_source *source, struct arena *arena, struct error *err);
MUST_USE const struct model *unigram_build(const struct model_source *source, struct arena *arena, struct error *err);
MUST_USE const struct model *wordlevel_build(const struct model_source *source, struct arena *arena, struct error *err);
MUST_USE const struct model *wordpiece_build(const struct model_source *source, struct arena *arena, struct error *err);

/* Adds a copy of the piece, unless it is hidden. */
struct string_table;
MUST_USE bool model_index_piece(struct string_table *table, const struct piece *piece, struct arena *arena,
                                struct error *err);
