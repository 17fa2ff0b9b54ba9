/* Checks and hashes a spec. */
#include "lib/tokenizer/spec.h"

#include "lib/base/size.h"
#include "lib/base/utf8.h"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

/* Added tokens and Unigram's pieces are sought from every byte of a text, so their size multiplies its cost. */
enum { SOUGHT_TOKEN_MAX = 1024, TOKEN_MAX = UINT16_MAX };

static bool count_id(int32_t id, struct span text, size_t size_limit, size_t *id_count, struct error *err) {
    if (id < 0 || id >= ID_LIMIT)
        return fail(err, ERROR_INVALID_FILE, "the id of \"%.*s\" is %d; ids run from 0 to %d", SPAN_ARGS(text), id,
                    ID_LIMIT - 1);
    if (text.size > size_limit)
        return fail(err, ERROR_UNSUPPORTED, "token %d is longer than %zu bytes", id, size_limit);
    *id_count = size_max(*id_count, (size_t)id + 1);
    return true;
}

static bool check_text(struct span text, int32_t id, struct error *err) {
    return utf8_valid_prefix(text) == text.size || fail(err, ERROR_INVALID_FILE, "token %d is not UTF-8", id);
}

static bool check_id(int32_t id, size_t id_count, const char *what, struct error *err) {
    return (size_t)id < id_count || fail(err, ERROR_INVALID_FILE, "%s has the id %d, which no token has", what, id);
}

bool spec_check(const struct tokenizer_spec *spec, size_t *id_count, struct error *err) {
    const struct model_spec *model = &spec->model;
    *id_count = 0;
    for (size_t i = 0; i < model->pieces.count; i++) {
        const struct piece *piece = &model->pieces.data[i];
        if (!count_id(piece->id, piece->text, model->kind == MODEL_UNIGRAM ? SOUGHT_TOKEN_MAX : TOKEN_MAX, id_count,
                      err) ||
            (!model->raw_bytes && !check_text(piece->text, piece->id, err)))
            return false;
    }
    for (size_t i = 0; i < spec->added_tokens.count; i++) {
        const struct added_token *token = &spec->added_tokens.data[i];
        if (!count_id(token->id, token->text, SOUGHT_TOKEN_MAX, id_count, err) ||
            !check_text(token->text, token->id, err))
            return false;
    }
    for (size_t i = 0; i < model->merges.count; i++) {
        const struct merge *merge = &model->merges.data[i];
        if (!check_id(merge->left, *id_count, "a merge", err) || !check_id(merge->right, *id_count, "a merge", err) ||
            !check_id(merge->result, *id_count, "a merge", err))
            return false;
    }
    for (size_t i = 0; model->byte_fallback && i < COUNT_OF(model->byte_ids); i++)
        if (model->byte_ids[i] != NO_ID && !check_id(model->byte_ids[i], *id_count, "a byte token", err))
            return false;
    return model->unknown_id == NO_ID || check_id(model->unknown_id, *id_count, "the unknown token", err);
}

static void add_bytes(XXH3_state_t *state, struct span bytes) {
    uint64_t size = bytes.size;
    XXH3_128bits_update(state, &size, sizeof size);
    XXH3_128bits_update(state, bytes.data, bytes.size);
}

/* Every supported machine is little-endian, and a double holds each of these numbers exactly. */
#define ADD_NUMBERS(state, ...) XXH3_128bits_update(state, (double[]){__VA_ARGS__}, sizeof((double[]){__VA_ARGS__}))

static void add_stages(XXH3_state_t *state, const struct tokenizer_spec *spec) {
    for (size_t i = 0; i < spec->normalizers.count; i++) {
        const struct normalizer_spec *stage = &spec->normalizers.data[i];
        ADD_NUMBERS(state, stage->kind, stage->left, stage->right, stage->pattern.syntax, stage->add_dummy_prefix,
                    stage->remove_extra_whitespaces, stage->whitespace_as_suffix, (double)stage->protected_pieces.count,
                    stage->newer_unicode);
        add_bytes(state, stage->pattern.text);
        add_bytes(state, stage->content);
        add_bytes(state, stage->charsmap);
        for (size_t piece = 0; piece < stage->protected_pieces.count; piece++)
            add_bytes(state, stage->protected_pieces.data[piece]);
    }
    for (size_t i = 0; i < spec->pretokenizers.count; i++) {
        const struct pretokenizer_spec *stage = &spec->pretokenizers.data[i];
        ADD_NUMBERS(state, stage->kind, stage->pattern.syntax, stage->behavior, stage->invert, stage->length,
                    stage->replacement, stage->prepend, stage->split, stage->newer_unicode);
        add_bytes(state, stage->pattern.text);
    }
    for (size_t i = 0; i < spec->trims.count; i++)
        ADD_NUMBERS(state, spec->trims.data[i].keeps_first_space);
}

static void add_model(XXH3_state_t *state, const struct model_spec *model) {
    ADD_NUMBERS(state, model->kind, model->unknown_id, model->unknown_score, (double)model->max_word_characters,
                model->raw_bytes, model->fuse_unknown, model->ignore_merges, (double)model->pieces.count);
    add_bytes(state, model->subword_prefix);
    add_bytes(state, model->word_suffix);
    add_bytes(state, (struct span){(const char *)model->byte_ids, model->byte_fallback ? sizeof model->byte_ids : 0});
    add_bytes(state, (struct span){(const char *)model->merges.data, model->merges.count * sizeof *model->merges.data});
    for (size_t i = 0; i < model->pieces.count; i++) {
        const struct piece *piece = &model->pieces.data[i];
        ADD_NUMBERS(state, piece->id, piece->score, piece->hidden);
        add_bytes(state, piece->text);
        add_bytes(state, piece->shown);
    }
}

struct digest spec_digest(const struct tokenizer_spec *spec) {
    XXH3_state_t state;
    XXH3_128bits_reset(&state);
    ADD_NUMBERS(&state, spec->dialect, (double)spec->added_tokens.count, (double)spec->normalizers.count,
                (double)spec->pretokenizers.count, (double)spec->trims.count);
    for (size_t i = 0; i < spec->added_tokens.count; i++) {
        const struct added_token *token = &spec->added_tokens.data[i];
        ADD_NUMBERS(&state, token->id, token->special, token->normalized, token->single_word, token->lstrip,
                    token->rstrip, token->verbatim, token->newer_rules, token->python_strips);
        add_bytes(&state, token->text);
    }
    add_stages(&state, spec);
    add_model(&state, &spec->model);
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    return (struct digest){hash.high64, hash.low64};
}
