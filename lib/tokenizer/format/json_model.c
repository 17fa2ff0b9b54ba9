/* tokenizer.json's `model`. */
#include "lib/base/utf8.h"
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/json_merges.h"
#include "lib/tokenizer/format/json_vocabulary.h"
#include "lib/tokenizer/format/stages.h"
#include "lib/unicode/byte_alphabet.h"

#include <math.h>
#include <stdio.h>

static bool read_vocabulary(struct draft *draft, const json_t *model) {
    if (draft->spec.model.pieces.count)
        return fail(draft->err, ERROR_INVALID_FILE, "vocab: only Unigram has an array of tokens and scores");
    return json_vocabulary_add(draft, json_object_get(model, "vocab")) || fail_in(draft->err, "vocab");
}

/* Whether every text can be spelled without the unknown token. */
static bool covers_all_bytes(const struct draft *draft) {
    const struct tokenizer_spec *spec = &draft->spec;
    bool complete_alphabet = true, complete_fallback = spec->model.byte_fallback;
    for (int byte = 0; byte <= UINT8_MAX; byte++) {
        char letter[UTF8_MAX];
        struct span text = {letter, utf8_encode(byte_to_alphabet((uint8_t)byte), letter)};
        complete_alphabet &= string_table_find(&draft->piece_ids, text) != NO_ID;
        complete_fallback &= spec->model.byte_ids[byte] != NO_ID;
    }
    return spec->model.kind == MODEL_BPE && (complete_fallback || (stages_are_byte_level(draft) && complete_alphabet));
}

static bool read_unknown_token(struct draft *draft, const json_t *model) {
    struct span text;
    if (!need_span(draft, model, "unk_token", &text))
        return false;
    draft->spec.model.unknown_id = string_table_find(&draft->piece_ids, text);
    return draft->spec.model.unknown_id != NO_ID || covers_all_bytes(draft) ||
           fail(draft->err, ERROR_INVALID_FILE, "unk_token: \"%.*s\" is not in the vocabulary", SPAN_ARGS(text));
}

static bool read_byte_fallback(struct draft *draft, const json_t *model) {
    struct model_spec *spec = &draft->spec.model;
    if (!json_get_bool(model, "byte_fallback", &spec->byte_fallback, draft->err))
        return false;
    if (json_is_true(json_object_get(model, "byte_level")))
        spec->byte_fallback = false; /* As tokenizers 1.0 has it. */
    for (unsigned byte = 0; spec->byte_fallback && byte <= UINT8_MAX; byte++) {
        char piece[sizeof "<0xFF>"];
        snprintf(piece, sizeof piece, "<0x%02X>", byte);
        spec->byte_ids[byte] = string_table_find(&draft->piece_ids, span_of(piece));
    }
    return true;
}

static bool read_wordlevel(struct draft *draft, const json_t *model) {
    return read_vocabulary(draft, model) && read_unknown_token(draft, model);
}

static bool read_wordpiece(struct draft *draft, const json_t *model) {
    struct model_spec *spec = &draft->spec.model;
    int64_t limit = INT32_MAX;
    if (!read_wordlevel(draft, model) || !need_span(draft, model, "continuing_subword_prefix", &spec->subword_prefix) ||
        !json_get_integer(model, "max_input_chars_per_word", 0, INT64_MAX, &limit, draft->err))
        return false;
    spec->max_word_characters = (size_t)limit;
    return true;
}

static bool read_bpe(struct draft *draft, const json_t *model) {
    struct model_spec *spec = &draft->spec.model;
    struct error *err = draft->err;
    json_t *merges;
    if (json_number_value(json_object_get(model, "dropout")) != 0)
        return fail(err, ERROR_UNSUPPORTED, "BPE dropout is not supported, since it gives random ids; set it to null");
    if (!read_vocabulary(draft, model) || !read_byte_fallback(draft, model) ||
        !(json_is_absent(json_object_get(model, "unk_token")) || read_unknown_token(draft, model)) ||
        !json_get_span(model, "continuing_subword_prefix", &spec->subword_prefix, err) ||
        !json_get_span(model, "end_of_word_suffix", &spec->word_suffix, err) ||
        !json_get_bool(model, "fuse_unk", &spec->fuse_unknown, err) ||
        !json_get_bool(model, "ignore_merges", &spec->ignore_merges, err) ||
        !need_array(draft, model, "merges", &merges))
        return false;
    return json_merges_add(draft, merges);
}

/* Its pieces are in the draft already. */
static bool read_unigram(struct draft *draft, const json_t *model) {
    struct model_spec *spec = &draft->spec.model;
    json_t *entries;
    if (!need_array(draft, model, "vocab", &entries))
        return false;
    if (json_array_size(entries) || spec->pieces.count == 0)
        return fail(draft->err, ERROR_INVALID_FILE, "expected one \"vocab\", with tokens in it");
    double lowest = INFINITY;
    for (size_t i = 0; i < spec->pieces.count; i++)
        lowest = fmin(lowest, spec->pieces.data[i].score);
    int64_t unknown_id = NO_ID;
    if (!json_get_integer(model, "unk_id", 0, (int64_t)spec->pieces.count - 1, &unknown_id, draft->err))
        return false;
    spec->unknown_id = (int32_t)unknown_id;
    spec->unknown_score = lowest - UNKNOWN_PENALTY;
    return read_byte_fallback(draft, model);
}

/* Early files have no `type`. */
static enum model_kind kind_by_fields(const json_t *model) {
    if (json_object_get(model, "merges"))
        return MODEL_BPE;
    if (json_object_get(model, "continuing_subword_prefix"))
        return MODEL_WORDPIECE;
    return json_is_array(json_object_get(model, "vocab")) ? MODEL_UNIGRAM : MODEL_WORDLEVEL;
}

static bool read_by_kind(struct draft *draft, const json_t *model) {
    static const char *const TYPES[] = {[MODEL_WORDPIECE] = "WordPiece",
                                        [MODEL_BPE] = "BPE",
                                        [MODEL_UNIGRAM] = "Unigram",
                                        [MODEL_WORDLEVEL] = "WordLevel",
                                        NULL};
    struct span type = json_span(json_object_get(model, "type"));
    int kind = type.data ? name_index(type, TYPES) : (int)kind_by_fields(model);
    if (kind < 0)
        return fail(draft->err, ERROR_UNSUPPORTED, "the type \"%.*s\" is not supported", SPAN_ARGS(type));
    draft->spec.model.kind = (enum model_kind)kind;
    switch (kind) {
    case MODEL_WORDPIECE:
        return read_wordpiece(draft, model);
    case MODEL_BPE:
        return read_bpe(draft, model);
    case MODEL_UNIGRAM:
        return read_unigram(draft, model);
    default:
        return read_wordlevel(draft, model);
    }
}

bool read_model(struct draft *draft, const json_t *document) {
    json_t *model = NULL;
    return json_require(document, "model", draft->err) &&
           json_get(document, "model", JSON_OBJECT, &model, draft->err) &&
           (read_by_kind(draft, model) || fail_in(draft->err, "model"));
}
