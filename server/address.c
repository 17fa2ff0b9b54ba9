#include "server/address.h"

#include "lib/base/span.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static bool parse_path(const char *path, struct address *address, struct error *err) {
    *address = (struct address){.local.sun_family = AF_UNIX, .size = sizeof address->local};
    size_t size = strlen(path);
    if (size == 0 || size >= sizeof address->local.sun_path)
        return fail(err, ERROR_BAD_REQUEST, "unix:%s: a socket's path must have 1 to %zu bytes", path,
                    sizeof address->local.sun_path - 1);
    memcpy(address->local.sun_path, path, size);
    return true;
}

static bool is_port(const char *text) {
    return text[0] && !text[strspn(text, "0123456789")] && strtoul(text, NULL, 10) <= UINT16_MAX;
}

bool address_parse(const char *text, struct address *address, struct error *err) {
    if (span_starts_with(span_of(text), SPAN("unix:")))
        return parse_path(text + strlen("unix:"), address, err);
    const char *colon = strrchr(text, ':');
    if (!colon || !is_port(colon + 1))
        return fail(err, ERROR_BAD_REQUEST, "\"%s\" is not an address: write HOST:PORT or unix:PATH", text);
    struct span host = {text, (size_t)(colon - text)};
    if (span_starts_with(host, SPAN("[")) && span_ends_with(host, SPAN("]")))
        host = span_slice(host, 1, host.size - 1);
    char name[NI_MAXHOST] = "0.0.0.0";
    if (host.size > 0)
        snprintf(name, sizeof name, "%.*s", (int)host.size, host.data);

    struct addrinfo *found = NULL;
    int failure = getaddrinfo(name, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure)
        return fail(err, ERROR_SYSTEM, "cannot resolve %s: %s", name, gai_strerror(failure));
    /* Of a name with both kinds, such as localhost, IPv4 is the one that every client tries. */
    const struct addrinfo *chosen = found;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    *address = (struct address){.size = chosen->ai_addrlen};
    memcpy(address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    return true;
}

const char *address_format(const struct address *address, char text[ADDRESS_TEXT_SIZE]) {
    char host[INET6_ADDRSTRLEN];
    if (address->any.sa_family == AF_INET)
        snprintf(text, ADDRESS_TEXT_SIZE, "%s:%d", inet_ntop(AF_INET, &address->v4.sin_addr, host, sizeof host),
                 ntohs(address->v4.sin_port));
    else if (address->any.sa_family == AF_INET6)
        snprintf(text, ADDRESS_TEXT_SIZE, "[%s]:%d", inet_ntop(AF_INET6, &address->v6.sin6_addr, host, sizeof host),
                 ntohs(address->v6.sin6_port));
    else
        snprintf(text, ADDRESS_TEXT_SIZE, "unix:%.*s", (int)sizeof address->local.sun_path, address->local.sun_path);
    return text;
}

struct address address_to_reach(struct address address) {
    if (address.any.sa_family == AF_INET && address.v4.sin_addr.s_addr == htonl(INADDR_ANY))
        address.v4.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    if (address.any.sa_family == AF_INET6 && IN6_IS_ADDR_UNSPECIFIED(&address.v6.sin6_addr))
        address.v6.sin6_addr = in6addr_loopback;
    return address;
}

int address_connect(const struct address *address, uint64_t timeout_ms) {
    int fd = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    struct timeval timeout = {(time_t)(timeout_ms / 1000), (suseconds_t)(timeout_ms % 1000 * 1000)};
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    if (connect(fd, &address->any, address->size) == 0)
        return fd;
    int reason = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    errno = reason;
    return -1;
}
