#include "server/http/loop.h"

#include "server/address.h"
#include "server/clock.h"
#include "server/http/call.h"
#include "server/http/connection.h"
#include "server/http/work.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

/* While the daemon has work it runs again without a visit to libuv, which would cost a system call, for this long. */
enum { BURST_NANOSECONDS = 100000 };

static void on_more_to_do(uv_idle_t *idle);

/* Deadlines are ours, so the daemon has a timeout only when it has work left. */
static void run_daemon(struct loop *loop) {
    uint64_t started = loop->round_started = clock_now();
    MHD_UNSIGNED_LONG_LONG timeout;
    uv_idle_stop(&loop->more_to_do);
    while (MHD_run(loop->daemon) == MHD_YES && MHD_get_timeout(loop->daemon, &timeout) == MHD_YES) {
        loop->round_started = clock_now();
        if (loop->round_started - started > BURST_NANOSECONDS) {
            loop_nudge(loop);
            return;
        }
    }
}

static void on_more_to_do(uv_idle_t *idle) {
    run_daemon(idle->loop->data);
}

static void on_daemon_ready(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    run_daemon(poll->loop->data);
}

void loop_nudge(struct loop *loop) {
    uv_idle_start(&loop->more_to_do, on_more_to_do);
}

static void on_sweep(uv_timer_t *timer) {
    struct loop *loop = timer->loop->data;
    work_advance_queues(loop);
    connections_sweep(loop);
    if (TAILQ_EMPTY(&loop->connections))
        uv_timer_stop(timer);
}

void loop_note_close(struct loop *loop) {
    struct service *service = loop->service;
    loop->closes++;
    loop->sockets--;
    service->sockets--;
    if (service->watching_closes)
        uv_async_send(&service->socket_closed);
}

static void adopt(struct loop *loop, int fd) {
    struct address peer = {.size = sizeof peer.local};
    size_t closes = loop->closes;
    getpeername(fd, &peer.any, &peer.size);
    /* On failure the daemon closes the socket, and may or may not say so. */
    if (MHD_add_connection(loop->daemon, fd, &peer.any, peer.size) != MHD_YES && loop->closes == closes)
        loop_note_close(loop);
    if (!uv_is_active((uv_handle_t *)&loop->sweep))
        uv_timer_start(&loop->sweep, on_sweep, SWEEP_MS, SWEEP_MS);
    loop_nudge(loop);
}

static void on_inbox(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    struct loop *loop = poll->loop->data;
    int messages[64];
    ssize_t size = read(loop->inbox[0], messages, sizeof messages);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *messages; i++) {
        if (messages[i] == LOOP_MAKE_ROOM)
            connections_make_room(loop);
        else if (messages[i] == LOOP_SWEEP)
            connections_sweep(loop);
        else if (messages[i] == LOOP_STOP)
            uv_stop(&loop->uv);
        else
            adopt(loop, messages[i]);
    }
}

static void post(struct loop *loop, int message) {
    while (write(loop->inbox[1], &message, sizeof message) < 0 && errno == EINTR)
        continue;
}

void loop_give(struct loop *loop, int fd) {
    loop->sockets++;
    loop->service->sockets++;
    post(loop, fd);
}

void loop_tell(struct loop *loop, enum loop_message message) {
    post(loop, message);
}

static void close_handle(uv_handle_t *handle, void *unused) {
    (void)unused;
    uv_close(handle, NULL);
}

void close_uv_loop(uv_loop_t *uv) {
    uv_walk(uv, close_handle, NULL);
    uv_run(uv, UV_RUN_DEFAULT);
    uv_loop_close(uv);
}

static void run_thread(void *argument) {
    struct loop *loop = argument;
    uv_run(&loop->uv, UV_RUN_DEFAULT);
}

/* Paths are matched as they were sent: decoding them first would turn %2F into a separator and cut them at %00. */
static size_t leave_escaped(void *unused, struct MHD_Connection *connection, char *text) {
    (void)unused, (void)connection;
    return strlen(text);
}

static struct MHD_Daemon *start_daemon(struct loop *loop) {
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_NO_LISTEN_SOCKET, 0, NULL, NULL, call_continue, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)INT_MAX,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_BUFFER_SIZE,
        MHD_OPTION_NOTIFY_CONNECTION, connection_notify, loop,
        MHD_OPTION_URI_LOG_CALLBACK, call_begin, NULL,
        MHD_OPTION_NOTIFY_COMPLETED, call_end, NULL,
        MHD_OPTION_UNESCAPE_CALLBACK, leave_escaped, NULL,
        MHD_OPTION_END);
    // clang-format on
}

static int watch(struct loop *loop, uv_poll_t *poll, int fd, uv_poll_cb on_ready) {
    int failure = uv_poll_init(&loop->uv, poll, fd);
    return failure ? failure : uv_poll_start(poll, UV_READABLE, on_ready);
}

/* Returns 0 or libuv's error. */
static int start_handles(struct loop *loop) {
    loop->uv.data = loop;
    uv_idle_init(&loop->uv, &loop->more_to_do);
    uv_timer_init(&loop->uv, &loop->sweep);
    loop->daemon = start_daemon(loop);
    if (!loop->daemon || pipe2(loop->inbox, O_CLOEXEC) != 0)
        return errno ? uv_translate_sys_error(errno) : UV_UNKNOWN;
    int daemon_fd = MHD_get_daemon_info(loop->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    int failure = watch(loop, &loop->daemon_poll, daemon_fd, on_daemon_ready);
    if (!failure)
        failure = watch(loop, &loop->inbox_poll, loop->inbox[0], on_inbox);
    return failure ? failure : uv_thread_create(&loop->thread, run_thread, loop);
}

static void release(struct loop *loop) {
    close_uv_loop(&loop->uv);
    if (loop->daemon)
        MHD_stop_daemon(loop->daemon);
    close(loop->inbox[0]);
    close(loop->inbox[1]);
    word_caches_release(&loop->caches);
    arena_release(&loop->tally.arena);
}

bool loop_start(struct loop *loop, struct service *service, struct error *err) {
    *loop = (struct loop){
        .service = service,
        .tally.arena.memory = &loop->small_requests,
        .inbox = {-1, -1},
        .small_requests = {.parent = &service->budget.all, .prepaid = service->budget.loop_share},
        .caches.budget = &service->budget.caches,
    };
    TAILQ_INIT(&loop->connections);
    for (size_t i = 0; i < LANE_COUNT; i++)
        TAILQ_INIT(&loop->lanes[i].waiting);
    int failure = uv_loop_init(&loop->uv);
    if (!failure) {
        failure = start_handles(loop);
        if (failure)
            release(loop);
    }
    return !failure || fail(err, ERROR_SYSTEM, "cannot start an event loop: %s", uv_strerror(failure));
}

void loop_stop(struct loop *loop) {
    loop_tell(loop, LOOP_STOP);
    uv_thread_join(&loop->thread);
    release(loop);
}
