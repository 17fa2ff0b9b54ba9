#include "server/http/response.h"

#include "lib/pipeline/pipeline.h"
#include "proto/documents.h"
#include "server/clock.h"

#include <stdio.h>
#include <sys/socket.h>

enum { MAX_HEADERS = MAX_REPLY_HEADERS + 4, SEND_BLOCK = 128 << 10 };

struct header_list {
    struct reply_header each[MAX_HEADERS];
    size_t count;
};

static void add(struct header_list *list, const char *name, const char *value) {
    list->each[list->count++] = (struct reply_header){name, value};
}

static void list_headers(const struct call *call, const struct reply *reply, bool closes, struct header_list *list) {
    list->count = 0;
    add(list, "Content-Type", reply->content_type);
    for (size_t i = 0; i < reply->header_count; i++)
        add(list, reply->headers[i].name, reply->headers[i].value);
    if (call->refusal.code && call->entry)
        add(list, "Tokserve-Fingerprint", call->entry->pipeline->fingerprint);
    if (call->headers.request_id)
        add(list, "X-Request-Id", call->headers.request_id);
    if (closes)
        add(list, "Connection", "close");
    if (reply->status == MHD_HTTP_SERVICE_UNAVAILABLE)
        add(list, "Retry-After", "1");
    else if (reply->status == MHD_HTTP_UNAUTHORIZED)
        add(list, "WWW-Authenticate", "Bearer");
    else if (reply->status == MHD_HTTP_METHOD_NOT_ALLOWED)
        add(list, "Allow", call->allowed);
}

static struct reply refusal_reply(const struct call *call) {
    return (struct reply){.status = error_status(call->refusal.code), .content_type = "application/json"};
}

/* libmicrohttpd can gather only as many pieces as fit in a connection's buffer, and this way it tells of progress. */
static ssize_t read_pieces(void *context, uint64_t position, char *block, size_t room) {
    (void)position;
    struct call *call = context;
    size_t size = 0;
    while (size < room && call->next_piece < call->reply->piece_count) {
        struct span piece = call->reply->pieces[call->next_piece];
        size_t part = size_min(room - size, piece.size - call->piece_offset);
        if (part > 0)
            memcpy(block + size, piece.data + call->piece_offset, part);
        size += part;
        call->piece_offset += part;
        if (call->piece_offset == piece.size) {
            call->next_piece++;
            call->piece_offset = 0;
        }
    }
    connection_note_bytes(call->connection, size);
    return size > 0 ? (ssize_t)size : MHD_CONTENT_READER_END_WITH_ERROR;
}

static struct MHD_Response *reply_response(struct call *call) {
    const struct reply *reply = call->reply;
    if (reply->piece_count == 1 && reply->size <= 8 * SEND_BLOCK)
        return MHD_create_response_from_buffer(reply->size, (void *)reply->pieces[0].data, MHD_RESPMEM_PERSISTENT);
    return MHD_create_response_from_callback(reply->size, size_min(reply->size + 1, SEND_BLOCK), read_pieces, call,
                                             NULL);
}

static enum MHD_Result queue(struct call *call, const struct reply *reply, struct MHD_Response *response) {
    if (!response)
        return MHD_NO;
    struct connection *connection = call->connection;
    uint64_t now = clock_now();
    struct header_list headers;
    list_headers(call, reply, connection_is_retiring(connection, now), &headers);
    enum MHD_Result result = MHD_YES;
    for (size_t i = 0; i < headers.count && result == MHD_YES; i++)
        result = MHD_add_response_header(response, headers.each[i].name, headers.each[i].value);
    call->status = reply->status;
    connection_enter(connection, STAGE_WRITING, now);
    if (result == MHD_YES)
        result = MHD_queue_response(connection->mhd, reply->status, response);
    MHD_destroy_response(response);
    return result;
}

enum MHD_Result respond(struct call *call) {
    if (!call->refusal.code)
        return queue(call, call->reply, reply_response(call));
    arena_release(&call->arena);
    char buffer[ERROR_BODY_SIZE];
    struct span body = error_body(&call->refusal, buffer);
    struct reply reply = refusal_reply(call);
    return queue(call, &reply, MHD_create_response_from_buffer(body.size, (void *)body.data, MHD_RESPMEM_MUST_COPY));
}

void respond_early(struct call *call) {
    char buffer[ERROR_BODY_SIZE];
    struct span body = error_body(&call->refusal, buffer);
    struct reply reply = refusal_reply(call);
    struct header_list headers;
    list_headers(call, &reply, true, &headers);

    char text[ERROR_BODY_SIZE + 1024]; /* The request id, which is short, is the only header that the client sizes. */
    int size = snprintf(text, sizeof text, "HTTP/1.1 %u %s\r\nContent-Length: %zu\r\n", reply.status,
                        MHD_get_reason_phrase_for(reply.status), body.size);
    for (size_t i = 0; i < headers.count; i++)
        size += snprintf(text + size, sizeof text - size, "%s: %s\r\n", headers.each[i].name, headers.each[i].value);
    size += snprintf(text + size, sizeof text - size, "\r\n%.*s", (int)body.size, body.data);

    struct connection *connection = call->connection;
    send(connection->fd, text, (size_t)size, MSG_NOSIGNAL | MSG_DONTWAIT);
    shutdown(connection->fd, SHUT_WR);
    call->status = reply.status;
    connection_enter(connection, STAGE_LINGERING, clock_now());
}
