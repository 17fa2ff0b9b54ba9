/* A served model is a pipeline that ends in two steps: `tokenize` gives each text's tokens, and `assemble` cuts them
 * and wraps them in the model's template. */
#pragma once

#include "lib/pipeline/builder.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"

/* Puts the model's limit, sides and pad id into `parameters`. */
void model_parameters(const struct loaded_tokenizer *model, struct parameters *parameters);

/* Appends the two steps, which read `text` and, if there is one, `text_pair`. */
MUST_USE bool model_add_steps(struct builder *builder, const struct loaded_tokenizer *model, struct error *err);

/* Refuses parameters that this pipeline's model could follow for no text. */
MUST_USE bool model_check_parameters(const struct pipeline *pipeline, const struct parameters *parameters,
                                     struct error *err);

/* What passes between the two steps: these columns, for each of the two texts. A row may lack the tokens that
 * truncation is sure to drop; the `lengths` of PART_IDS then count enough of them to decide the cut. PART_OPENINGS is
 * absent where it would repeat PART_SPANS. */
enum token_part { PART_IDS, PART_SPANS, PART_OPENINGS, PART_WORDS, PART_TEXTS, PART_COUNT };
enum { TEXT_COUNT = 2 };

extern const char *const TOKEN_PART_KEYS[TEXT_COUNT][PART_COUNT];

const template_items *model_template(const struct loaded_tokenizer *model, const struct parameters *parameters,
                                     bool pair);
size_t template_token_count(const template_items *template);

/* The argument of both is the model. */
op_build_function tokenize_build, assemble_build;
