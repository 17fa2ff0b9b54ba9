#include "server/http/connection.h"

#include "server/clock.h"
#include "server/http/call.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>

enum {
    /* A connection has stalled if in this long it has neither changed stage nor moved this many bytes. */
    STALL_MS = 100,
    PROGRESS_BYTES = 8192,
    /* What a client gets to read a refusal in, or to send the request that will be refused. */
    LAST_WORD_MS = 1000,
    DISCARD_BLOCK = 128 << 10,
    DISCARDED_AT_ONCE = 1 << 20,
};

static void open_connection(struct loop *loop, struct MHD_Connection *mhd, void **context) {
    struct connection *connection = malloc(sizeof *connection); /* Part of CONNECTION_COST. */
    int fd = MHD_get_connection_info(mhd, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    *context = connection;
    if (!connection) {
        shutdown(fd, SHUT_RDWR);
        return;
    }
    /* Ages differ by up to a quarter, so that connections made together do not all move together. */
    uint64_t now = clock_now();
    uint64_t age = from_ms(loop->service->settings.max_connection_age);
    uint64_t retire_at = age ? now + age - random_seed() % (age / 4) : UINT64_MAX;
    *connection = (struct connection){.loop = loop, .mhd = mhd, .fd = fd, .retire_at = retire_at};
    TAILQ_INSERT_TAIL(&loop->connections, connection, link);
    struct error ignored;
    bool is_seated = connection_take_seat(connection, &ignored);
    connection_enter(connection, STAGE_NEW, now);
    if (!is_seated)
        connection->deadline = now + from_ms(LAST_WORD_MS);
}

void connection_notify(void *loop, struct MHD_Connection *mhd, void **context,
                       enum MHD_ConnectionNotificationCode event) {
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        open_connection(loop, mhd, context);
        return;
    }
    struct connection *connection = *context;
    if (connection) {
        TAILQ_REMOVE(&connection->loop->connections, connection, link);
        connection->loop->service->seats -= connection->has_seat;
        free(connection);
    }
    loop_note_close(loop);
}

bool connection_take_seat(struct connection *connection, struct error *err) {
    if (likely(connection->has_seat))
        return true;
    struct service *service = connection->loop->service;
    size_t limit = service->settings.max_connections;
    size_t seats = service->seats;
    while (seats < limit && !connection->has_seat)
        connection->has_seat = atomic_compare_exchange_weak(&service->seats, &seats, seats + 1);
    return connection->has_seat ||
           fail(err, ERROR_OVERLOADED, "all %zu connections that --max-connections allows are busy; try again", limit);
}

static void note_progress(struct connection *connection, uint64_t now) {
    connection->progressed_at = now;
    connection->moved = 0;
    TAILQ_REMOVE(&connection->loop->connections, connection, link);
    TAILQ_INSERT_TAIL(&connection->loop->connections, connection, link);
}

void connection_note_bytes(struct connection *connection, size_t count) {
    connection->moved += count;
    if (connection->moved >= PROGRESS_BYTES)
        note_progress(connection, connection->loop->round_started);
}

static uint64_t time_allowed(const struct settings *settings, enum stage stage) {
    switch (stage) {
    case STAGE_NEW:
    case STAGE_READING:
    case STAGE_LINGERING:
        return settings->read_timeout;
    case STAGE_IDLE:
        return settings->idle_timeout;
    case STAGE_WRITING:
        return settings->write_timeout;
    default:
        return UINT64_MAX;
    }
}

void connection_enter(struct connection *connection, enum stage stage, uint64_t now) {
    connection->stage = stage;
    connection->checked = false;
    connection->deadline = now + from_ms(time_allowed(&connection->loop->service->settings, stage));
    note_progress(connection, now);
}

bool connection_is_retiring(const struct connection *connection, uint64_t now) {
    return now >= connection->retire_at || !connection->has_seat || connection->loop->service->phase != PHASE_SERVING;
}

