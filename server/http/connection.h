/* A connection's stages, their deadlines, and giving way to newcomers. Deadlines are absolute, since a client that
 * trickles would never pass one that each byte renews. */
#pragma once

#include "server/http/loop.h"

enum { SWEEP_MS = 100 };

enum stage {
    STAGE_NEW,
    STAGE_IDLE,
    STAGE_READING,
    STAGE_WORKING, /* Suspended, while its request waits or is in the pool. */
    STAGE_WRITING,
    STAGE_LINGERING, /* Answered early, and discarding the upload, since closing would reset the client. */
    STAGE_CLOSING,
};

struct connection {
    TAILQ_ENTRY(connection) link;
    struct loop *loop;
    struct MHD_Connection *mhd;
    struct call *call; /* The request in progress, or NULL. */
    int fd;
    enum stage stage;
    bool has_seat;
    bool checked; /* For a client that has left, in this stage. */
    uint64_t deadline, retire_at;
    uint64_t progressed_at;
    size_t moved; /* Bytes since then. */
};

/* libmicrohttpd's callback for a connection's start and end. */
void connection_notify(void *loop, struct MHD_Connection *mhd, void **context,
                       enum MHD_ConnectionNotificationCode event);

void connection_enter(struct connection *connection, enum stage stage, uint64_t now);
void connection_note_bytes(struct connection *connection, size_t count);

/* Fails for a connection beyond --max-connections. */
MUST_USE bool connection_take_seat(struct connection *connection, struct error *err);

/* Whether the next reply should be its last. */
bool connection_is_retiring(const struct connection *connection, uint64_t now);

/* Drops what has arrived, behind libmicrohttpd's back, and returns its size. */
size_t connection_discard_input(const struct connection *connection);

/* Whether the client has closed its side. */
bool connection_is_abandoned(const struct connection *connection);

/* Enforces deadlines, and closes idle and stalled lingering connections once the server is closing. */
void connections_sweep(struct loop *loop);

/* Closes the longest stalled connection, if the listeners still want a seat. */
void connections_make_room(struct loop *loop);
