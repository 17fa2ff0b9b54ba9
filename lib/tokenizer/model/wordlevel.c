/* A word is one token, or unknown. */
#include "lib/tokenizer/model/model.h"
#include "lib/vocab/table.h"

struct wordlevel {
    struct model model;
    struct string_table words;
};

static bool encode_word(const struct model *self, struct model_work *work, struct span word) {
    int32_t id = string_table_find(&((const struct wordlevel *)self)->words, word);
    if (is_usable(id, work->barred)) {
        model_emit(work, id, 0, word.size);
        return true;
    }
    if (model_emit_bytes(self, work, word, 0, word.size))
        return true;
    model_emit(work, self->unknown_id, 0, word.size);
    return model_has_unknown(self, work);
}

static bool encode(const struct model *self, struct model_work *work, struct word_job *jobs, size_t count) {
    return encode_each(self, work, jobs, count, encode_word);
}

const struct model *wordlevel_build(const struct model_source *source, struct arena *arena, struct error *err) {
    struct wordlevel *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct wordlevel){source->common};
    self->model.encode = encode;
    for (size_t i = 0; i < source->spec->pieces.count; i++)
        if (!model_index_piece(&self->words, &source->spec->pieces.data[i], arena, err))
            return NULL;
    return &self->model;
}
