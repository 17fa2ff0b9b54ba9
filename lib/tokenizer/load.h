/* Loads a tokenizer, and what its model expects around it, from local files. */
#pragma once

#include "lib/base/file.h"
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

/* `source` is a folder, a file or a built-in name. `options` and `log` may be NULL. The result lives in `arena`, and
 * temporaries, which come from the same account, are freed before the call returns. */
MUST_USE const struct loaded_tokenizer *tokenizer_load(const char *source, const struct load_options *options,
                                                       const struct cpu *cpu, struct file_log *log, struct arena *arena,
                                                       struct error *err);

bool tokenizer_is_built_in(const char *source);

enum { FOLDER_FILES_MAX = 12 };

/* Lists the files that loading a folder reads, given a way to ask which it holds, and returns how many: 0 if it holds
 * no tokenizer. The names are constants without slashes. */
size_t tokenizer_folder_files(bool (*holds)(const char *name, void *context), void *context,
                              const char *names[FOLDER_FILES_MAX]);

/* Gives valid UTF-8 in `arena`. An id that has no token is ERROR_INVALID_INPUT. */
MUST_USE bool tokenizer_decode(const struct loaded_tokenizer *loaded, const int32_t *ids, size_t count,
                               bool skip_special_tokens, struct arena *arena, struct span *text, struct error *err);
