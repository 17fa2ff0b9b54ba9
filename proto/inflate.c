#include "proto/codec.h"

#include "lib/base/size.h"

#include <strings.h>
#include <zlib.h>

enum { STEP = 1 << 16, GZIP_OR_ZLIB = MAX_WBITS + 32 };

static void *allocate(void *context, uInt count, uInt size) {
    struct exchange *exchange = context;
    return memory_alloc(exchange->arena->memory, size_mul(count, size), exchange->err);
}

static void release(void *context, void *block) {
    (void)context;
    memory_free(block);
}

static bool inflate_body(struct exchange *exchange, z_stream *stream, byte_vector *body) {
    const struct request *request = &exchange->request;
    for (size_t read = 0;;) {
        if (!vector_reserve(exchange->arena, body, STEP, exchange->err))
            return false;
        uInt offered = (uInt)size_min(request->body_size - read, STEP);
        stream->next_in = (Bytef *)request->body + read;
        stream->avail_in = offered;
        stream->next_out = (Bytef *)body->data + body->count;
        stream->avail_out = STEP;
        int status = inflate(stream, Z_NO_FLUSH);
        read += offered - stream->avail_in;
        body->count += STEP - stream->avail_out;
        if (request->limits.body && body->count > request->limits.body)
            return fail(exchange->err, ERROR_TOO_LARGE,
                        "the body inflates to more than %zu bytes, the limit (--max-body)", request->limits.body);
        if (status == Z_STREAM_END && read == request->body_size)
            return true;
        if (status == Z_STREAM_END) /* A gzip file may have several members. */
            status = inflateReset(stream);
        if (status == Z_MEM_ERROR)
            return false;
        if (status != Z_OK)
            return fail(exchange->err, ERROR_BAD_REQUEST, "the body is not valid %s at byte %zu: %s",
                        request->content_encoding, read, stream->msg ? stream->msg : "it ends too early");
    }
}

bool exchange_inflate(struct exchange *exchange) {
    struct request *request = &exchange->request;
    const char *encoding = request->content_encoding;
    if (!encoding || !*encoding || strcasecmp(encoding, "identity") == 0)
        return true;
    if (strcasecmp(encoding, "gzip") != 0 && strcasecmp(encoding, "deflate") != 0)
        return fail(exchange->err, ERROR_BAD_REQUEST, "Content-Encoding '%.*s' is not supported; use gzip or deflate",
                    SPAN_ARGS(span_of(encoding)));
    z_stream stream = {.zalloc = allocate, .zfree = release, .opaque = exchange};
    if (inflateInit2(&stream, GZIP_OR_ZLIB) != Z_OK)
        return false;
    byte_vector body = {0};
    bool inflated = inflate_body(exchange, &stream, &body);
    inflateEnd(&stream);
    request->body = body.data;
    request->body_size = body.count;
    return inflated;
}
