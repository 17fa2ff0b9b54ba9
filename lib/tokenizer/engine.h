/* The inside of a tokenizer and of an encoder, for the files that make up the engine. */
#pragma once

#include "lib/tokenizer/added.h"
#include "lib/tokenizer/model/model.h"
#include "lib/tokenizer/tokenizer.h"

/* How many white space characters a token starts and ends with, as trim_offsets counts them. */
struct blanks {
    uint16_t leading, trailing;
};

struct tokenizer {
    const struct cpu *cpu;
    struct digest digest;
    enum dialect dialect;

    VECTOR(struct added_token) added_tokens; /* By id, each with the text that it is found by. */
    struct added_set raw_tokens, normalized_tokens;
    VECTOR(const struct normalizer *) normalizers;
    VECTOR(const struct pretokenizer *) pretokenizers;
    const struct pretokenizer *barriers; /* Cuts words where the model would, so that the parts can be cached. */
    const struct model *model;
    VECTOR(struct trim_spec) trims;

    size_t id_count;
    const char *texts; /* Id i is shown as the bytes from text_starts[i] to text_starts[i + 1]. */
    const uint32_t *text_starts;
    const bool *special;         /* By id. */
    const struct blanks *blanks; /* By id, if there are trims. */

    struct byte_set surveyed; /* Bytes that are looked at for their traits; the others have `plain_traits`. */
    struct byte_set non_ascii;
    uint32_t plain_traits;
    bool surveys;            /* Some normalizer can be skipped by traits. */
    bool needs_origins;      /* Even without offsets. */
    bool has_special_pieces; /* The model itself could yield a special id. */
    bool has_short_words;    /* Text is cut into words, which are worth caching. */
    bool stops_at_seams;     /* A text cut at a seam gives the first tokens of the whole text. */
    bool fuses_unknown_words;
    bool may_fail; /* Some text has no tokens, and is an error even where truncation would drop it. */
};

/* A token whose blanks come from the text, since it is shown as the text that it covers. */
struct odd_token {
    size_t index;
    struct blanks blanks;
};

struct encoder {
    const struct tokenizer *tokenizer;
    struct encode_options options;
    bool detailed; /* Spans and words are filled, because one of them, or texts, is wanted. */
    const struct model *model;
    const bool *barred;
    struct word_caches *caches;
    struct word_cache *cache;
    struct presplit *presplit;               /* Made on first use. */
    struct workspace normalizing, splitting; /* Two, because one normalized text can be split in several stretches. */
    struct words words, spare_words;         /* Pre-tokenizers read one and write the other, in turn. */
    struct words barrier_parts;              /* Of one word. */
    struct misses *misses;
    struct model_work work;
    VECTOR(struct odd_token) odd_tokens;

    /* The text in hand. While it is encoded, only the count of `tokens->ids` is kept up. */
    struct tokens *tokens;
    size_t first_token, token_limit;
    size_t *row_start; /* Its entry among the rows' starts, if misses may wait for later rows. */
    int32_t word;
    bool after_control;
    bool continues; /* The text is a word that follows other tokens of its sequence. */
};

static inline struct span tokenizer_piece(const struct tokenizer *tokenizer, int32_t id) {
    const uint32_t *start = tokenizer->text_starts + id;
    return (struct span){tokenizer->texts + start[0], start[1] - start[0]};
}

/* Runs the normalizers on a text that has no traits yet. */
MUST_USE bool normalize(const struct tokenizer *tokenizer, struct workspace *workspace, struct text *text);

/* Sets the counts of what was asked for to that of the ids, and the others to 0. */
void tokens_settle(const struct encoder *encoder);

/* Makes room for `extra` more tokens. */
MUST_USE bool tokens_reserve(struct encoder *encoder, size_t extra);

/* Appends the tokens of each word, with spans in `text`, but for misses that may wait. After each word `encoder->word`
 * grows by `word_step`. */
MUST_USE bool encode_words(struct encoder *encoder, const struct text *text, const struct words *words,
                           int32_t word_step);

/* Gives the tokens from `first` on their texts, and moves their spans from `text` to bytes of the source. */
MUST_USE bool place_tokens(struct encoder *encoder, const struct text *text, size_t first, bool added);

/* Turns the spans of a whole text's tokens into trimmed offsets in the unit asked for. */
MUST_USE bool finish_spans(struct encoder *encoder, struct span source);

struct blanks count_blanks(struct span token);
