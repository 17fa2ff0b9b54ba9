/* What a load is asked for, and what it gives. The readers in format/ fill it in, and load.h runs them. */
#pragma once

#include "lib/base/json.h"
#include "lib/tokenizer/tokenizer.h"

/* All zeros changes nothing. The values are as a configuration writes them, and the loader checks them. */
struct load_options {
    /* An object with any of do_lower_case, strip_accents, add_prefix_space, sentence_transformers (booleans) and
     * model_max_length (an integer, or null for none). */
    const json_t *options;
    const json_t *tokensets;      /* SentencePiece: an array of "loc" and "seg". */
    const char *pattern;          /* tiktoken: a regular expression, or the name of a known encoding. */
    const json_t *special_tokens; /* tiktoken: an object from text to id. */
};

enum token_role { ROLE_BOS, ROLE_EOS, ROLE_UNK, ROLE_SEP, ROLE_PAD, ROLE_CLS, ROLE_MASK, ROLE_COUNT };

/* "bos_token" and so on, and then NULL. */
extern const char *const TOKEN_ROLE_NAMES[ROLE_COUNT + 1];

struct loaded_tokenizer {
    const char *format; /* Such as "tokenizer.json" or "sentencepiece". */
    const struct tokenizer *tokenizer;
    const struct decoder *decoder;
    struct templates templates;
    size_t max_length; /* 0 for none. */
    bool pads_left, truncates_left;
    int32_t role_ids[ROLE_COUNT]; /* Or NO_ID. `tokenizer_token` gives their text. */
    int32_t pad_id;               /* The pad token, else the end token, else 0. */
    int32_t pad_type_id;
    int32_t unknown_id;        /* For counting: NO_ID if it also ends or pads a text. */
    bool has_token_type_ids;   /* Whether the model takes them. */
    bool split_special_tokens; /* The default. */
    bool ends_once;            /* ByT5: a template token is left out after a text that ends with it. */
    struct digest digest;      /* Of all that decides results. */
};
