/* What a request may tune, under the names of Hugging Face's tokenizer call. A request starts from a copy of its
 * pipeline's defaults, which start from PARAMETER_DEFAULTS. */
#pragma once

#include "lib/tokenizer/tokenizer.h"

#include <jansson.h>

enum padding { PADDING_LONGEST, PADDING_MAX_LENGTH, PADDING_NONE };
enum truncation { TRUNCATION_NONE, TRUNCATION_LONGEST_FIRST, TRUNCATION_ONLY_FIRST, TRUNCATION_ONLY_SECOND };
enum side { SIDE_RIGHT, SIDE_LEFT };
enum layout { LAYOUT_ROWS, LAYOUT_LOD };
enum dtype { DTYPE_INT64, DTYPE_INT32 };
enum reply_as { REPLY_AS_USUAL, REPLY_AS_OIP, REPLY_AS_TFSERVING, REPLY_AS_PADDLE };

/* `null` for split_special_tokens leaves the choice to each tokenizer's format. */
enum choice { CHOICE_DEFAULT, CHOICE_NO, CHOICE_YES };

enum { PARAMETER_UNSET = -1, MAX_PAD_LENGTHS = 32 };

struct length_list {
    int32_t count;
    int32_t values[MAX_PAD_LENGTHS];
};

struct parameters {
    bool for_model; /* Without it, the parameters that only models have are refused. */

    enum padding padding;
    int32_t max_length, pad_to_multiple_of, pad_id; /* Each may be PARAMETER_UNSET. */
    struct length_list pad_to_lengths;
    enum side padding_side;
    enum choice split_special_tokens;
    enum layout layout;
    enum dtype dtype;
    enum reply_as reply_as;

    enum truncation truncation;
    enum side truncation_side;
    int32_t stride;
    bool return_overflowing_tokens, add_special_tokens, is_split_into_words;
    enum offset_unit offset_unit;
};

extern const struct parameters PARAMETER_DEFAULTS;

/* A parameter's value, as any protocol reads it. SETTING_OTHER is a value that no parameter takes. */
struct setting {
    enum { SETTING_NULL, SETTING_BOOL, SETTING_INTEGER, SETTING_STRING, SETTING_LIST, SETTING_OTHER } kind;
    int64_t integer; /* BOOL too. */
    struct span string;
    size_t count; /* LIST: may be more than `items` holds. */
    int64_t items[MAX_PAD_LENGTHS];
};

MUST_USE bool parameters_set(struct parameters *parameters, struct span name, const struct setting *value,
                             struct error *err);

/* Sets each member of a JSON object. */
MUST_USE bool parameters_read(struct parameters *parameters, json_t *object, struct error *err);

/* Refuses values that contradict each other. */
MUST_USE bool parameters_check(const struct parameters *parameters, struct error *err);

/* An object with every parameter that applies, or with those that differ from PARAMETER_DEFAULTS. Call them inside a
 * JSON scope. */
json_t *parameters_describe(const struct parameters *parameters);
json_t *parameters_describe_changes(const struct parameters *parameters);

const char *offset_unit_name(enum offset_unit unit);

static inline bool choice_or(enum choice choice, bool fallback) {
    return choice == CHOICE_DEFAULT ? fallback : choice == CHOICE_YES;
}

static inline bool parameters_pad(const struct parameters *parameters) {
    return parameters->padding != PADDING_NONE && parameters->layout == LAYOUT_ROWS;
}
