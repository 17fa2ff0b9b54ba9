#include "lib/tokenizer/text.h"

#include "lib/unicode/unicode.h"

struct rewriter rewrite_start(struct workspace *workspace, const struct text *text) {
    /* The text may be any stretch of the buffer that was written last. */
    const byte_vector *first = &workspace->buffers[0].bytes;
    bool in_first = (uintptr_t)text->data - (uintptr_t)first->data < first->capacity;
    struct text_buffer *out = &workspace->buffers[in_first];
    out->bytes.count = 0;
    out->origins.count = 0;
    return (struct rewriter){.workspace = workspace, .source = *text, .out = out, .traits = text->traits};
}

static bool make_room(struct rewriter *rewriter, size_t size) {
    struct workspace *workspace = rewriter->workspace;
    struct text_buffer *out = rewriter->out;
    if (rewriter->failed)
        return false;
    if (size > TEXT_SIZE_LIMIT - out->bytes.count)
        rewriter->failed = !fail(workspace->err, ERROR_TOO_LARGE, "the text grows past 2 GiB when it is normalized");
    else
        rewriter->failed =
            !vector_reserve(workspace->arena, &out->bytes, size, workspace->err) ||
            (workspace->tracks_origins && !vector_reserve(workspace->arena, &out->origins, size, workspace->err));
    return !rewriter->failed;
}

void rewrite_keep(struct rewriter *rewriter, size_t end) {
    size_t start = rewriter->at;
    size_t size = end - start;
    rewriter->at = end;
    if (!make_room(rewriter, size))
        return;
    struct text_buffer *out = rewriter->out;
    memcpy(out->bytes.data + out->bytes.count, rewriter->source.data + start, size);
    out->bytes.count += size;
    if (!rewriter->workspace->tracks_origins)
        return;
    for (size_t at = start; at < end; at++)
        out->origins.data[out->origins.count++] = text_origin(&rewriter->source, at);
}

void rewrite_bytes(struct rewriter *rewriter, struct span bytes, uint32_t origin) {
    if (!make_room(rewriter, bytes.size))
        return;
    struct text_buffer *out = rewriter->out;
    for (size_t at = 0; at < bytes.size;)
        rewriter->traits |= unicode_traits(utf8_next(bytes.data, &at));
    for (size_t at = 0; at < bytes.size; at++) {
        out->bytes.data[out->bytes.count++] = bytes.data[at];
        if (rewriter->workspace->tracks_origins)
            out->origins.data[out->origins.count++] = origin;
    }
}

void rewrite_char(struct rewriter *rewriter, uint32_t code_point, uint32_t origin) {
    char bytes[UTF8_MAX];
    rewrite_bytes(rewriter, (struct span){bytes, utf8_encode(code_point, bytes)}, origin);
}

bool rewrite_finish(struct rewriter *rewriter, struct text *text) {
    if (!make_room(rewriter, 1))
        return false;
    struct text_buffer *out = rewriter->out;
    *text = (struct text){out->bytes.data, out->bytes.count, NULL, rewriter->source.base, rewriter->traits};
    if (rewriter->workspace->tracks_origins) {
        out->origins.data[out->origins.count] = text_origin(&rewriter->source, rewriter->source.size);
        text->origins = out->origins.data;
    }
    return true;
}
