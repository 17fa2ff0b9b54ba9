#include "tests/server/byt5.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *address_of(const struct test_server *server) {
    char text[ADDRESS_TEXT_SIZE];
    return formatted("%s", address_format(&server->address, text));
}

static void expect_failure(struct test_server *process, int status, const char *words) {
    cr_assert_eq(server_wait(process), status, "%s", server_output(process));
    cr_assert(strstr(server_output(process), words), "%s", server_output(process));
}

/* A request that the server has begun to read. */
static int begin_hi(const struct test_server *server) {
    int fd = http_connect(server);
    http_write(fd, post_head(strlen(HI), "Expect: 100-continue\r\n"));
    cr_assert_eq(http_receive(fd).status, 100);
    return fd;
}

static const char *scratch_fifo(const char *name) {
    unlink(scratch_path(name));
    cr_assert_eq(mkfifo(scratch_path(name), 0600), 0);
    return scratch_path(name);
}

/* Returns once a server has opened the FIFO. Its load is stuck for as long as the result stays open. */
static int hold_up_load(const char *fifo) {
    return open(fifo, O_WRONLY | O_CLOEXEC);
}

Test(serve, the_curl_line_works) {
    struct test_server *server = START_SERVER("byt5");
    const char *prefix = formatted("curl http://%s" BYT5 " -d '", address_of(server));
    const char *body = server_await_output(server, prefix) + strlen(prefix);
    cr_assert_eq(http_post(server, BYT5, formatted("%.*s", (int)strcspn(body, "'"), body)).status, 200);
    server_stop(server);
}

Test(serve, a_bad_start_names_its_cause) {
    struct test_server *server = START_SERVER("byt5");
    expect_failure(SPAWN_TOKSERVE("serve", "byt5", "--listen", address_of(server)), 1, "already in use");
    server_stop(server);
    expect_failure(SPAWN_TOKSERVE("serve", "byt5", "--listen", "8080"), 2, "HOST:PORT");
    expect_failure(SPAWN_TOKSERVE("serve", "byt5", "--listen", "127.0.0.1:65536"), 2, "HOST:PORT");
    expect_failure(SPAWN_TOKSERVE("serve", "./absent", "--listen", "127.0.0.1:0"), 1, "./absent");
    expect_failure(SPAWN_TOKSERVE("serve", "byt5", "--listen", "127.0.0.1:0", "--memory-limit", "8MiB"), 2,
                   "--memory-limit");
}

Test(serve, a_unix_socket_is_served_taken_over_when_stale_and_removed, .fini = scratch_remove) {
    const char *address = formatted("unix:%s", scratch_path("socket"));
    struct test_server *killed = START_SERVER("byt5", "--listen", address);
    expect_failure(SPAWN_TOKSERVE("serve", "byt5", "--listen", address), 1, "already in use");
    kill(killed->pid, SIGKILL);
    server_wait(killed);

    struct test_server *server = START_SERVER("byt5", "--listen", address, "--access-log");
    expect_hi(http_post(server, BYT5, HI));
    struct error err;
    cr_assert(address_parse(address, &server->address, &err));
    expect_batch(post_batch(server, 5000), 5000);
    cr_assert_eq(server_wait(SPAWN_TOKSERVE("probe", address)), 0);
    server_stop(server);
    expect_failure(SPAWN_TOKSERVE("probe", address), 1, "not ready");
    cr_assert_neq(access(scratch_path("socket"), F_OK), 0, "the socket was left behind");
}

Test(serve, a_unix_socket_is_not_taken_from_a_server_that_is_loading, .fini = scratch_remove, .timeout = 60) {
    const char *address = formatted("unix:%s", scratch_path("socket")), *config = scratch_fifo("config.json");
    struct test_server *loading = SPAWN_TOKSERVE("serve", "--config", config, "--listen", address);
    int writer = hold_up_load(config);
    expect_failure(SPAWN_TOKSERVE("serve", "./absent", "--listen", address), 1, "already in use");
    cr_assert_eq(access(scratch_path("socket"), F_OK), 0);
    close(writer);
    server_wait(loading);
}

Test(serve, pooled_replies_do_not_depend_on_the_workers) {
    struct test_server *one = START_SERVER("byt5", "--workers", "1");
    struct test_server *four = START_SERVER("byt5", "--workers", "4");
    struct http_reply reply = post_batch(one, 30000);
    expect_batch(reply, 30000);
    cr_assert(strcmp(reply.body, post_batch(four, 30000).body) == 0);
    server_stop(one);
    server_stop(four);
}

