/* The parts of tokenizer.json, in versions 1.0 and 2.0. A component is an object with a `type`. */
#pragma once

#include "lib/tokenizer/format/draft.h"

struct component_kind {
    const char *type;
    bool (*read)(struct draft *draft, const json_t *component, int kind);
    int kind;
};

/* Reads the component under `key`, if any, with the row for its type. The members of a Sequence, which are under
 * `members_key`, are read in order. `kinds` ends with an empty row. */
MUST_USE bool read_components(struct draft *draft, const json_t *document, const char *key, const char *members_key,
                              const struct component_kind *kinds);

/* Fields that must be there. */
MUST_USE bool need_bool(struct draft *draft, const json_t *component, const char *key, bool *out);
MUST_USE bool need_span(struct draft *draft, const json_t *component, const char *key, struct span *out);
MUST_USE bool need_character(struct draft *draft, const json_t *component, const char *key, struct span *out);
MUST_USE bool need_size(struct draft *draft, const json_t *component, const char *key, size_t *out);
MUST_USE bool need_array(struct draft *draft, const json_t *component, const char *key, json_t **out);
MUST_USE bool need_pattern(struct draft *draft, const json_t *component, struct pattern_spec *out);

/* Fields that a decoder shares with the stage that it undoes. */
MUST_USE bool need_replace(struct draft *draft, const json_t *component, struct normalizer_spec *out);
MUST_USE bool need_metaspace(struct draft *draft, const json_t *component, struct span *replacement,
                             enum prepend_scheme *prepend);

/* Each reads its part of the whole document. */
MUST_USE bool read_normalizers(struct draft *draft, const json_t *document);
MUST_USE bool read_pretokenizers(struct draft *draft, const json_t *document);
MUST_USE bool read_model(struct draft *draft, const json_t *document);
MUST_USE bool read_post_processors(struct draft *draft, const json_t *document);
MUST_USE bool read_decoders(struct draft *draft, const json_t *document);

/* Version 2.0 has a flag on the model in place of the ByteLevel pre-tokenizer and decoder. */
static inline bool has_byte_level_model(const json_t *document) {
    return json_is_true(json_object_get(json_object_get(document, "model"), "byte_level"));
}
