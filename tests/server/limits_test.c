#include "tests/server/byt5.h"

#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGE_MEMORY "tokserve_memory_bytes{use=\"large_requests\"}"
#define GONE "tokserve_requests_total{pipeline=\"byt5\",status=\"499\"}"

Test(limits, each_refusal_names_its_flag) {
    struct test_server *server =
        START_SERVER("byt5", "--max-body", "1000", "--max-rows", "3", "--max-depth", "4", "--max-output", "10KiB");
    expect_hi(http_post(server, BYT5, repeated(HI, " ", 1000 - strlen(HI), "")));
    http_expect_error(http_post(server, BYT5, repeated(HI, " ", 1001 - strlen(HI), "")), 413, "too_large",
                      "--max-body");
    expect_batch(post_batch(server, 3), 3);
    http_expect_error(post_batch(server, 4), 413, "too_large", "--max-rows");
    http_expect_error(http_post(server, BYT5, "{\"inputs\": [\"a\"], \"parameters\": {\"x\": [[[[[1]]]]]}}"), 413,
                      "too_large", "--max-depth");
    const char *padded = "{\"inputs\": [\"a\"], \"parameters\": {\"padding\": \"max_length\", \"max_length\": 9000}}";
    http_expect_error(http_post(server, BYT5, padded), 413, "too_large", "--max-output");
    server_stop(server);
}

Test(limits, a_client_that_is_still_uploading_reads_the_refusal) {
    struct test_server *server = START_SERVER("byt5", "--max-body", "100KiB");
    http_expect_error(post_batch(server, 40000), 413, "too_large", "--max-body");
    http_expect_error(post_batch(server, 200000), 413, "too_large", "--max-body");

    int fd = http_connect(server);
    http_write(fd, SPAN("POST " BYT5 " HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n"));
    http_write(fd, span_of(repeated("100000\r\n", "x", 0x100000, "\r\n0\r\n\r\n")));
    http_expect_error(http_receive(fd), 413, "too_large", "--max-body");
    server_stop(server);
}

Test(limits, a_refusal_does_not_wait_for_a_long_upload) {
    struct test_server *server = START_SERVER("byt5", "--max-body", "1000");
    int huge = http_connect(server);
    http_write(huge, post_head(1000000000000, ""));
    http_expect_error(http_receive(huge), 413, "too_large", "--max-body");
    close(huge);

    int asking = http_connect(server);
    http_write(asking, post_head(1001, "Expect: 100-continue\r\n"));
    http_expect_error(http_receive(asking), 413, "too_large", "--max-body");

    int welcome = http_connect(server);
    http_write(welcome, post_head(strlen(HI), "Expect: 100-continue\r\n"));
    cr_assert_eq(http_receive(welcome).status, 100);
    http_write(welcome, SPAN(HI));
    expect_hi(http_receive(welcome));
    server_stop(server);
}

Test(limits, what_can_never_fit_in_memory_is_too_large) {
    struct test_server *server = START_SERVER("byt5", "--memory-limit", "48MiB", "--workers", "2");
    int fd = http_connect(server);
    http_write(fd, post_head(40 << 20, ""));
    http_expect_error(http_receive(fd), 413, "too_large", "--memory-limit");
    close(fd);
    http_expect_error(post_batch(server, 60000), 413, "too_large", "memory");
    server_await_metric(server, LARGE_MEMORY, 0); /* Its memory is freed after its reply has left. */
    expect_batch(post_batch(server, 5000), 5000);
    server_await_metric(server, LARGE_MEMORY, 0);
    server_stop(server);
}

/* Sends just enough of a body for the server to reserve all of it. */
static int begin_upload(const struct test_server *server, size_t size) {
    int fd = http_connect(server);
    http_write(fd, post_head(size, ""));
    http_write(fd, batch(1000));
    for (int tries = 0; server_metric(server, LARGE_MEMORY) == 0; tries++) {
        cr_assert_lt(tries, 1000);
        pause_ms(10);
    }
    return fd;
}

Test(limits, a_slow_upload_leaves_room_for_small_pooled_requests) {
    struct test_server *server = START_SERVER("byt5", "--memory-limit", "256MiB", "--workers", "1");
    int upload = begin_upload(server, 60000000);
    expect_batch(post_batch(server, 300), 300);
    expect_batch(post_batch(server, 5000), 5000);
    http_expect_error(post_batch(server, 40000), 503, "out_of_memory", "--memory-limit");
    close(upload);
    server_stop(server);
}

