/* Socket addresses as users write them: HOST:PORT, [IPV6]:PORT, :PORT for every IPv4 address, or unix:PATH. */
#pragma once

#include "lib/base/error.h"

#include <netinet/in.h>
#include <stdint.h>
#include <sys/socket.h>
#include <sys/un.h>

struct address {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
        struct sockaddr_un local;
    };
    socklen_t size;
};

enum { ADDRESS_TEXT_SIZE = 128 };

MUST_USE bool address_parse(const char *text, struct address *address, struct error *err);

/* Writes the numeric form, and returns `text`. */
const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE]);

/* Where a client on this machine finds a server that listens on `address`. */
struct address address_to_reach(struct address address);

/* Returns a blocking socket, whose every operation gives up after the timeout, or -1 with errno set. */
int address_connect(const struct address *address, uint64_t timeout_ms);
