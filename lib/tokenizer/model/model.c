#include "lib/tokenizer/model/model.h"

#include "lib/vocab/table.h"

static const struct model *(*const BUILDERS[])(const struct model_source *, struct arena *, struct error *) = {
    [MODEL_WORDPIECE] = wordpiece_build,
    [MODEL_BPE] = bpe_build,
    [MODEL_UNIGRAM] = unigram_build,
    [MODEL_WORDLEVEL] = wordlevel_build,
};

const struct model *model_build(const struct model_spec *spec, enum dialect dialect, size_t id_count,
                                struct arena *arena, struct error *err) {
    struct model_source source = {spec, id_count, {.dialect = dialect, .unknown_id = spec->unknown_id}};
    source.common.spells_all = spec->unknown_id != NO_ID;
    source.common.shows_unknown_text = dialect == DIALECT_SENTENCEPIECE;
    if (spec->byte_fallback) {
        int32_t *byte_ids = arena_alloc(arena, 1, sizeof spec->byte_ids, err);
        if (!byte_ids)
            return NULL;
        source.common.byte_ids = memcpy(byte_ids, spec->byte_ids, sizeof spec->byte_ids);
    }
    return BUILDERS[spec->kind](&source, arena, err);
}

static bool append_tokens(const struct model *model, struct model_work *work, struct word_job *jobs, size_t count) {
    size_t room = 0;
    for (size_t i = 0; i < count; i++)
        room += jobs[i].word.size;
    if (model->byte_ids && model->dialect == DIALECT_SENTENCEPIECE)
        room *= SPACE_MARKER.size; /* Its byte fallback spells a space as that. */
    if (room > UINT32_MAX - work->tokens.count)
        return fail(work->workspace->err, ERROR_TOO_LARGE, "a word is too long");
    return vector_reserve(work->workspace->arena, &work->tokens, room, work->workspace->err) &&
           model->encode(model, work, jobs, count);
}

static bool has_barred(const struct model_work *work, const struct word_job *job, const bool *barred) {
    bool found = false;
    for (size_t i = 0; i < job->count; i++)
        found |= barred[work->tokens.data[job->first + i].id];
    return found;
}

bool model_encode(const struct model *model, struct model_work *work, struct word_job *jobs, size_t count,
                  const bool *barred) {
    work->tokens.count = 0;
    bool encoded = append_tokens(model, work, jobs, count);
    for (size_t i = 0; barred && encoded && i < count; i++) {
        if (has_barred(work, &jobs[i], barred)) {
            work->barred = barred;
            encoded = append_tokens(model, work, &jobs[i], 1);
            work->barred = NULL;
        }
    }
    return encoded;
}

bool model_index_piece(struct string_table *table, const struct piece *piece, struct arena *arena, struct error *err) {
    if (piece->hidden || !piece->text.size)
        return true;
    struct span key = piece->text;
    if (key.size > INLINE_KEY_MAX && !(key.data = arena_copy(arena, key, err)))
        return false;
    int32_t *id = string_table_place(table, key, arena, err);
    if (id)
        *id = piece->id;
    return id != NULL;
}

bool model_has_unknown(const struct model *model, struct model_work *work) {
    return model->unknown_id != NO_ID ||
           fail(work->workspace->err, ERROR_INVALID_INPUT,
                "the vocabulary cannot spell part of the text, and the tokenizer has no unknown token");
}

bool model_emit_bytes(const struct model *model, struct model_work *work, struct span word, size_t start, size_t end) {
    if (!model->byte_ids)
        return false;
    bool sentencepiece = model->dialect == DIALECT_SENTENCEPIECE;
    size_t first = work->tokens.count;
    for (size_t at = start; at < end; at++) {
        struct span bytes = sentencepiece && word.data[at] == ' ' ? SPACE_MARKER : span_slice(word, at, at + 1);
        for (size_t i = 0; i < bytes.size; i++) {
            int32_t id = model->byte_ids[(uint8_t)bytes.data[i]];
            if (!is_usable(id, work->barred)) {
                work->tokens.count = first;
                return false;
            }
            model_emit(work, id, start, sentencepiece ? start : end);
        }
    }
    work->tokens.data[work->tokens.count - 1].end = (uint32_t)end;
    return true;
}