Test(limits, what_cannot_fit_now_is_shed_and_small_requests_go_on) {
    struct test_server *server = START_SERVER("byt5", "--memory-limit", "48MiB", "--workers", "1");
    int hog = begin_upload(server, 12 << 20);
    struct http_reply reply = post_batch(server, 5000);
    http_expect_error(reply, 503, "out_of_memory", "--memory-limit");
    cr_assert_str_eq(http_header(reply, "Retry-After"), "1");
    expect_batch(post_batch(server, 32), 32);

    close(hog);
    server_await_metric(server, LARGE_MEMORY, 0);
    expect_batch(post_batch(server, 5000), 5000);
    server_stop(server);
}

Test(limits, a_declared_size_reserves_nothing) {
    struct test_server *server = START_SERVER("byt5", "--memory-limit", "48MiB", "--workers", "1");
    int idler = http_connect(server);
    http_write(idler, post_head(12 << 20, ""));
    http_write(idler, SPAN("{"));
    expect_batch(post_batch(server, 5000), 5000);
    close(idler);
    server_stop(server);
}

enum { CROWD = 8 };

/* Has a crowd of requests, each one packet long and heavy to answer, reach the server in the same instant. */
static void send_crowd(const struct test_server *server, int fds[CROWD]) {
    for (size_t i = 0; i < CROWD; i++)
        fds[i] = http_connect(server);
    server_await_metric(server, "tokserve_connections{loop=\"0\"}", CROWD + 1);
    kill(server->pid, SIGSTOP);
    waitpid(server->pid, NULL, WUNTRACED);
    for (size_t i = 0; i < CROWD; i++)
        http_send(
            fds[i], "POST", BYT5, "",
            SPAN("{\"inputs\": [\"Hi\"], \"parameters\": {\"padding\": \"max_length\", \"max_length\": 3000000}}"));
}

static void expect_some_shed(struct test_server *server, const char *flag) {
    int fds[CROWD];
    send_crowd(server, fds);
    kill(server->pid, SIGCONT);
    size_t served = 0;
    for (size_t i = 0; i < CROWD; i++) {
        struct http_reply reply = http_receive(fds[i]);
        if (reply.status == 200) {
            served++;
            cr_assert(strstr(reply.body, "[[75,108,1,0,0,"));
        } else {
            http_expect_error(reply, 503, "overloaded", flag);
            cr_assert_str_eq(http_header(reply, "Retry-After"), "1");
        }
    }
    cr_assert(served > 0 && served < CROWD, "%zu were served", served);
    cr_assert_eq(server_metric(server, "tokserve_queued_requests"), 0);
    server_stop(server);
}

Test(limits, the_queue_is_bounded_in_size) {
    expect_some_shed(START_SERVER("byt5", "--workers", "1", "--max-queue", "1", "--queue-timeout", "1m"),
                     "--max-queue");
}

Test(limits, the_queue_is_bounded_in_time) {
    expect_some_shed(START_SERVER("byt5", "--workers", "1", "--queue-timeout", "1ms", "--large-queue-timeout", "1ms"),
                     "queue-timeout");
}

/* The reply to an upload's headers, which are sent as soon as one of a crowd has been answered. */
static struct http_reply offer_upload_in_crowd(const struct test_server *server) {
    int fds[CROWD];
    struct pollfd answers[CROWD];
    send_crowd(server, fds);
    for (size_t i = 0; i < CROWD; i++)
        answers[i] = (struct pollfd){fds[i], POLLIN};
    kill(server->pid, SIGCONT);
    int upload = http_connect(server);
    poll(answers, CROWD, -1);
    http_write(upload, post_head(16 << 20, "Expect: 100-continue\r\n"));
    struct http_reply reply = http_receive(upload);
    close(upload);
    for (size_t i = 0; i < CROWD; i++)
        close(fds[i]);
    server_await_metric(server, "tokserve_connections{loop=\"0\"}", 1);
    return reply;
}

Test(limits, an_upload_that_would_be_shed_is_refused_before_its_body_comes) {
    struct test_server *server = START_SERVER("byt5", "--workers", "1", "--max-queue", "1", "--queue-timeout", "1m");
    struct http_reply reply = {.status = 100};
    for (int tries = 0; tries < 20 && reply.status == 100; tries++) /* The queue may have emptied in between. */
        reply = offer_upload_in_crowd(server);
    http_expect_error(reply, 503, "overloaded", "--max-queue");
    server_stop(server);
}

Test(limits, work_for_a_client_that_has_gone_is_dropped) {
    struct test_server *server = START_SERVER("byt5", "--workers", "1");
    int fds[CROWD];
    send_crowd(server, fds);
    for (size_t i = 0; i < CROWD; i++)
        shutdown(fds[i], SHUT_WR);
    kill(server->pid, SIGCONT);
    for (size_t i = 0; i < CROWD; i++)
        expect_closed(fds[i]);
    server_await_metric(server, GONE, CROWD);
    server_await_metric(server, LARGE_MEMORY, 0);
    server_stop(server);
}
