#include "server/http/listener.h"

#include "server/clock.h"
#include "server/http/loop.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    RETRY_MS = 10,
    PATIENCE_MS = 500, /* How long newcomers wait in the backlog for a seat before they are refused. */
    MAX_REFUSED = 64,  /* Sockets open at once only to be told that there is no seat. */
};

/* A server that was killed leaves its socket's file behind. One that is still loading refuses a stream just the same,
 * but a datagram socket tells them apart: it gets EPROTOTYPE from any stream socket that is bound. */
static void remove_if_stale(const struct address *address) {
    struct stat status;
    if (lstat(address->local.sun_path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return;
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    if (connect(fd, &address->any, address->size) != 0 && errno == ECONNREFUSED)
        unlink(address->local.sun_path);
    close(fd);
}

static bool cannot_listen(const struct address *address, struct error *err) {
    int reason = errno;
    char text[ADDRESS_TEXT_SIZE];
    return fail(err, ERROR_SYSTEM, "cannot listen on %s: %s; choose another address with --listen",
                address_format(address, text), strerror(reason));
}

static bool bind_one(struct listener *listener, const char *text, struct error *err) {
    struct address *address = &listener->address;
    if (!address_parse(text, address, err))
        return fail_in(err, "--listen");
    if (address->any.sa_family == AF_UNIX)
        remove_if_stale(address);
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return cannot_listen(address, err);
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(fd, &address->any, address->size) != 0 || getsockname(fd, &address->any, &address->size) != 0) {
        cannot_listen(address, err);
        close(fd);
        return false;
    }
    listener->fd = fd;
    return true;
}

bool listeners_bind(struct listeners *listeners, struct service *service, struct arena *arena, struct error *err) {
    const text_list *addresses = &service->settings.addresses;
    *listeners = (struct listeners){.service = service};
    if (addresses->count == 0)
        return fail(err, ERROR_BAD_REQUEST, "--listen: expected an address");
    listeners->each = arena_zalloc(arena, addresses->count, sizeof *listeners->each, err);
    if (!listeners->each)
        return false;
    for (; listeners->count < addresses->count; listeners->count++)
        if (!bind_one(&listeners->each[listeners->count], addresses->data[listeners->count], err))
            return false;
    return true;
}

static bool accept_one(struct service *service, const struct listener *listener) {
    int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd < 0)
        return false;
    struct loop *lightest = &service->loops[0];
    for (size_t i = 1; i < service->settings.workers; i++)
        if (service->loops[i].sockets < lightest->sockets)
            lightest = &service->loops[i];
    loop_give(lightest, fd);
    return true;
}

static void on_retry(uv_timer_t *timer) {
    listeners_resume(timer->data);
}

static void pause_accepting(struct listeners *listeners) {
    for (size_t i = 0; i < listeners->count; i++)
        uv_poll_stop(&listeners->each[i].poll);
    uv_timer_start(&listeners->retry, on_retry, RETRY_MS, 0);
}

/* With every seat taken, asks the loops for one. Returns whether it is time to accept the newcomer and refuse it. */
static bool ask_for_seat(struct listeners *listeners) {
    struct service *service = listeners->service;
    uint64_t now = clock_now();
    if (now - listeners->full_at > from_ms(PATIENCE_MS))
        listeners->full_since = now;
    listeners->full_at = now;
    service->watching_closes = true;
    service->seat_wanted = true;
    for (size_t i = 0; i < service->settings.workers; i++)
        loop_tell(&service->loops[i], LOOP_MAKE_ROOM);
    return now - listeners->full_since > from_ms(PATIENCE_MS) &&
           service->sockets < service->settings.max_connections + MAX_REFUSED;
}

static void on_newcomer(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    struct listeners *listeners = poll->data;
    struct service *service = listeners->service;
    bool has_seat = service->sockets < service->settings.max_connections;
    if (has_seat) {
        listeners->full_at = 0;
        service->seat_wanted = false;
        service->watching_closes = false;
    }
    if (!(has_seat || ask_for_seat(listeners)) ||
        (!accept_one(service, CONTAINER_OF(poll, struct listener, poll)) && errno != EAGAIN && errno != ECONNABORTED))
        pause_accepting(listeners);
}

void listeners_resume(struct listeners *listeners) {
    for (size_t i = 0; i < listeners->count; i++)
        uv_poll_start(&listeners->each[i].poll, UV_READABLE, on_newcomer);
}

bool listeners_start(struct listeners *listeners, uv_loop_t *main_loop, struct error *err) {
    for (size_t i = 0; i < listeners->count; i++)
        if (listen(listeners->each[i].fd, SOMAXCONN) != 0)
            return cannot_listen(&listeners->each[i].address, err);
    for (size_t i = 0; i < listeners->count; i++) {
        uv_poll_init(main_loop, &listeners->each[i].poll, listeners->each[i].fd);
        listeners->each[i].poll.data = listeners;
    }
    uv_timer_init(main_loop, &listeners->retry);
    listeners->retry.data = listeners;
    listeners->started = true;
    listeners_resume(listeners);
    return true;
}

void listeners_close(struct listeners *listeners) {
    for (size_t i = 0; i < listeners->count; i++) {
        struct listener *listener = &listeners->each[i];
        if (listeners->started) {
            uv_poll_stop(&listener->poll);
            for (size_t n = 0; n < SOMAXCONN && accept_one(listeners->service, listener);)
                n++;
        }
        /* Once the socket is closed, the path may be a successor's. */
        if (listener->address.any.sa_family == AF_UNIX)
            unlink(listener->address.local.sun_path);
        close(listener->fd);
    }
    listeners->count = 0;
}
