#include "lib/base/size.h"
#include "lib/pipeline/fit.h"
#include "lib/pipeline/ops/arguments.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/rows.h"
#include "lib/tokenizer/load.h"
#include "lib/vocab/vocabulary.h"

enum marker { MARKER_NO, MARKER_YES, MARKER_STICKY };

struct tok {
    const struct loaded_tokenizer *loaded;
    int32_t begin_id, end_id; /* Or NO_ID. */
    bool fits;
    struct fit fit;
    int32_t pad_id;
    struct span text;   /* With data: what every row holds. */
    enum choice splits; /* split_special_tokens for that text, which no request can change. */

    /* A fused lookup, and its answer for each id from NO_ID on. */
    const struct vocabulary *vocabulary;
    const int32_t *looked_up;
};

static bool push_marker(const struct op_call *call, struct tokens *tokens, int32_t id, struct error *err) {
    return id == NO_ID || vector_push(call->arena, &tokens->ids, err, id);
}

static bool encode_rows(const struct op_call *call, struct column *ids, struct arena *scratch, struct error *err) {
    const struct tok *tok = call->config;
    enum choice splits = tok->text.data ? tok->splits : call->run->parameters->split_special_tokens;
    struct encode_options options = {.split_special_tokens = choice_or(splits, tok->loaded->split_special_tokens),
                                     .enough = tok->fits ? tok->fit.length + 1 : 0,
                                     .token_arena = call->arena};
    struct encoder *encoder = encoder_open(tok->loaded->tokenizer, &options, call->run->caches, scratch, err);
    size_t *offsets = encoder ? op_allocate_offsets(call, ids, err) : NULL;
    struct tokens tokens = {0};
    if (!offsets || !vector_reserve(call->arena, &tokens.ids, 0, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        struct span text = tok->text.data ? tok->text : call->inputs[0]->strings[row];
        if (!push_marker(call, &tokens, tok->begin_id, err) ||
            !encoder_run_row(encoder, text, &tokens, &offsets[row], err) ||
            !push_marker(call, &tokens, tok->end_id, err)) {
            if (err->code == ERROR_INVALID_INPUT)
                op_blame_row(call, row);
            return false;
        }
        offsets[row + 1] = tokens.ids.count;
    }
    if (!encoder_catch_up(encoder, &offsets[call->rows], err))
        return false;
    ids->int32s = tokens.ids.data;
    return true;
}

/* Returns how many the vocabulary did not know. */
static size_t look_up(const struct tok *tok, int32_t *restrict ids, size_t count) {
    size_t unknown = 0;
    for (size_t i = 0; i < count; i++) {
        ids[i] = tok->looked_up[ids[i] - NO_ID];
        unknown += vocabulary_is_oov(tok->vocabulary, ids[i]);
    }
    return unknown;
}

static bool run_each_row(const struct op_call *call, struct error *err) {
    const struct tok *tok = call->config;
    struct column *output = call->outputs[0];
    struct column encoded = *output;
    struct stack_arena scratch;
    bool is_encoded = encode_rows(call, &encoded, stack_arena_open(&scratch, call->arena->memory), err);
    arena_release(&scratch.arena);
    if (!is_encoded)
        return false;
    union value final_pad = output->pad;
    output->pad.int32 = tok->pad_id;
    if (!tok->fits)
        *output = encoded;
    else if (!rows_fit(call, tok->fit, &encoded, NULL, output, err))
        return false;
    output->pad = final_pad;
    struct run_counts *counts = &call->run->counts;
    for (size_t row = 0; row < call->rows; row++)
        counts->tokens += column_length(output, row);
    if (tok->loaded->unknown_id != NO_ID)
        counts->unknown_tokens += rows_count_equal(output, tok->loaded->unknown_id);
    if (tok->looked_up)
        counts->unknown_tokens += look_up(tok, output->int32s, column_items(output));
    return true;
}

/* A text that stands for every row is encoded once. */
static bool run_tok(const struct op_call *call, struct error *err) {
    const struct tok *tok = call->config;
    if (call->rows <= 1 || (!tok->text.data && call->inputs[0]->rows > 1))
        return run_each_row(call, err);
    struct run_counts before = call->run->counts, *counts = &call->run->counts;
    *counts = (struct run_counts){0};
    struct column single = *call->outputs[0];
    struct op_call once = *call;
    once.rows = single.rows = 1;
    once.outputs = (struct column *[]){&single};
    if (!run_each_row(&once, err))
        return false;
    *counts = (struct run_counts){before.rows, before.tokens + counts->tokens * call->rows,
                                  before.unknown_tokens + counts->unknown_tokens * call->rows,
                                  size_max(before.truncated_rows, counts->truncated_rows * call->rows)};
    return op_charge(call, size_mul(column_items(&single), call->rows - 1), err) &&
           rows_repeat(call, &single, call->outputs[0], err);
}

/* A vocabulary that refuses some id is left to its own step, which names the row. */
static bool absorb_lookup(const void *config, const struct vocabulary *vocabulary, const void **fused,
                          struct arena *arena, struct error *err) {
    const struct tok *plain = config;
    size_t count = tokenizer_id_count(plain->loaded->tokenizer) - NO_ID;
    struct tok *tok = arena_alloc(arena, 1, sizeof *tok, err);
    int32_t *looked_up = tok ? arena_alloc(arena, count, sizeof *looked_up, err) : NULL;
    int64_t *ids = looked_up ? arena_alloc(arena, count, sizeof *ids, err) : NULL;
    if (!ids)
        return false;
    for (size_t i = 0; i < count; i++)
        ids[i] = (int64_t)i + NO_ID;
    size_t unknown = vocabulary_find_integers(vocabulary, ids, count, looked_up);
    arena_free(arena, ids, count * sizeof *ids);
    *tok = *plain;
    tok->vocabulary = vocabulary;
    tok->looked_up = looked_up;
    if (vocabulary->oov_count || unknown == (size_t)(looked_up[0] < 0 && plain->pad_id != NO_ID))
        *fused = tok;
    return true;
}

static bool marker_id(const struct tok *tok, int marker, enum token_role role, int32_t *id, struct error *err) {
    *id = marker == MARKER_NO ? NO_ID : tok->loaded->role_ids[role];
    return marker == MARKER_NO || *id != NO_ID ||
           fail(err, ERROR_INVALID_PARAMETER, "the tokenizer has no %s; add a marker with add_token",
                TOKEN_ROLE_NAMES[role]);
}

static bool read_markers_and_length(const json_t *arguments, struct tok *tok, struct error *err) {
    static const char *const BEGINNINGS[] = {"no", "yes", NULL};
    static const char *const ENDINGS[] = {"no", "yes", "sticky", NULL};
    int bos = MARKER_NO;
    int eos = MARKER_NO;
    size_t length = SIZE_MAX;
    if (!json_get_choice(arguments, "bos", BEGINNINGS, &bos, err) ||
        !json_get_choice(arguments, "eos", ENDINGS, &eos, err) || !op_size(arguments, "length", &length, err))
        return false;
    /* In big_vision, length 0 leaves a key's ids alone but empties a constant's. */
    tok->fits = length != SIZE_MAX && (length > 0 || (tok->text.data && eos != MARKER_STICKY));
    tok->fit = (struct fit){length, eos == MARKER_STICKY, .pads = true};
    tok->pad_id = tok->fits ? tok->loaded->role_ids[ROLE_PAD] : tok->loaded->pad_id;
    return marker_id(tok, bos, ROLE_BOS, &tok->begin_id, err) && marker_id(tok, eos, ROLE_EOS, &tok->end_id, err);
}

static bool build_tok(struct op_builder *builder, const json_t *arguments, struct error *err) {
    struct tok *tok = op_config(builder, sizeof *tok, err);
    struct op_keys keys;
    struct op_column text;
    if (!tok || !(tok->loaded = op_tokenizer(builder, "model", err)) || !op_keys(arguments, &keys, err) ||
        !json_get_span(arguments, "text", &tok->text, err) || !read_markers_and_length(arguments, tok, err))
        return false;
    if (tok->text.data && !json_is_absent(json_object_get(arguments, "inkey")))
        return fail(err, ERROR_INVALID_PARAMETER, "takes text or inkey, not both");
    if (!tok->text.data && !op_read_as(builder, keys.in, TAKES_STRING | TAKES_SCALAR, &text, err))
        return false;
    tok->splits = op_default_parameters(builder)->split_special_tokens;
    struct op_column ids = op_column_of(ELEMENT_INT32, true);
    ids.pad.int32 = tok->pad_id;
    return op_write(builder, keys.out, ids, err) &&
           op_define(builder, (struct op){run_tok, tok, OP_SHARES_NOTHING, .uses_parameters = !tok->text.data,
                                          .takes_single_rows = true, .absorb_lookup = absorb_lookup});
}

const struct op_kind TOK_OP = {"tok", PARAMETERS("model", "length", "bos", "eos", "text", KEY_PARAMETERS), 2,
                               build_tok};
