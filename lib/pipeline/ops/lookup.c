/* Keras's StringLookup and IntegerLookup, and torchtext's VocabTransform. */
#include "lib/base/size.h"
#include "lib/pipeline/fit.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/rows.h"
#include "lib/vocab/decimal.h"
#include "lib/vocab/vocabulary.h"

enum mode { MODE_INT, MODE_ONE_HOT, MODE_MULTI_HOT, MODE_COUNT, MODE_TF_IDF };

static const char *const MODE_NAMES[] = {"int", "one_hot", "multi_hot", "count", "tf_idf", NULL};

struct lookup {
    const struct vocabulary *vocabulary;
    int mode;
    size_t sequence_length; /* 0 for none. */
    struct column terms;    /* With `invert`: the token of each id, and then that of all other ids. */
};

static bool refuse_unknown(const struct op_call *call, const int32_t *ids, struct error *err) {
    const struct column *tokens = call->inputs[0];
    char digits[DECIMAL_MAX];
    size_t at = 0;
    while (ids[at] >= 0)
        at++;
    struct span token =
        tokens->element == ELEMENT_STRING ? tokens->strings[at] : decimal_format(column_integer(tokens, at), digits);
    return fail_row(call, row_of_item(tokens, at), err, ERROR_INVALID_INPUT,
                    "\"%.*s\" is not in the vocabulary, which has no id for unknown tokens", SPAN_ARGS(token));
}

/* Makes `ids` an int32 column in the input's shape. */
static bool find_ids(const struct op_call *call, struct column *ids, struct error *err) {
    const struct vocabulary *vocabulary = ((const struct lookup *)call->config)->vocabulary;
    const struct column *tokens = call->inputs[0];
    size_t count = column_items(tokens);
    struct column wide = {.element = ELEMENT_INT64, .width = 1, .values = tokens->values};
    if (!rows_allocate_like(call, tokens, ids, err))
        return false;
    if (tokens->element == ELEMENT_INT32) {
        if (!op_allocate(call, &wide, count, err))
            return false;
        items_copy(&wide, 0, tokens, 0, count);
    }
    size_t unknown = tokens->element == ELEMENT_STRING
                         ? vocabulary_find_strings(vocabulary, tokens->strings, count, ids->int32s)
                         : vocabulary_find_integers(vocabulary, wide.int64s, count, ids->int32s);
    call->run->counts.tokens += tokens->element == ELEMENT_STRING ? count : 0;
    call->run->counts.unknown_tokens += unknown;
    return !unknown || vocabulary->oov_count || refuse_unknown(call, ids->int32s, err);
}

static bool run_ids(const struct op_call *call, struct error *err) {
    const struct lookup *lookup = call->config;
    if (!lookup->sequence_length)
        return find_ids(call, call->outputs[0], err);
    struct column ids = *call->outputs[0];
    return find_ids(call, &ids, err) &&
           rows_fit(call, (struct fit){lookup->sequence_length, .pads = true}, &ids, NULL, call->outputs[0], err);
}

static bool allocate_vectors(const struct op_call *call, const struct column *ids, struct column *output,
                             struct error *err) {
    const struct lookup *lookup = call->config;
    size_t values = size_mul(lookup->mode == MODE_ONE_HOT ? column_items(ids) : call->rows, output->width);
    if (!op_charge(call, values, err) || !(lookup->mode == MODE_ONE_HOT ? rows_allocate_like(call, ids, output, err)
                                                                        : op_allocate(call, output, call->rows, err)))
        return false;
    memset(output->values, 0, values * element_size(output->element));
    return true;
}

static bool run_vectors(const struct op_call *call, struct error *err) {
    const struct lookup *lookup = call->config;
    const struct vocabulary *vocabulary = lookup->vocabulary;
    struct column *output = call->outputs[0];
    struct column ids = {.element = ELEMENT_INT32, .rows = call->rows, .width = 1};
    if (!find_ids(call, &ids, err) || !allocate_vectors(call, &ids, output, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        for (size_t i = column_start(&ids, row); i < column_start(&ids, row + 1); i++) {
            if (ids.int32s[i] == vocabulary->mask_id)
                continue;
            size_t vector = lookup->mode == MODE_ONE_HOT ? i : row;
            size_t at = vector * output->width + (size_t)(ids.int32s[i] - vocabulary->first_column_id);
            if (lookup->mode == MODE_TF_IDF)
                output->float32s[at] += 1;
            else
                output->int32s[at] = lookup->mode == MODE_COUNT ? output->int32s[at] + 1 : 1;
        }
        size_t weighted = lookup->mode == MODE_TF_IDF ? vocabulary->size - (size_t)vocabulary->first_column_id : 0;
        for (size_t i = 0; i < weighted; i++)
            output->float32s[row * output->width + i] *= vocabulary->idf_weights[i];
    }
    return true;
}

static bool run_invert(const struct op_call *call, struct error *err) {
    const struct lookup *lookup = call->config;
    const struct column *ids = call->inputs[0];
    size_t size = lookup->vocabulary->size;
    if (!rows_allocate_like(call, ids, call->outputs[0], err))
        return false;
    for (size_t i = 0; i < column_items(ids); i++)
        items_copy(call->outputs[0], i, &lookup->terms, size_min((size_t)column_integer(ids, i), size), 1);
    return true;
}

/* NULL data stands for the empty string, or 0. */
static union value term_value(const struct vocabulary *vocabulary, struct span term, const char *empty) {
    union value value = {.string = term.data ? term : (struct span){empty, 0}};
    if (vocabulary->of_integers && !decimal_parse(term, &value.int64))
        value.int64 = 0;
    return value;
}

static bool build_invert(struct op_builder *builder, struct lookup *lookup, struct op_keys keys, struct error *err) {
    const struct vocabulary *vocabulary = lookup->vocabulary;
    struct column *terms = &lookup->terms;
    struct op_column ids;
    if (lookup->mode != MODE_INT || lookup->sequence_length)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "invert takes neither another output_mode nor output_sequence_length");
    *terms = (struct column){.element = vocabulary->of_integers ? ELEMENT_INT64 : ELEMENT_STRING, .width = 1};
    terms->values = arena_alloc(op_arena(builder), vocabulary->size + 1, element_size(terms->element), err);
    if (!terms->values || !op_read_as(builder, keys.in, TAKES_INTEGER | TAKES_EITHER_SHAPE, &ids, err))
        return false;
    items_fill(terms, 0, term_value(vocabulary, vocabulary->oov_token, terms->values), vocabulary->size + 1);
    for (size_t i = vocabulary->term_count; i-- > 0;)
        items_fill(terms, (size_t)vocabulary->ids[i], term_value(vocabulary, vocabulary->terms[i], NULL), 1);
    struct op_column tokens = op_column_of(terms->element, ids.type.sequence);
    if (vocabulary->mask_id >= 0) {
        tokens.pad = term_value(vocabulary, vocabulary->mask_token, NULL);
        items_fill(terms, (size_t)vocabulary->mask_id, tokens.pad, 1);
    }
    return op_write(builder, keys.out, tokens, err) &&
           op_define(builder, (struct op){run_invert, lookup, OP_SHARES_NOTHING});
}