Test(serve, draining_fails_readiness_but_goes_on_accepting) {
    struct test_server *server = START_SERVER("byt5", "--drain-delay", "1h");
    setenv("TOKSERVE_LISTEN", address_of(server), 1);
    cr_assert_eq(server_wait(SPAWN_TOKSERVE("probe", "--timeout", "1m")), 0);
    cr_assert_null(http_header(http_post(server, BYT5, HI), "Connection"));
    kill(server->pid, SIGTERM);
    server_await_output(server, "draining");
    http_expect_error(http_get(server, "/readyz"), 503, "draining", "shutting down");
    expect_failure(SPAWN_TOKSERVE("probe", "--timeout", "1m"), 1, "503");
    cr_assert_eq(http_get(server, "/healthz").status, 200);
    struct http_reply reply = http_post(server, BYT5, HI);
    expect_hi(reply);
    cr_assert_str_eq(http_header(reply, "Connection"), "close");

    begin_hi(server);
    kill(server->pid, SIGINT);
    cr_assert_eq(server_wait(server), 130);
}

Test(serve, requests_in_flight_finish_and_idle_connections_close) {
    struct test_server *server = START_SERVER("byt5");
    int idle = http_connect(server);
    int small = begin_hi(server);
    int large = http_connect(server);
    http_send(large, "POST", BYT5, "", batch(40000));
    kill(server->pid, SIGTERM);
    expect_closed(idle);
    cr_assert_lt(address_connect(&server->address, 1000), 0);
    http_write(small, SPAN(HI));
    expect_hi(http_receive(small));
    expect_batch(http_receive(large), 40000);
    cr_assert_eq(server_wait(server), 0);
}

Test(serve, draining_does_not_wait_for_a_client_that_has_its_refusal) {
    struct test_server *server = START_SERVER("byt5");
    int fd = http_connect(server);
    http_write(fd, post_head(900000000, ""));
    cr_assert_eq(http_receive(fd).status, 413);
    server_stop(server);
}

Test(serve, draining_has_a_hard_stop) {
    struct test_server *server = START_SERVER("byt5", "--drain-timeout", "100ms");
    begin_hi(server);
    kill(server->pid, SIGTERM);
    expect_failure(server, 1, "--drain-timeout");
}

Test(serve, a_stuck_reload_does_not_spoil_the_exit, .fini = scratch_remove, .timeout = 60) {
    struct test_server *server =
        START_SERVER("--config", scratch_write("config.json", "{\"pipelines\": {\"a\": {\"model\": \"byt5\"}}}"));
    const char *config = scratch_fifo("config.json");
    kill(server->pid, SIGHUP);
    hold_up_load(config);
    server_stop(server);
}

Test(serve, sighup_reloads) {
    struct test_server *server = START_SERVER("byt5");
    expect_hi(http_post(server, BYT5, HI));
    kill(server->pid, SIGHUP);
    server_await_metric(server, "tokserve_reloads_total{result=\"success\"}", 1);
    expect_hi(http_post(server, BYT5, HI));
    server_await_metric(server, "tokserve_rows_total{pipeline=\"byt5\"}", 2);
    server_stop(server);
}

Test(serve, a_description_tells_of_files_and_of_a_failed_reload, .fini = scratch_remove) {
    struct test_server *server = START_SERVER(scratch_bert("tiny", "hi\n"));
    const json_t *description = http_json(http_get(server, "/v1/pipelines/tiny"));
    cr_assert_eq(json_array_size(json_object_get(description, "files")), 2);
    cr_assert(json_is_null(json_object_get(description, "reload_error")));

    scratch_write("tiny/tokenizer_config.json", "{");
    kill(server->pid, SIGHUP);
    server_await_metric(server, "tokserve_last_reload_failed", 1);
    description = http_json(http_get(server, "/v1/pipelines/tiny"));
    assert_contains(json_string_value(json_object_get(description, "reload_error")), "tokenizer_config.json");
    assert_contains(http_post(server, "/v1/pipelines/tiny", "{\"inputs\": \"Hi you\"}").body, "[[2,5,1,3]]");
    server_await_metric(server, "tokserve_unknown_tokens_total{pipeline=\"tiny\"}", 1);
    server_stop(server);
}
