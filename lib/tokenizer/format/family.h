/* What transformers assumes about a model when its files do not say. */
#pragma once

#include "lib/tokenizer/loaded.h"

/* How to build the tokenizer from the older files, where there is no tokenizer.json. Grouped by format. */
enum recipe {
    RECIPE_NONE,
    RECIPE_BERT,
    RECIPE_MPNET,
    RECIPE_GPT2,
    RECIPE_ROBERTA,
    RECIPE_WHISPER,
    RECIPE_T5,
    RECIPE_XLM_ROBERTA
};

struct family {
    const char *classes;     /* Names between spaces, less "Tokenizer" and "Fast". */
    const char *model_types; /* Likewise. */
    const char *tokens[ROLE_COUNT];
    enum recipe recipe;
    bool takes_token_types, pads_left;
    int32_t pad_type_id;
};

/* These give NULL for a name that has no defaults. */
const struct family *family_of_class(struct span tokenizer_class);
const struct family *family_of_model_type(struct span model_type);

/* Whether transformers tokenizes with code of its own for this class or model type, which no file describes. */
bool family_is_python_only(const struct family *family);
