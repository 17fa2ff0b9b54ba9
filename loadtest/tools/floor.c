/* The floor: libmicrohttpd on a libuv loop, answering every request with the same bytes. No service built on these two
 * libraries can be faster. */
#include <arpa/inet.h>
#include <microhttpd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

struct floor {
    struct MHD_Daemon *daemon;
    uv_poll_t poll;
    uv_timer_t timer;
};

static enum MHD_Result answer(void *response, struct MHD_Connection *connection, const char *url, const char *method,
                              const char *version, const char *upload, size_t *upload_size, void **started) {
    (void)url, (void)method, (void)version, (void)upload;
    if (*started && !*upload_size)
        return MHD_queue_response(connection, MHD_HTTP_OK, response);
    *started = connection;
    *upload_size = 0;
    return MHD_YES;
}

static void on_timer(uv_timer_t *timer) {
    struct floor *floor = timer->data;
    MHD_run(floor->daemon);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(floor->daemon, &wait_ms) == MHD_YES)
        uv_timer_start(timer, on_timer, wait_ms, 0);
}

static void on_poll(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    on_timer(poll->data);
}

static struct MHD_Daemon *start_daemon(size_t reply_size, size_t connection_memory) {
    char *body = malloc(reply_size);
    if (!body)
        return NULL;
    memset(body, '0', reply_size);
    struct MHD_Response *response = MHD_create_response_from_buffer(reply_size, body, MHD_RESPMEM_MUST_COPY);
    free(body);
    if (!response || MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json") != MHD_YES)
        return NULL;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    return MHD_start_daemon(MHD_USE_EPOLL, 0, NULL, NULL, answer, response, MHD_OPTION_SOCK_ADDR, &address,
                            MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory, MHD_OPTION_END);
}

int main(int argc, char **argv) {
    if (argc != 3) {
        fputs("usage: bench-floor REPLY_BYTES CONNECTION_MEMORY_BYTES\n", stderr);
        return 2;
    }
    static struct floor floor;
    floor.daemon = start_daemon(strtoul(argv[1], NULL, 10), strtoul(argv[2], NULL, 10));
    if (!floor.daemon) {
        fputs("bench-floor: libmicrohttpd did not start\n", stderr);
        return 1;
    }
    uv_loop_t *loop = uv_default_loop();
    uv_timer_init(loop, &floor.timer);
    uv_poll_init(loop, &floor.poll, MHD_get_daemon_info(floor.daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd);
    floor.timer.data = &floor;
    floor.poll.data = &floor.timer;
    uv_poll_start(&floor.poll, UV_READABLE, on_poll);
    fprintf(stderr, "http://127.0.0.1:%u\n", MHD_get_daemon_info(floor.daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    return uv_run(loop, UV_RUN_DEFAULT);
}
