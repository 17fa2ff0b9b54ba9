/* The load generator. It sends each prepared HTTP request once, over keep-alive connections to loopback, and does no
 * more with a reply than check its status and count its bytes. wrk would need a Lua call a request to vary the text. */
#include "loadtest/tools/clock.h"
#include "loadtest/tools/records.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>

enum { MAX_CONNECTIONS = 64, HEAD_CAPACITY = 2048, SILENCE_MS = 120000 };

struct connection {
    int socket;
    char head[HEAD_CAPACITY + 1];
    size_t head_size;
    size_t unread; /* Of the body; 0 until the head is complete. */
};

struct load {
    record_list requests;
    size_t sent, answered, reply_bytes;
    double deadline;
    size_t connection_count;
    struct connection connections[MAX_CONNECTIONS];
    struct pollfd watched[MAX_CONNECTIONS];
};

static bool open_connections(struct load *load, uint16_t port, struct error *err) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    for (size_t i = 0; i < load->connection_count; i++) {
        int fd = socket(AF_INET, SOCK_STREAM, 0);
        if (fd < 0 || setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) ||
            connect(fd, (struct sockaddr *)&address, sizeof address))
            return fail(err, ERROR_SYSTEM, "connecting to port %u: %s", port, strerror(errno));
        load->connections[i].socket = fd;
        load->watched[i] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    return true;
}

static bool send_next(struct load *load, const struct connection *connection, struct error *err) {
    if (load->sent == load->requests.count || clock_seconds(CLOCK_MONOTONIC) > load->deadline)
        return true;
    struct span request = load->requests.data[load->sent++];
    if (send(connection->socket, request.data, request.size, MSG_NOSIGNAL) != (ssize_t)request.size)
        return fail(err, ERROR_SYSTEM, "sending request %zu: %s", load->sent, strerror(errno));
    return true;
}

/* Sets `*complete` if the whole body came with the head. */
static bool read_head(struct load *load, struct connection *connection, bool *complete, struct error *err) {
    char *head = connection->head;
    ssize_t size = recv(connection->socket, head + connection->head_size, HEAD_CAPACITY - connection->head_size, 0);
    if (size <= 0)
        return fail(err, ERROR_SYSTEM, "the server closed a connection, or its headers are too long");
    connection->head_size += (size_t)size;
    head[connection->head_size] = '\0';
    const char *end = strstr(head, "\r\n\r\n");
    if (!end)
        return true;

    static const char LENGTH_FIELD[] = "\r\ncontent-length:";
    const char *length = strcasestr(head, LENGTH_FIELD);
    if (!span_starts_with(span_of(head), SPAN("HTTP/1.1 200")) || !length)
        return fail(err, ERROR_SYSTEM, "not a 200 with a length: %.12s %s", head, end + 4);
    size_t body_size = strtoul(length + sizeof LENGTH_FIELD - 1, NULL, 10);
    load->reply_bytes += body_size;
    connection->unread = (size_t)(end + 4 - head) + body_size - connection->head_size;
    connection->head_size = 0;
    *complete = connection->unread == 0;
    return true;
}

static bool receive(struct load *load, struct connection *connection, struct error *err) {
    bool complete = false;
    if (!connection->unread && !read_head(load, connection, &complete, err))
        return false;
    if (connection->unread) {
        /* MSG_TRUNC discards the bytes without copying them. */
        ssize_t size = recv(connection->socket, NULL, connection->unread, MSG_TRUNC | MSG_DONTWAIT);
        if (size < 0 && errno == EAGAIN)
            return true;
        if (size <= 0)
            return fail(err, ERROR_SYSTEM, "the server closed a connection inside a reply");
        connection->unread -= (size_t)size;
        complete = connection->unread == 0;
    }
    load->answered += complete;
    return !complete || send_next(load, connection, err);
}

static bool run(struct load *load, double seconds, struct error *err) {
    double started = clock_seconds(CLOCK_MONOTONIC), cpu_started = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    load->deadline = started + seconds;
    for (size_t i = 0; i < load->connection_count; i++)
        if (!send_next(load, &load->connections[i], err))
            return false;
    while (load->answered < load->sent) {
        if (poll(load->watched, load->connection_count, SILENCE_MS) <= 0)
            return fail(err, ERROR_TIMEOUT, "the server stopped answering");
        for (size_t i = 0; i < load->connection_count; i++)
            if (load->watched[i].revents && !receive(load, &load->connections[i], err))
                return false;
    }
    printf("{\"requests\": %zu, \"reply_bytes\": %zu, \"seconds\": %.6f, \"client_cpu_seconds\": %.6f}\n",
           load->answered, load->reply_bytes, clock_seconds(CLOCK_MONOTONIC) - started,
           clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_started);
    return true;
}

int main(int argc, char **argv) {
    static struct load load;
    load.connection_count = argc == 5 ? strtoul(argv[3], NULL, 10) : 0;
    if (load.connection_count < 1 || load.connection_count > MAX_CONNECTIONS) {
        fprintf(stderr, "usage: bench-client PORT REQUESTS CONNECTIONS SECONDS, with 1 to %d connections\n",
                MAX_CONNECTIONS);
        return 2;
    }
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    bool ok = records_read(argv[2], &arena, &load.requests, &err) &&
              open_connections(&load, (uint16_t)strtoul(argv[1], NULL, 10), &err) &&
              run(&load, strtod(argv[4], NULL), &err);
    if (!ok)
        fprintf(stderr, "bench-client: %s\n", err.message);
    arena_release(&arena);
    return !ok;
}
