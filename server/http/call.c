#include "server/http/call.h"

#include "server/address.h"
#include "server/clock.h"
#include "server/http/headers.h"
#include "server/http/response.h"
#include "server/http/routes.h"
#include "server/http/work.h"
#include "server/log.h"

#include <stdlib.h>

enum {
    /* A body gets more memory than this only once this much has arrived, so that declaring a size reserves nothing. */
    SMALL_BODY = 64 << 10,
    /* A refused upload is read to its end, which keeps the connection usable, unless it is longer than this. */
    MAX_DISCARDED = 8 << 20,
    /* Under overload there is no time for that: libmicrohttpd reads only 8 KiB at once. */
    MAX_DISCARDED_WHEN_SHED = 128 << 10,
    /* Freeing more than this would hold up the loop. */
    QUICK_TO_FREE = 8 << 20,
};

void *call_begin(void *unused, const char *uri, struct MHD_Connection *mhd) {
    (void)unused, (void)uri;
    struct connection *connection = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    if (!connection || connection->stage == STAGE_CLOSING)
        return NULL;
    struct call *call = malloc(sizeof *call); /* Part of CONNECTION_COST. */
    if (!call)
        return NULL;
    struct loop *loop = connection->loop;
    memset(call, 0, offsetof(struct call, refusal.message));
    call->service = loop->service;
    call->connection = connection;
    call->memory.parent = &loop->small_requests;
    call->memory.limit = loop->service->budget.request_limit;
    call->arena.memory = &call->memory;
    call->started_at = clock_now();
    connection->call = call;
    connection_enter(connection, STAGE_READING, call->started_at);
    return call;
}

static bool check_body_size(struct call *call, size_t size) {
    size_t limit = call->service->settings.limits.body;
    if (size > limit)
        return fail(&call->refusal, ERROR_TOO_LARGE,
                    "the body is larger than the %zu bytes that --max-body allows; send smaller batches", limit);
    return size <= call->memory.limit ||
           fail(&call->refusal, ERROR_TOO_LARGE,
                "the body is larger than the %zu bytes that --memory-limit leaves a request; send smaller batches",
                call->memory.limit);
}

static bool is_too_long_to_discard(const struct call *call) {
    bool is_shed = error_status(call->refusal.code) == MHD_HTTP_SERVICE_UNAVAILABLE;
    return size_max(call->declared, call->received) > (is_shed ? MAX_DISCARDED_WHEN_SHED : MAX_DISCARDED);
}

/* A reply from here closes the connection, so most refusals wait for the end of the body. */
static enum MHD_Result on_headers(struct call *call) {
    if (!headers_read(call->connection->mhd, &call->headers, &call->declared, &call->refusal)) {
        respond_early(call);
        return MHD_YES;
    }
    if (connection_take_seat(call->connection, &call->refusal) && route_find(call) &&
        check_body_size(call, call->declared) && (call->declared <= SMALL_BODY || work_expect(call, call->declared)))
        return MHD_YES;
    if (call->headers.expect && strcasecmp(call->headers.expect, "100-continue") == 0)
        return respond(call);
    if (is_too_long_to_discard(call))
        respond_early(call);
    return MHD_YES;
}

bool call_grow_large(struct call *call, size_t more) {
    return call_is_large(call) || budget_admit(&call->service->budget, &call->memory, more, &call->refusal);
}

static bool grow_body(struct call *call) {
    bool is_small = call->received <= SMALL_BODY;
    size_t whole = call->declared ? call->declared : size_min(2 * call->received, call->service->settings.limits.body);
    size_t capacity = is_small ? size_min(whole, SMALL_BODY) : whole;
    if (!is_small && !call_grow_large(call, capacity))
        return false;
    char *data = arena_resize(&call->arena, call->body.data, call->body.capacity, capacity, &call->refusal);
    if (!data)
        return false;
    call->body.data = data;
    call->body.capacity = capacity;
    return true;
}

static bool keep(struct call *call, struct span bytes) {
    if (call->received > call->body.capacity && !(check_body_size(call, call->received) && grow_body(call)))
        return false;
    memcpy(call->body.data + call->body.count, bytes.data, bytes.size);
    call->body.count += bytes.size;
    return true;
}

static void on_upload(struct call *call, struct span bytes) {
    /* Chunks must go on reaching libmicrohttpd, or it would take the rest for malformed and reset. */
    size_t arrived = bytes.size + (call->status && call->declared ? connection_discard_input(call->connection) : 0);
    call->received += arrived;
    connection_note_bytes(call->connection, arrived);
    if (call->status || (!call->refusal.code && keep(call, bytes)))
        return;
    arena_release(&call->arena);
    if (is_too_long_to_discard(call))
        respond_early(call);
}

