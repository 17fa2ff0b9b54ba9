#include "server/http/routes.h"

#include "proto/documents.h"
#include "server/http/pages.h"
#include "server/http/work.h"

enum { GET = 1, POST = 2 };

/* A '*' in a path stands for a pipeline's name. A route has a page, or else runs that pipeline. */
struct route {
    unsigned method;
    const char *path;
    void (*page)(struct call *call);
    enum protocol protocol;
    bool is_open; /* Without the API key. */
};

static const struct route ROUTES[] = {
    {POST, "/v1/pipelines/*", .protocol = PROTOCOL_JSON},
    {POST, "/v2/models/*/infer", .protocol = PROTOCOL_OIP},
    {POST, "/v1/pipelines/*/decode", .protocol = PROTOCOL_DECODE},
    {POST, "/v1/pipelines/*/explain", .protocol = PROTOCOL_EXPLAIN},
    {GET, "/v1/pipelines", page_pipelines},
    {GET, "/v1/pipelines/*", page_pipeline},
    {GET, "/healthz", page_live, .is_open = true},
    {GET, "/readyz", page_ready, .is_open = true},
    {GET, "/metrics", page_metrics},
    {GET, "/openapi.json", page_openapi, .is_open = true},
    {GET, "/", page_home, .is_open = true},
    {GET, "/v2", page_oip_server},
    {GET, "/v2/health/live", page_live, .is_open = true},
    {GET, "/v2/health/ready", page_ready, .is_open = true},
    {GET, "/v2/models/*", page_oip_model},
    {GET, "/v2/models/*/config", page_oip_config},
    {GET, "/v2/models/*/ready", page_oip_ready},
    {POST, "/v2/repository/index", page_oip_index},
};

static bool matches(const struct route *route, const char *path, struct span *name) {
    static const char VERSION[] = "/versions/" OIP_MODEL_VERSION;
    const char *pattern = route->path;
    while (*pattern && *pattern != '*' && *pattern == *path)
        pattern++, path++;
    if (*pattern != '*')
        return *pattern == *path;
    *name = (struct span){path, strcspn(path, "/")};
    path += name->size;
    if (strncmp(path, VERSION, strlen(VERSION)) == 0 && strncmp(route->path, "/v2/", 4) == 0)
        path += strlen(VERSION);
    return name->size > 0 && strcmp(pattern + 1, path) == 0;
}

static unsigned method_of(const char *name) {
    if (strcmp(name, "POST") == 0)
        return POST;
    return strcmp(name, "GET") == 0 || strcmp(name, "HEAD") == 0 ? GET : 0;
}

static bool check_key(struct call *call) {
    struct span key = call->service->settings.api_key;
    return key.size == 0 || (call->route && call->route->is_open) || headers_bear_key(&call->headers, key) ||
           fail(&call->refusal, ERROR_UNAUTHORIZED,
                "the API key is missing or wrong; send it as \"Authorization: Bearer KEY\"");
}

bool route_find(struct call *call) {
    static const char *const ALLOWED[] = {[GET] = "GET, HEAD", [POST] = "POST", [GET | POST] = "GET, HEAD, POST"};
    unsigned method = method_of(call->method);
    unsigned other_methods = 0;
    for (const struct route *route = ROUTES; route < ROUTES + COUNT_OF(ROUTES) && !call->route; route++) {
        struct span name = {0};
        if (!matches(route, call->path, &name))
            continue;
        other_methods |= route->method;
        if (route->method == method) {
            call->route = route;
            call->name = name;
        }
    }
    if (!check_key(call))
        return false;
    if (call->route)
        return true;
    call->allowed = ALLOWED[other_methods];
    if (call->allowed)
        return fail(&call->refusal, ERROR_METHOD_NOT_ALLOWED, "%.*s takes %s, not %.*s", SPAN_ARGS(span_of(call->path)),
                    call->allowed, SPAN_ARGS(span_of(call->method)));
    return fail(&call->refusal, ERROR_NOT_FOUND,
                "there is no route %.*s; GET /v1/pipelines lists the pipelines, and GET /openapi.json the routes",
                SPAN_ARGS(span_of(call->path)));
}

static bool find_pipeline(struct call *call) {
    struct span name = call->name;
    if (memchr(name.data, '%', name.size)) {
        char *decoded = arena_copy(&call->arena, name, &call->refusal);
        if (!decoded)
            return false;
        name = (struct span){decoded, MHD_http_unescape(decoded)};
    }
    call->entry = registry_find(call->registry, name, &call->refusal);
    return call->entry;
}

static bool wants_text(const struct call *call) {
    return call->headers.accept && span_starts_with(span_of(call->headers.accept), SPAN("text/plain"));
}

void route_run(struct call *call) {
    const struct route *route = call->route;
    call->registry = reloader_acquire(call->service->reloader);
    if (call->name.data && !find_pipeline(call))
        return;
    if (route->page)
        route->page(call);
    else if (route->protocol == PROTOCOL_EXPLAIN && wants_text(call))
        work_start(call, PROTOCOL_EXPLAIN_TEXT);
    else
        work_start(call, route->protocol);
}