/* Gives the vocabulary's size in this mode, or the larger width that pad_to_max_tokens asks for. */
static bool read_width(const json_t *arguments, const struct lookup *lookup, size_t *width, struct error *err) {
    const struct vocabulary *vocabulary = lookup->vocabulary;
    size_t max_tokens = vocabulary->max_tokens;
    bool pads = false;
    if (!op_size(arguments, "max_tokens", &max_tokens, err) ||
        !json_get_bool(arguments, "pad_to_max_tokens", &pads, err))
        return false;
    *width = vocabulary->size - (lookup->mode == MODE_INT ? 0 : (size_t)vocabulary->first_column_id);
    if (pads && !max_tokens)
        return fail(err, ERROR_INVALID_PARAMETER, "pad_to_max_tokens needs max_tokens");
    if (max_tokens && *width > max_tokens)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "max_tokens is %zu, and the vocabulary has %zu ids in this output_mode", max_tokens, *width);
    if (pads)
        *width = max_tokens;
    return true;
}

static bool check_mode(const struct lookup *lookup, struct error *err) {
    if (lookup->mode == MODE_INT && lookup->vocabulary->columns_only)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "the vocabulary's file does not start with its mask token, so Keras saved it with another "
                    "output_mode; use that one, or leave mask_token out");
    if (lookup->mode == MODE_TF_IDF && !lookup->vocabulary->idf_weights)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "tf_idf needs weights; give the vocabulary idf_weights, or make it with `tokserve adapt "
                    "--output-mode tf_idf`");
    return lookup->mode == MODE_INT || !lookup->sequence_length ||
           fail(err, ERROR_INVALID_PARAMETER, "output_sequence_length is only for output_mode 'int'");
}

static bool build_lookup(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct lookup *lookup = op_config(builder, sizeof *lookup, err);
    struct op_keys keys;
    bool invert = false;
    size_t width;
    if (!lookup || !(lookup->vocabulary = op_vocabulary(builder, "vocabulary", false, err)) ||
        !op_keys(arguments, &keys, err) || !json_get_bool(arguments, "invert", &invert, err) ||
        !json_get_choice(arguments, "output_mode", MODE_NAMES, &lookup->mode, err) ||
        !op_size(arguments, "output_sequence_length", &lookup->sequence_length, err) || !check_mode(lookup, err) ||
        !read_width(arguments, lookup, &width, err))
        return false;
    if (invert)
        return build_invert(builder, lookup, keys, err);
    unsigned takes = TAKES_INTEGER | (lookup->vocabulary->of_integers ? 0 : TAKES_STRING) |
                     (lookup->sequence_length ? TAKES_SEQUENCE : TAKES_EITHER_SHAPE);
    struct op_column tokens;
    if (!op_read_as(builder, keys.in, takes, &tokens, err))
        return false;
    struct op_column result = op_column_of(lookup->mode == MODE_TF_IDF ? ELEMENT_FLOAT32 : ELEMENT_INT32,
                                           tokens.type.sequence && lookup->mode <= MODE_ONE_HOT);
    struct op op = {lookup->mode == MODE_INT ? run_ids : run_vectors, lookup, OP_SHARES_NOTHING};
    if (lookup->mode == MODE_INT)
        result.pad.int32 = lookup->vocabulary->pad_id;
    else
        result.type.width = width;
    if (lookup->mode == MODE_INT && !lookup->sequence_length)
        op.id_lookup = lookup->vocabulary;
    return op_write(builder, keys.out, result, err) && op_define(builder, op);
}

const struct op_kind LOOKUP_OP = {"lookup",
                                  PARAMETERS("vocabulary", "output_mode", "invert", "max_tokens", "pad_to_max_tokens",
                                             "output_sequence_length", KEY_PARAMETERS),
                                  1, build_lookup};