static enum MHD_Result on_whole_request(struct call *call) {
    work_stop_expecting(call);
    if (call->status || call->job.abandoned)
        return MHD_NO;
    if (!call_has_outcome(call))
        route_run(call);
    return call_has_outcome(call) ? respond(call) : MHD_YES; /* Otherwise the pool has it, and we are called again. */
}

enum MHD_Result call_continue(void *unused, struct MHD_Connection *mhd, const char *path, const char *method,
                              const char *version, const char *bytes, size_t *size, void **context) {
    (void)unused, (void)mhd, (void)version;
    struct call *call = *context;
    if (!call || call->connection->stage == STAGE_CLOSING)
        return MHD_NO;
    if (!call->method) {
        call->method = method;
        call->path = path;
        return call->status ? MHD_YES : on_headers(call);
    }
    if (*size == 0)
        return on_whole_request(call);
    on_upload(call, (struct span){bytes, *size});
    *size = 0;
    return MHD_YES;
}

void call_time_out(struct call *call) {
    if (!call->refusal.code)
        error_set(&call->refusal, ERROR_TIMEOUT,
                  "the request did not arrive within the %g s that --read-timeout allows",
                  (double)call->service->settings.read_timeout / 1000);
    arena_release(&call->arena);
    respond_early(call);
}

static void log_access(const struct call *call, const struct observation *seen) {
    struct address peer = {.size = sizeof peer.local};
    char client[ADDRESS_TEXT_SIZE] = "";
    if (getpeername(call->connection->fd, &peer.any, &peer.size) == 0)
        address_format(&peer, client);
    const struct error *problem = call->reply && !call->refusal.code ? call->reply->error : &call->refusal;
    const struct log_field fields[] = {
        {"method", call->method ? call->method : ""},
        {"path", call->path ? call->path : ""},
        {"status", .number = seen->status},
        {"code", error_name(problem ? problem->code : ERROR_NONE)},
        {"rows", .number = (double)seen->counts.rows},
        {"bytes", .number = (double)call->received},
        {"seconds", .number = to_seconds(seen->duration / 1000 * 1000)},
        {"client", client},
        {"request_id", call->headers.request_id},
    };
    log_fields("request", fields, COUNT_OF(fields) - !call->headers.request_id);
}

static void record(const struct call *call, bool was_sent, uint64_t now) {
    struct observation seen = {
        .pipeline = call->entry ? call->entry->name : "",
        .status = was_sent || call->refusal.code ? call->status : 0,
        .duration = now - call->started_at,
        .wait = call->waited,
    };
    if (seen.status == 0)
        seen.status = STATUS_CLIENT_GONE;
    else if (seen.status == MHD_HTTP_OK)
        seen.counts = call->reply->counts;
    tally_record(&call->connection->loop->tally, &seen);
    if (call->service->settings.access_log)
        log_access(call, &seen);
}

static void release_memory(struct call *call, bool was_large) {
    arena_release(&call->arena);
    registry_release(call->registry);
    if (was_large)
        budget_note_release(&call->service->budget);
    free(call);
}

static void release_in_pool(uv_work_t *work) {
    release_memory(work->data, true);
}

static void forget_work(uv_work_t *work, int status) {
    (void)status;
    free(work);
}

static void release(struct call *call) {
    struct budget *budget = &call->service->budget;
    bool is_slow = call->memory.used > QUICK_TO_FREE && budget_can_spare(budget, &call->memory);
    uv_work_t *work = is_slow ? malloc(sizeof *work) : NULL;
    if (!work) {
        release_memory(call, call_is_large(call));
        return;
    }
    memory_move(&call->memory, &budget->all); /* So that it no longer counts against the next large request. */
    work->data = call;
    uv_queue_work(&call->connection->loop->uv, work, release_in_pool, forget_work);
}

/* libmicrohttpd itself answers what it cannot parse, such as a bad chunk. */
static void note_daemon_refusal(struct call *call, struct MHD_Connection *mhd) {
    const union MHD_ConnectionInfo *queued = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_HTTP_STATUS);
    if (!queued)
        return;
    call->status = queued->http_status;
    error_set(&call->refusal, ERROR_BAD_REQUEST, "libmicrohttpd refused the request");
}

void call_end(void *unused, struct MHD_Connection *mhd, void **context, enum MHD_RequestTerminationCode reason) {
    (void)unused;
    struct call *call = *context;
    if (!call)
        return;
    *context = NULL;
    work_stop_expecting(call);
    struct connection *connection = call->connection;
    uint64_t now = clock_now();
    if (!call->status)
        note_daemon_refusal(call, mhd);
    /* One that has no method and no status was given up before the end of its headers. */
    if (call->method || call->status)
        record(call, reason == MHD_REQUEST_TERMINATED_COMPLETED_OK, now);
    release(call);
    connection->call = NULL;
    if (connection->stage != STAGE_CLOSING)
        connection_enter(connection, STAGE_IDLE, now);
}
