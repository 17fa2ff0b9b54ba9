/* The files beside a Hugging Face tokenizer, read as AutoTokenizer reads them. */
#pragma once

#include "lib/tokenizer/format/draft.h"
#include "lib/tokenizer/format/family.h"

enum side_file {
    SIDE_TOKENIZER_CONFIG,
    SIDE_SPECIAL_TOKENS,
    SIDE_ADDED_TOKENS,
    SIDE_MODEL_CONFIG,
    SIDE_SENTENCE_BERT,
    SIDE_SENTENCE_PROMPTS,
    SIDE_FILE_COUNT
};

extern const char *const SIDE_FILE_NAMES[SIDE_FILE_COUNT];

struct side_files {
    const char *paths[SIDE_FILE_COUNT];
    json_t *documents[SIDE_FILE_COUNT]; /* NULL where there is none. */
    struct span kind;                   /* The tokenizer class, else the model type, else NULL. */
    const struct family *family;        /* Or NULL. */
    bool class_decides; /* There is no tokenizer.json, so the class adds even those of its tokens that are missing. */
};

/* Reads the files into `draft->side`. `folder` is empty or ends with a slash. */
MUST_USE bool side_files_read(struct draft *draft, struct span folder);

/* A setting of tokenizer_config.json. If it is absent, `out` keeps its value. */
MUST_USE bool side_files_get_bool(struct draft *draft, const char *key, bool *out);

/* Lets the class decide the stages and the tokens. Fails unless it has a recipe in this range. */
MUST_USE bool side_files_follow_class(struct draft *draft, const char *path, enum recipe first, enum recipe last);

/* special_tokens.c: adds the tokens that the files list and the draft lacks, and gives tokens their roles. */
MUST_USE bool side_files_add_tokens(struct draft *draft);

/* Afterwards: the token with a role that the stages of the vocabulary at `path` cannot do without. */
MUST_USE bool side_files_need_role(struct draft *draft, const char *path, enum token_role role,
                                   struct template_item *item);

/* Sets the limit, the sides and the other defaults, once the tokenizer itself is in the draft. */
MUST_USE bool side_files_apply(struct draft *draft);

/* sentence_transformers.c: does what that library does on top. */
MUST_USE bool side_files_apply_sentence_transformers(struct draft *draft);

/* Reads a limit on a row's length, if the file gives one. 0 stands for none. */
MUST_USE bool side_files_get_limit(struct draft *draft, enum side_file file, const char *key, size_t *limit);
