/* `tokserve serve`: start-up, signals, draining and the end, all on the main thread. */
#include "server/banner.h"
#include "server/commands.h"
#include "server/http/listener.h"
#include "server/http/loop.h"
#include "server/http/work.h"
#include "server/log.h"

#include <signal.h>
#include <unistd.h>

enum { REVIEW_MS = 250, LAST_LOAD_SECONDS = 1, EXIT_INTERRUPTED = 128 + SIGINT };

struct server {
    struct service service;
    struct listeners listeners;
    size_t loops_started;
    uint64_t reloads_seen;
    uv_loop_t uv;
    uv_signal_t hangup, terminate, interrupt;
    uv_timer_t review, drain;
};

static void stop_now(struct server *server, int status) {
    listeners_close(&server->listeners);
    log_stop();
    _exit(status);
}

static void on_hard_stop(uv_timer_t *timer) {
    struct server *server = timer->loop->data;
    log_error("--drain-timeout has passed: stopping with %zu connections open", (size_t)server->service.sockets);
    stop_now(server, 1);
}

static void on_socket_closed(uv_async_t *async) {
    struct server *server = async->loop->data;
    if (server->service.phase != PHASE_CLOSING)
        listeners_resume(&server->listeners);
    else if (server->service.sockets == 0)
        uv_stop(&server->uv);
}

static void on_drain_delay_over(uv_timer_t *timer) {
    struct server *server = timer->loop->data;
    struct service *service = &server->service;
    listeners_close(&server->listeners);
    service->phase = PHASE_CLOSING;
    service->watching_closes = true;
    for (size_t i = 0; i < service->settings.workers; i++)
        loop_tell(&service->loops[i], LOOP_SWEEP);
    uv_timer_start(timer, on_hard_stop, service->settings.drain_timeout, 0);
    on_socket_closed(&service->socket_closed);
}

static void on_signal(uv_signal_t *signal, int number) {
    struct server *server = signal->loop->data;
    struct service *service = &server->service;
    if (number == SIGINT) {
        stop_now(server, EXIT_INTERRUPTED);
    } else if (number == SIGHUP) {
        reloader_request(service->reloader);
    } else if (service->phase == PHASE_SERVING) {
        service->phase = PHASE_DRAINING;
        log_info("draining");
        uv_timer_start(&server->drain, on_drain_delay_over, service->settings.drain_delay, 0);
    }
}

static void on_review(uv_timer_t *timer) {
    struct server *server = timer->loop->data;
    uint64_t reloads = reloader_status(server->service.reloader).successes;
    budget_review(&server->service.budget, reloads != server->reloads_seen);
    server->reloads_seen = reloads;
}

/* Returns 0 or libuv's error. */
static int start_handles(struct server *server) {
    uv_signal_t *handles[] = {&server->hangup, &server->terminate, &server->interrupt};
    const int numbers[] = {SIGHUP, SIGTERM, SIGINT};
    server->uv.data = server;
    uv_timer_init(&server->uv, &server->drain);
    uv_timer_init(&server->uv, &server->review);
    uv_timer_start(&server->review, on_review, REVIEW_MS, REVIEW_MS);
    int failure = uv_async_init(&server->uv, &server->service.socket_closed, on_socket_closed);
    for (size_t i = 0; i < COUNT_OF(handles) && !failure; i++) {
        failure = uv_signal_init(&server->uv, handles[i]);
        if (!failure)
            failure = uv_signal_start(handles[i], on_signal, numbers[i]);
    }
    return failure;
}

static bool start_loops(struct server *server, struct arena *arena, struct error *err) {
    struct service *service = &server->service;
    service->loops = arena_alloc(arena, service->settings.workers, sizeof *service->loops, err);
    if (!service->loops)
        return false;
    for (; server->loops_started < service->settings.workers; server->loops_started++)
        if (!loop_start(&service->loops[server->loops_started], service, err))
            return false;
    return true;
}

static bool run_until_drained(struct server *server, struct arena *arena, struct error *err) {
    int failure = start_handles(server);
    if (failure)
        return fail(err, ERROR_SYSTEM, "cannot watch for signals: %s", uv_strerror(failure));
    if (!start_loops(server, arena, err) || !listeners_start(&server->listeners, &server->uv, err))
        return false;
    const struct registry *registry = reloader_acquire(server->service.reloader);
    print_banner(&server->listeners, registry);
    registry_release(registry);
    if (!log_start(err))
        return false;
    uv_run(&server->uv, UV_RUN_DEFAULT);
    log_info("stopped");
    return true;
}

static bool serve(struct server *server, struct arena *arena, struct error *err) {
    int failure = uv_loop_init(&server->uv);
    if (failure)
        return fail(err, ERROR_SYSTEM, "cannot start an event loop: %s", uv_strerror(failure));
    bool ok = run_until_drained(server, arena, err);
    while (server->loops_started > 0)
        loop_stop(&server->service.loops[--server->loops_started]);
    close_uv_loop(&server->uv);
    return ok;
}

static bool load_and_serve(struct server *server, struct arena *arena, struct error *err) {
    struct service *service = &server->service;
    service->reloader = reloader_start(&service->settings.registry, &service->budget.models, err);
    if (!service->reloader)
        return false;
    budget_review(&service->budget, false);
    bool ok = serve(server, arena, err);
    /* A reload that is stuck in a download must not keep the process alive. */
    if (!reloader_stop(service->reloader, LAST_LOAD_SECONDS)) {
        if (!ok)
            log_error("%s", err->message);
        stop_now(server, ok ? 0 : 1);
    }
    return ok;
}

bool serve_command(char **arguments, struct arena *arena, struct error *err) {
    struct server *server = arena_zalloc(arena, 1, sizeof *server, err);
    if (!server)
        return false;
    struct service *service = &server->service;
    bool has_settings = settings_read(&service->settings, arguments, arena, err);
    log_set_format(service->settings.json_log ? LOG_JSON : LOG_TEXT); /* Also for the report of a bad setting. */
    if (!has_settings || !budget_open(&service->budget, &service->settings, err))
        return false;
    signal(SIGHUP, SIG_IGN); /* Until there is something to reload. */
    bool ok = work_prepare(service, arena, err) && listeners_bind(&server->listeners, service, arena, err) &&
              load_and_serve(server, arena, err);
    listeners_close(&server->listeners);
    log_stop();
    work_release(service);
    budget_close(&service->budget);
    return ok;
}
