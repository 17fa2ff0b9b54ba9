#include "lib/tokenizer/format/sentencepiece_file.h"

#include "lib/base/saved_text.h"
#include "lib/base/utf8.h"

#include <math.h>

static void *allocate(void *context, size_t size) {
    struct draft *draft = context;
    return arena_alloc(draft->arena, size, 1, draft->err);
}

static void leave_to_arena(void *context, void *data) {
    (void)context;
    (void)data;
}

static bool unpack(struct draft *draft, struct span content, Spm__Model **file) {
    if (content.size == 0)
        return fail(draft->err, ERROR_INVALID_FILE, "the file is empty");
    if (!check_saved_text(content, ERROR_INVALID_FILE, draft->err))
        return false;
    ProtobufCAllocator allocator = {allocate, leave_to_arena, draft};
    /* This stands unless an allocation fails. The two specs come last in a file, so a cut one lacks them. */
    error_set(draft->err, ERROR_INVALID_FILE, "this is not a SentencePiece model, or it is cut short");
    *file = spm__model__unpack(&allocator, content.size, (const uint8_t *)content.data);
    if (!*file || !(*file)->n_pieces || !(*file)->trainer || !(*file)->normalizer)
        return false;
    *draft->err = (struct error){0};
    if ((*file)->trainer->algorithm < SPM__ALGORITHM__UNIGRAM || (*file)->trainer->algorithm > SPM__ALGORITHM__CHAR)
        return fail(draft->err, ERROR_UNSUPPORTED, "model_type %d is not supported", (int)(*file)->trainer->algorithm);
    return (*file)->normalizer->escape_whitespaces ||
           fail(draft->err, ERROR_UNSUPPORTED, "a model without escape_whitespaces is not supported");
}

static bool index_pieces(struct draft *draft, const Spm__Model *file, struct string_table *ids) {
    if (!draft_reserve_pieces(draft, file->n_pieces) ||
        !string_table_reserve(ids, file->n_pieces, draft->arena, draft->err))
        return false;
    for (size_t i = 0; i < file->n_pieces; i++) {
        struct span text = span_of_bytes(file->pieces[i]->text);
        if (text.size == 0 || utf8_valid_prefix(text) < text.size || !isfinite(file->pieces[i]->score))
            return fail(draft->err, ERROR_INVALID_FILE, "piece %zu is empty, is not UTF-8 or has no finite score", i);
        int32_t *id = string_table_place(ids, text, draft->arena, draft->err);
        if (!id)
            return false;
        if (*id != NO_ID)
            return fail(draft->err, ERROR_INVALID_FILE, "pieces %d and %zu are both \"%.*s\"", *id, i, SPAN_ARGS(text));
        *id = (int32_t)i;
    }
    return true;
}

bool sentencepiece_file_read(struct draft *draft, const char *path, Spm__Model **file, struct string_table *ids) {
    struct span content;
    return file_read(draft->log, draft->arena, path, &content, draft->err) &&
           ((unpack(draft, content, file) && index_pieces(draft, *file, ids)) || fail_in_file(draft, path));
}
