/* A tokenizer while it is being read: what every format fills, and the helpers that they share.
 * All of it lies in an arena that ends with the load. Helpers that can fail report through `err`. */
#pragma once

#include "lib/base/file.h"
#include "lib/tokenizer/decoder/decoder.h"
#include "lib/tokenizer/loaded.h"
#include "lib/vocab/table.h"

enum override {
    OVERRIDE_LOWER_CASE,
    OVERRIDE_STRIP_ACCENTS,
    OVERRIDE_PREFIX_SPACE,
    OVERRIDE_SENTENCE_TRANSFORMERS,
    OVERRIDE_COUNT
};

/* How far below its worst piece Unigram scores an unknown character. */
enum { UNKNOWN_PENALTY = 10 };

/* The keys of `options`: those of `enum override`, model_max_length and NULL. */
extern const char *const OPTION_NAMES[];

struct draft {
    struct arena *arena;
    struct error *err;
    struct file_log *log;
    const struct load_options *options;
    bool overridden[OVERRIDE_COUNT]; /* Whether the option had something to act on. */
    struct side_files *side;         /* NULL for the formats that stand alone. */

    struct tokenizer_spec spec;
    struct string_table piece_ids;     /* By the text that the model matches. */
    struct string_table added_indexes; /* Into `spec.added_tokens`. */
    int32_t next_added_id;
    struct span merges_text; /* tokenizer.json's, from the first on. */
    size_t merge_count;      /* Of those that are well formed, up to any that is not. */
    VECTOR(struct decoder_spec) decoders;
    struct loaded_tokenizer result; /* All but the tokenizer, the decoder, the pad id and the digest. */
};

#define draft_push(draft, vector, ...) vector_push((draft)->arena, vector, (draft)->err, __VA_ARGS__)

/* `return fail_in_file(draft, path);` blames the failed call on a file. */
#define fail_in_file(draft, path) (draft_blame(draft, path), false)
void draft_blame(struct draft *draft, const char *path);

/* The user's value for an option that the caller is about to act on, or else `value`. */
bool draft_override(struct draft *draft, enum override option, bool value);

/* UTF-8 text, less its BOM and any white space at its end. Take it apart with `next_line`. */
MUST_USE bool draft_read_lines(struct draft *draft, const char *path, struct span *text);

MUST_USE bool draft_reserve_pieces(struct draft *draft, size_t count);
MUST_USE bool draft_add_piece(struct draft *draft, struct piece piece);

/* The id of an added token or of a piece, or NO_ID. */
int32_t draft_find(const struct draft *draft, struct span text);

/* Adds a token, or changes the flags of one with the same text. One with NO_ID is numbered as the reference does it:
 * as the piece with its text, else next after the vocabulary. */
MUST_USE bool draft_add_token(struct draft *draft, struct added_token token);

/* Reads a string, or an object with `content` and flags. `token` holds the defaults. */
MUST_USE bool draft_parse_token(struct draft *draft, const json_t *value, struct added_token *token);
