/* The stages and templates that more than one format describes. */
#pragma once

#include "lib/tokenizer/format/draft.h"

struct bert_settings {
    bool clean_text, pads_ideographs, lowercase;
    const json_t *strip_accents; /* Anything but a boolean follows `lowercase`. */
};

/* These two honour the user's options. */
MUST_USE bool stages_add_bert_normalizer(struct draft *draft, struct bert_settings settings);
MUST_USE bool stages_add_byte_level(struct draft *draft, bool add_prefix_space, bool use_regex);

bool stages_are_byte_level(const struct draft *draft);

MUST_USE bool stages_add_decoder(struct draft *draft, enum decoder_kind kind, struct span text);

/* Extends the single and the pair template by layouts such as "<A>" and "<A>|B>". A and B are the texts, < and > are
 * the two tokens, and what follows a | has type id 1. A b is a B with `types_every_window`. Tokens with NULL text get
 * that of their id. */
MUST_USE bool stages_set_templates(struct draft *draft, const char *single, const char *pair,
                                   struct template_item opening, struct template_item closing);

#define BERT_LAYOUTS "<A>", "<A>|B>"
#define ROBERTA_LAYOUTS "<A>", "<A>>b>"
#define XLM_ROBERTA_LAYOUTS "<A>", "<A>>B>"
#define T5_LAYOUTS "A>", "A>B>"