enum input { INPUT_NONE, INPUT_WAITING, INPUT_ENDED };

static enum input peek(const struct connection *connection) {
    char byte;
    ssize_t size = recv(connection->fd, &byte, 1, MSG_PEEK | MSG_DONTWAIT);
    if (size < 0 && errno == EAGAIN)
        return INPUT_NONE;
    return size > 0 ? INPUT_WAITING : INPUT_ENDED;
}

/* With MSG_TRUNC, TCP copies nothing. */
size_t connection_discard_input(const struct connection *connection) {
    char unused[DISCARD_BLOCK];
    size_t total = 0;
    for (ssize_t size; total < DISCARDED_AT_ONCE; total += (size_t)size)
        if ((size = recv(connection->fd, unused, sizeof unused, MSG_TRUNC | MSG_DONTWAIT)) <= 0)
            break;
    return total;
}

bool connection_is_abandoned(const struct connection *connection) {
    return peek(connection) == INPUT_ENDED;
}

/* The daemon sees the hang-up and does the rest. An unread reply is dropped, or the kernel would go on holding it. */
static void hang_up(struct connection *connection) {
    if (connection->stage == STAGE_WRITING)
        setsockopt(connection->fd, SOL_SOCKET, SO_LINGER, &(struct linger){.l_onoff = 1}, sizeof(struct linger));
    shutdown(connection->fd, SHUT_RDWR);
    connection->stage = STAGE_CLOSING;
    connection->deadline = UINT64_MAX;
}

static bool has_stalled(const struct connection *connection, uint64_t now) {
    return now >= connection->progressed_at + from_ms(STALL_MS);
}

static bool is_between_requests(const struct connection *connection) {
    return connection->stage == STAGE_NEW || connection->stage == STAGE_IDLE;
}

static void pass_deadline(struct connection *connection, uint64_t now) {
    if (connection->stage == STAGE_READING && connection->call) {
        call_time_out(connection->call);
        connection->deadline = now + from_ms(LAST_WORD_MS);
    } else {
        hang_up(connection);
    }
}

/* libmicrohttpd misses the end of a stream that arrives together with its last bytes, so a stall is checked for one. */
static bool is_finished(struct connection *connection, bool closing) {
    if (connection->stage == STAGE_LINGERING && closing)
        return peek(connection) != INPUT_WAITING;
    if (connection->stage == STAGE_READING || connection->stage == STAGE_LINGERING)
        return connection_is_abandoned(connection);
    if (!is_between_requests(connection) || (connection->checked && !closing))
        return false;
    connection->checked = true;
    enum input input = peek(connection);
    return input == INPUT_ENDED || (closing && input == INPUT_NONE);
}

void connections_sweep(struct loop *loop) {
    uint64_t now = clock_now();
    bool closing = loop->service->phase == PHASE_CLOSING;
    struct connection *next = TAILQ_FIRST(&loop->connections);
    for (struct connection *connection; (connection = next);) {
        next = TAILQ_NEXT(connection, link);
        if (now >= connection->deadline)
            pass_deadline(connection, now);
        else if (has_stalled(connection, now) && is_finished(connection, closing))
            hang_up(connection);
    }
}

/* Bytes that wait to be read mean that the loop was slow, not the client. */
static bool can_give_way(const struct connection *connection) {
    if (connection->stage == STAGE_WORKING || connection->stage == STAGE_CLOSING)
        return false;
    return !is_between_requests(connection) || peek(connection) != INPUT_WAITING;
}

void connections_make_room(struct loop *loop) {
    uint64_t now = clock_now();
    struct connection *connection = TAILQ_FIRST(&loop->connections);
    while (connection && has_stalled(connection, now) && !can_give_way(connection))
        connection = TAILQ_NEXT(connection, link);
    if (connection && has_stalled(connection, now) && atomic_exchange(&loop->service->seat_wanted, false)) {
        loop->service->evictions++;
        hang_up(connection);
    }
}
