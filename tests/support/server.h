/* The real server, from $TOKSERVE_BINARY, on a free port, and a plain HTTP client for it. Anything unexpected fails the
 * test. What these return lasts until the test ends.
 *
 *     struct test_server *server = START_SERVER("byt5", "--max-rows", "2");
 *     struct http_reply reply = http_post(server, "/v1/pipelines/byt5", "{\"inputs\": [\"Hi\"]}");
 *     server_stop(server);
 */
#pragma once

#include "lib/base/span.h"
#include "server/address.h"
#include "tests/support/command.h"

#include <jansson.h>
#include <sys/types.h>

struct test_server {
    pid_t pid;
    struct address address;
    int output; /* A file of its standard output and error. */
};

/* The arguments follow `serve`. This waits until the server listens. */
#define START_SERVER(...) server_start((const char *const[]){__VA_ARGS__, NULL})
struct test_server *server_start(const char *const *arguments);

/* Sends SIGTERM and expects status 0, which under the sanitizers also means that nothing leaked. */
void server_stop(struct test_server *server);

/* Starts any command of the binary, adding no argument and waiting for nothing. */
#define SPAWN_TOKSERVE(...) server_spawn((const char *const[]){__VA_ARGS__, NULL})
struct test_server *server_spawn(const char *const *arguments);

/* Gives the exit status, or 128 and the signal. */
int server_wait(struct test_server *server);

const char *server_output(const struct test_server *server);

/* Waits until the output holds `text`, and returns the output from there on. */
const char *server_await_output(const struct test_server *server, const char *text);

/* A sample of /metrics, such as `tokserve_rows_total{pipeline="byt5"}`. One that is absent is 0. */
double server_metric(const struct test_server *server, const char *sample);
void server_await_metric(const struct test_server *server, const char *sample, double value);

struct http_reply {
    unsigned status;  /* 0 if the connection ended without a reply. */
    const char *head; /* The status line and the headers. */
    const char *body; /* With a NUL behind it. */
    size_t size;
};

/* Each of these uses a connection of its own. `headers` is "" or lines that end in "\r\n". */
struct http_reply http_get(const struct test_server *server, const char *path);
struct http_reply http_post(const struct test_server *server, const char *path, const char *body);
struct http_reply http_request(const struct test_server *server, const char *method, const char *path,
                               const char *headers, struct span body);

/* For tests of connections. */
int http_connect(const struct test_server *server);
void http_write(int fd, struct span bytes);
void http_send(int fd, const char *method, const char *path, const char *headers, struct span body);
struct http_reply http_receive(int fd);

/* NULL if absent. */
const char *http_header(struct http_reply reply, const char *name);
json_t *http_json(struct http_reply reply);

/* Expects an error reply with this status and code, whose message holds `words`. */
void http_expect_error(struct http_reply reply, unsigned status, const char *code, const char *words);

/* `first`, then `middle` `count` times, then `last`. */
const char *repeated(const char *first, const char *middle, size_t count, const char *last);
void pause_ms(unsigned milliseconds);
