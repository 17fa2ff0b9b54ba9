#include "lib/tokenizer/format/draft.h"

#include "lib/base/saved_text.h"

#include <ctype.h>

const char *const OPTION_NAMES[] = {"do_lower_case",         "strip_accents",    "add_prefix_space",
                                    "sentence_transformers", "model_max_length", NULL};

void draft_blame(struct draft *draft, const char *path) {
    enum error_code code = draft->err->code;
    if (code == ERROR_MALFORMED_JSON || code == ERROR_INVALID_PARAMETER || code == ERROR_INVALID_INPUT)
        draft->err->code = ERROR_INVALID_FILE;
    error_prefix(draft->err, "%s", path);
}

bool draft_override(struct draft *draft, enum override option, bool value) {
    const json_t *given = json_object_get(draft->options->options, OPTION_NAMES[option]);
    draft->overridden[option] = true;
    return json_is_boolean(given) ? json_is_true(given) : value;
}

bool draft_read_lines(struct draft *draft, const char *path, struct span *text) {
    if (!file_read(draft->log, draft->arena, path, text, draft->err))
        return false;
    *text = without_bom(*text);
    while (text->size && isspace((unsigned char)text->data[text->size - 1]))
        text->size--;
    if (text->size == 0)
        return fail(draft->err, ERROR_INVALID_FILE, "%s: the file is empty", path);
    return check_file_of_lines(*text, draft->err) || fail_in(draft->err, "%s", path);
}

bool draft_reserve_pieces(struct draft *draft, size_t count) {
    if (count > ID_LIMIT)
        return fail(draft->err, ERROR_UNSUPPORTED, "%zu tokens are more than the limit of %d", count, ID_LIMIT);
    return vector_reserve(draft->arena, &draft->spec.model.pieces, count, draft->err) &&
           string_table_reserve(&draft->piece_ids, count, draft->arena, draft->err);
}

bool draft_add_piece(struct draft *draft, struct piece piece) {
    if (piece.id >= ID_LIMIT)
        return fail(draft->err, ERROR_UNSUPPORTED, "ids must be below %d", ID_LIMIT);
    if (!piece.hidden) {
        int32_t *id = string_table_place(&draft->piece_ids, piece.text, draft->arena, draft->err);
        if (!id)
            return false;
        *id = piece.id;
    }
    return draft_push(draft, &draft->spec.model.pieces, piece);
}

int32_t draft_find(const struct draft *draft, struct span text) {
    int32_t index = string_table_find(&draft->added_indexes, text);
    return index >= 0 ? draft->spec.added_tokens.data[index].id : string_table_find(&draft->piece_ids, text);
}

static int32_t take_next_id(struct draft *draft) {
    const struct model_spec *model = &draft->spec.model;
    /* Only Unigram counts a repeated piece twice. */
    int32_t size = (int32_t)(model->kind == MODEL_UNIGRAM ? model->pieces.count : draft->piece_ids.count);
    if (draft->next_added_id < size)
        draft->next_added_id = size;
    return draft->next_added_id++;
}

bool draft_add_token(struct draft *draft, struct added_token token) {
    if (token.text.size == 0)
        return true;
    if (token.id == NO_ID && (token.id = draft_find(draft, token.text)) == NO_ID)
        token.id = take_next_id(draft);
    int32_t *index = string_table_place(&draft->added_indexes, token.text, draft->arena, draft->err);
    if (!index)
        return false;
    if (*index < 0) {
        *index = (int32_t)draft->spec.added_tokens.count;
        return draft_push(draft, &draft->spec.added_tokens, token);
    }
    token.special |= draft->spec.added_tokens.data[*index].special;
    draft->spec.added_tokens.data[*index] = token;
    return true;
}

bool draft_parse_token(struct draft *draft, const json_t *value, struct added_token *token) {
    struct error *err = draft->err;
    token->id = NO_ID;
    token->text = json_span(value);
    if (!json_is_string(value) &&
        !(json_expect(value, JSON_OBJECT, err) && json_require(value, "content", err) &&
          json_get_span(value, "content", &token->text, err) && json_get_bool(value, "special", &token->special, err)))
        return false;
    token->normalized = !token->special;
    return json_get_bool(value, "normalized", &token->normalized, err) &&
           json_get_bool(value, "single_word", &token->single_word, err) &&
           json_get_bool(value, "lstrip", &token->lstrip, err) && json_get_bool(value, "rstrip", &token->rstrip, err);
}
