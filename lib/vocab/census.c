#include "lib/vocab/census.h"

#include "lib/base/size.h"
#include "lib/vocab/decimal.h"
#include "lib/vocab/entries.h"

#include <math.h>
#include <stdlib.h>

enum { FLOAT32_DIGITS = 9 };

static struct term_count *tally_of(struct census *census, struct span token, struct error *err) {
    int32_t index = string_table_find(&census->indexes, token);
    if (index >= 0)
        return &census->tallies.data[index];
    if (census->tallies.count == INT32_MAX) {
        error_set(err, ERROR_TOO_LARGE, "the corpus has more distinct tokens than 32-bit ids can number");
        return NULL;
    }
    struct term_count tally = {.term = {arena_copy(census->arena, token, err), token.size}};
    if (census->of_integers)
        decimal_parse(token, &tally.integer);
    int32_t *place = tally.term.data ? string_table_place(&census->indexes, tally.term, census->arena, err) : NULL;
    if (!place || !vector_push(census->arena, &census->tallies, err, tally))
        return NULL;
    *place = (int32_t)census->tallies.count - 1;
    return &census->tallies.data[*place];
}

bool census_add_row(struct census *census, const struct span *tokens, size_t count, struct error *err) {
    census->rows++;
    census->tokens += count;
    for (size_t i = 0; i < count; i++) {
        struct term_count *tally = tally_of(census, tokens[i], err);
        if (!tally)
            return false;
        tally->occurrences++;
        tally->rows += tally->last_row != census->rows;
        tally->last_row = census->rows;
    }
    return true;
}

/* By falling count, and then by falling token. */
static int compare_tallies(const void *a, const void *b) {
    const struct term_count *left = a;
    const struct term_count *right = b;
    if (left->occurrences != right->occurrences)
        return left->occurrences > right->occurrences ? -1 : 1;
    if (left->integer != right->integer)
        return left->integer > right->integer ? -1 : 1;
    int order = memcmp(right->term.data, left->term.data, size_min(left->term.size, right->term.size));
    return order ? order : (left->term.size < right->term.size) - (left->term.size > right->term.size);
}

static void keep_most_frequent(struct census *census, const struct adapt_options *options) {
    size_t kept = 0;
    for (size_t i = 0; i < census->tallies.count; i++) {
        struct span term = census->tallies.data[i].term;
        if (!span_equal(term, options->oov_token) &&
            !(options->mask_token.data && span_equal(term, options->mask_token)))
            census->tallies.data[kept++] = census->tallies.data[i];
    }
    if (kept)
        qsort(census->tallies.data, kept, sizeof *census->tallies.data, compare_tallies);
    census->tallies.count =
        options->max_tokens ? size_min(kept, options->max_tokens - adapt_special_slots(options)) : kept;
}

static json_t *token_json(const struct census *census, struct span token) {
    int64_t integer;
    if (!token.data)
        return json_null();
    return census->of_integers && decimal_parse(token, &integer) ? json_integer(integer)
                                                                 : json_stringn(token.data, token.size);
}

static json_t *describe(const struct census *census, const struct adapt_options *options) {
    json_t *terms = json_array();
    json_t *weights = options->weighs ? json_array() : json_null();
    for (size_t i = 0; i < census->tallies.count; i++) {
        const struct term_count *tally = &census->tallies.data[i];
        json_array_append_new(terms, token_json(census, tally->term));
        if (options->weighs)
            json_array_append_new(weights, json_real((float)log(1 + (double)census->rows / (double)(1 + tally->rows))));
    }
    return json_pack("{s:s, s:i, s:s?, s:s, s:s, s:o, s:o, s:I, s:o, s:o, s:o}", "format", ADAPTED_FORMAT, "version",
                     ADAPTED_VERSION, "steps", options->steps, "output_mode", options->output_mode, "type",
                     census->of_integers ? "int64" : "string", "mask_token", token_json(census, options->mask_token),
                     "oov_token", token_json(census, options->oov_token), "num_oov_indices",
                     (json_int_t)options->oov_count, "max_tokens",
                     options->max_tokens ? json_integer((json_int_t)options->max_tokens) : json_null(), "terms", terms,
                     "idf_weights", weights);
}

bool census_write(struct census *census, const struct adapt_options *options, struct span *file, struct error *err) {
    keep_most_frequent(census, options);
    if (census->tallies.count == 0)
        return fail(err, ERROR_INVALID_INPUT, "the corpus has no tokens");
    struct json_scope scope;
    json_begin(&scope, census->arena);
    json_t *document = describe(census, options);
    if (!json_end(&scope, err) ||
        !json_print(census->arena, document, JSON_INDENT(1) | JSON_REAL_PRECISION(FLOAT32_DIGITS), file, err))
        return false;
    byte_vector text = {0};
    if (!bytes_append(census->arena, &text, *file, err) || !bytes_append(census->arena, &text, SPAN("\n"), err))
        return false;
    *file = bytes_span(&text);
    return true;
}
