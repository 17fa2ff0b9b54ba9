#include "server/http/pages.h"

#include "lib/base/json.h"
#include "proto/documents.h"
#include "server/http/report.h"
#include "server/version.h"

#define JSON_TYPE "application/json"

static void answer(struct call *call, const char *content_type, struct span body) {
    struct {
        struct reply reply;
        struct span body;
    } *page = arena_alloc(&call->arena, 1, sizeof *page, &call->refusal);
    if (!page)
        return;
    page->body = body;
    page->reply = (struct reply){.status = MHD_HTTP_OK,
                                 .content_type = content_type,
                                 .pieces = &page->body,
                                 .piece_count = 1,
                                 .size = body.size};
    call->reply = &page->reply;
}

static void answer_json(struct call *call, json_t *(*build)(const struct call *)) {
    struct json_scope scope;
    struct span text;
    json_begin(&scope, &call->arena);
    const json_t *document = build(call);
    if (json_end(&scope, &call->refusal) && json_print(&call->arena, document, JSON_COMPACT, &text, &call->refusal))
        answer(call, JSON_TYPE, text);
}

/* Readiness ignores load: a busy replica that left its service would only pass its load to the others. */
static bool check_ready(struct call *call) {
    return call->service->phase == PHASE_SERVING || fail(&call->refusal, ERROR_DRAINING, "the server is shutting down");
}

/* Probes are answered without memory, so that they pass however little is left. */
#define FIXED_REPLY(body)                                                                                              \
    {                                                                                                                  \
        MHD_HTTP_OK, JSON_TYPE, .pieces = &(struct span){body, sizeof(body) - 1}, .piece_count = 1,                    \
                                .size = sizeof(body) - 1                                                               \
    }

static const struct reply LIVE = FIXED_REPLY("{\"live\":true}");
static const struct reply READY = FIXED_REPLY("{\"live\":true,\"ready\":true}");

void page_live(struct call *call) {
    call->reply = &LIVE;
}

void page_ready(struct call *call) {
    if (check_ready(call))
        call->reply = &READY;
}

void page_metrics(struct call *call) {
    struct span text;
    if (report_metrics(call->service, call->registry, &call->arena, &text, &call->refusal))
        answer(call, "text/plain; version=0.0.4; charset=utf-8", text);
}

void page_openapi(struct call *call) {
    answer(call, JSON_TYPE, openapi_document());
}

void page_home(struct call *call) {
    answer(call, "text/html; charset=utf-8", page_document());
}

/* A path need not be UTF-8, as JSON must. */
static json_t *path_string(const char *path) {
    json_t *string = path ? json_string(path) : NULL;
    return string ? string : json_null();
}

static json_t *describe_file(const struct file_record *file) {
    char hash[DIGEST_TEXT_SIZE];
    digest_format(file->digest, hash);
    return json_pack("{so sI ss}", "path", path_string(file->path), "size", (json_int_t)file->stamp.size, "hash", hash);
}

static json_t *describe_entry(const struct call *call, const struct registry_entry *entry) {
    struct reload_status reload = reloader_status(call->service->reloader);
    json_t *files = json_array();
    for (size_t i = 0; i < entry->file_count; i++)
        json_array_append_new(files, describe_file(&entry->files[i]));
    json_t *description = describe_pipeline(entry->pipeline);
    json_object_update_new(description, json_pack("{so ss? so ss?}", "model", path_string(entry->model), "revision",
                                                  entry->revision, "files", files, "reload_error",
                                                  reload.last_error.code ? reload.last_error.message : NULL));
    return description;
}

static json_t *build_pipeline(const struct call *call) {
    return describe_entry(call, call->entry);
}

static json_t *build_pipelines(const struct call *call) {
    json_t *list = json_array();
    for (size_t i = 0; i < call->registry->entry_count; i++)
        json_array_append_new(list, describe_entry(call, &call->registry->entries[i]));
    return json_pack("{so}", "pipelines", list);
}

static json_t *build_oip_server(const struct call *call) {
    (void)call;
    return oip_server_metadata(TOKSERVE_VERSION);
}

static json_t *build_oip_model(const struct call *call) {
    return oip_model_metadata(call->entry->pipeline);
}

static json_t *build_oip_config(const struct call *call) {
    return oip_model_config(call->entry->pipeline);
}

static json_t *build_oip_ready(const struct call *call) {
    return oip_model_ready(call->entry->pipeline);
}

static json_t *build_oip_index(const struct call *call) {
    json_t *list = json_array();
    for (size_t i = 0; i < call->registry->entry_count; i++)
        json_array_append_new(list, oip_index_entry(call->registry->entries[i].pipeline));
    return list;
}

void page_pipelines(struct call *call) {
    answer_json(call, build_pipelines);
}

void page_pipeline(struct call *call) {
    answer_json(call, build_pipeline);
}

void page_oip_server(struct call *call) {
    answer_json(call, build_oip_server);
}

void page_oip_model(struct call *call) {
    answer_json(call, build_oip_model);
}

void page_oip_config(struct call *call) {
    answer_json(call, build_oip_config);
}

void page_oip_ready(struct call *call) {
    if (check_ready(call))
        answer_json(call, build_oip_ready);
}

void page_oip_index(struct call *call) {
    answer_json(call, build_oip_index);
}
