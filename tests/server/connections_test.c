#include "tests/server/byt5.h"

#include <poll.h>
#include <signal.h>
#include <unistd.h>

#define OPEN "tokserve_connections{loop=\"0\"}"

static bool is_readable(int fd, int milliseconds) {
    return poll(&(struct pollfd){fd, POLLIN}, 1, milliseconds) == 1;
}

Test(connections, they_are_dealt_evenly) {
    struct test_server *server = START_SERVER("byt5", "--workers", "4");
    int fd = -1;
    for (size_t i = 0; i < 8; i++)
        fd = http_connect(server);
    http_send(fd, "GET", "/metrics", "", SPAN(""));
    const char *metrics = http_receive(fd).body;
    for (int loop = 0; loop < 4; loop++)
        cr_assert(strstr(metrics, formatted("\ntokserve_connections{loop=\"%d\"} 2\n", loop)), "%s", metrics);
    server_stop(server);
}

Test(connections, trickling_does_not_put_off_the_read_deadline) {
    static const char *const STARTS[] = {"POST " BYT5 " HTTP/1.1\r\nX-Slow: ",
                                         "POST " BYT5 " HTTP/1.1\r\nContent-Length: 100000\r\n\r\n"};
    struct test_server *server = START_SERVER("byt5", "--read-timeout", "500ms");
    for (size_t i = 0; i < COUNT_OF(STARTS); i++) {
        int fd = http_connect(server);
        http_write(fd, span_of(STARTS[i]));
        for (int sent = 0; !is_readable(fd, 20); sent++) {
            cr_assert_lt(sent, 1000);
            http_write(fd, SPAN("a"));
        }
        http_expect_error(http_receive(fd), 408, "timeout", "--read-timeout");
        close(fd);
    }
    expect_closed(http_connect(server));
    server_stop(server);
}

Test(connections, an_unread_reply_has_a_deadline) {
    struct test_server *server = START_SERVER("byt5", "--write-timeout", "300ms");
    http_send(http_connect(server), "POST", BYT5, "", batch(40000));
    server_await_metric(server, "tokserve_requests_total{pipeline=\"byt5\",status=\"499\"}", 1);
    server_await_metric(server, "tokserve_memory_bytes{use=\"large_requests\"}", 0);
    server_stop(server);
}

Test(connections, an_idle_one_is_closed) {
    struct test_server *server = START_SERVER("byt5", "--idle-timeout", "100ms");
    int fd = http_connect(server);
    http_send(fd, "POST", BYT5, "", SPAN(HI));
    expect_hi(http_receive(fd));
    expect_closed(fd);
    server_stop(server);
}

Test(connections, an_old_one_is_closed_by_its_reply) {
    struct test_server *server = START_SERVER("byt5", "--max-connection-age", "20ms");
    int fd = http_connect(server);
    http_write(fd, post_head(strlen(HI), "Expect: 100-continue\r\n"));
    cr_assert_eq(http_receive(fd).status, 100);
    pause_ms(30);
    http_write(fd, SPAN(HI));
    struct http_reply reply = http_receive(fd);
    expect_hi(reply);
    cr_assert_str_eq(http_header(reply, "Connection"), "close");
    server_stop(server);
}

Test(connections, one_that_ends_with_its_last_bytes_is_noticed) {
    struct test_server *server = START_SERVER("byt5", "--workers", "1", "--read-timeout", "1h");
    const struct span parts[] = {SPAN("PO"), SPAN("POST / HTTP/1.1\r\nHo"), post_head(100, "")};
    kill(server->pid, SIGSTOP);
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        int fd = http_connect(server);
        http_write(fd, parts[i]);
        shutdown(fd, SHUT_WR);
    }
    kill(server->pid, SIGCONT);
    server_await_metric(server, OPEN, 1);
    server_stop(server);
}

Test(connections, stalled_ones_give_way) {
    struct test_server *server = START_SERVER("byt5", "--workers", "1", "--max-connections", "3");
    int reading = http_connect(server);
    http_write(reading, post_head(100, "Expect: 100-continue\r\n"));
    cr_assert_eq(http_receive(reading).status, 100);
    int idle = http_connect(server);
    int used = http_connect(server);
    http_send(used, "POST", BYT5, "", SPAN(HI));
    expect_hi(http_receive(used));

    const int stalled[] = {reading, idle, used};
    for (size_t i = 0; i < COUNT_OF(stalled); i++) {
        int fresh = http_connect(server);
        http_send(fresh, "POST", BYT5, "", SPAN(HI));
        expect_hi(http_receive(fresh));
        expect_closed(stalled[i]);
    }
    server_stop(server);
}

/* The seat's holder uploads all the while. If this test is kept off the CPU, the holder stalls and the newcomer is
 * served. */
static struct http_reply try_for_busy_seat(const struct test_server *server) {
    const struct span filler = span_of(repeated("", " ", 16384, ""));
    int holder = http_connect(server);
    http_write(holder, post_head(200 << 20, ""));
    int newcomer = http_connect(server);
    http_send(newcomer, "POST", BYT5, "", SPAN(HI));
    while (!is_readable(newcomer, 5))
        send(holder, filler.data, filler.size, MSG_NOSIGNAL);
    struct http_reply reply = http_receive(newcomer);
    close(holder);
    close(newcomer);
    return reply;
}

Test(connections, when_all_are_busy_a_newcomer_is_told) {
    struct test_server *server = START_SERVER("byt5", "--workers", "1", "--max-connections", "1");
    struct http_reply reply = try_for_busy_seat(server);
    for (int attempt = 0; attempt < 20 && reply.status == 200; attempt++)
        reply = try_for_busy_seat(server);
    http_expect_error(reply, 503, "overloaded", "--max-connections");

    /* The seat is free once the server has read up to the holder's close. */
    for (int attempt = 0; attempt < 100 && reply.status == 503; attempt++) {
        pause_ms(20);
        reply = http_post(server, BYT5, HI);
    }
    expect_hi(reply);
    server_stop(server);
}
