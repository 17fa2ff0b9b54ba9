#include "lib/tokenizer/text.h"

#include "lib/base/size.h"

char *text_edit(struct workspace *workspace, struct text *text) {
    byte_vector *copy = spare_bytes(workspace, text);
    if (!vector_reserve(workspace->arena, copy, text->size + REWRITE_STRIDE, workspace->err))
        return NULL;
    text->data = memcpy(copy->data, text->data, text->size);
    return copy->data;
}

size_t rewrite_grow(struct workspace *workspace, byte_vector *bytes, origin_vector *origins, size_t size) {
    if (size >= TEXT_SIZE_LIMIT) {
        error_set(workspace->err, ERROR_TOO_LARGE, "the text grows past 2 GiB when it is normalized");
        return 0;
    }
    if (!vector_reserve(workspace->arena, bytes, size + REWRITE_STRIDE, workspace->err))
        return 0;
    size_t capacity = bytes->capacity;
    if (workspace->tracks_origins) {
        if (!vector_reserve(workspace->arena, origins, size + REWRITE_STRIDE, workspace->err))
            return 0;
        capacity = size_min(capacity, origins->capacity);
    }
    return size_min(capacity - REWRITE_STRIDE, TEXT_SIZE_LIMIT);
}
