#include "server/log.h"
#include "server/metrics.h"
#include "tests/server/byt5.h"

#include <unistd.h>

#define OF_BYT5(name) "tokserve_" name "{pipeline=\"byt5\"}"

Test(metrics, requests_are_counted_over_all_loops) {
    struct test_server *server = START_SERVER("byt5", "--workers", "2");
    int fds[] = {http_connect(server), http_connect(server)};
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        http_send(
            fds[i], "POST", BYT5, "",
            SPAN("{\"inputs\": [\"a\", \"abcdefgh\"], \"parameters\": {\"truncation\": true, \"max_length\": 5}}"));
        cr_assert_eq(http_receive(fds[i]).status, 200);
    }
    http_post(server, BYT5, "{");
    http_post(server, "/v1/pipelines/made-up", HI);
    server_await_metric(server, "tokserve_requests_total{pipeline=\"byt5\",status=\"200\"}", 2);
    server_await_metric(server, "tokserve_requests_total{pipeline=\"byt5\",status=\"400\"}", 1);
    server_await_metric(server, "tokserve_requests_total{pipeline=\"\",status=\"404\"}", 1);
    cr_assert_eq(server_metric(server, OF_BYT5("rows_total")), 4);
    cr_assert_eq(server_metric(server, OF_BYT5("tokens_total")), 14);
    cr_assert_eq(server_metric(server, OF_BYT5("padding_tokens_total")), 6);
    cr_assert_eq(server_metric(server, OF_BYT5("truncated_rows_total")), 2);
    cr_assert_eq(server_metric(server, OF_BYT5("request_duration_seconds_count")), 3);
    cr_assert_null(strstr(http_get(server, "/metrics").body, "made-up"));
    server_stop(server);
}

Test(metrics, buckets_are_cumulative_and_labels_escaped) {
    const char *name = "a\"b\\c\n";
    struct tally tally = {.arena.memory = &(struct memory){0}};
    tally_record(&tally, &(struct observation){name, 200, .duration = 1000000});
    tally_record(&tally, &(struct observation){name, 200, .duration = 1000001});
    tally_record(&tally, &(struct observation){name, 200, .duration = 20000000000});
    struct error err;
    struct exposition out = {.arena = &tally.arena, .err = &err};
    expose_tallies(&out, &(const struct tally *){&tally}, 1, &name, 1);
    cr_assert(!out.failed);
    static const char *const LINES[][2] = {{"bucket", ",le=\"0.0005\"} 0"}, {"bucket", ",le=\"0.001\"} 1"},
                                           {"bucket", ",le=\"10\"} 2"},     {"bucket", ",le=\"+Inf\"} 3"},
                                           {"sum", "} 20.002000001"},       {"count", "} 3"}};
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        cr_assert(
            strstr(out.text.data, formatted("\ntokserve_request_duration_seconds_%s{pipeline=\"a\\\"b\\\\c\\n\"%s\n",
                                            LINES[i][0], LINES[i][1])),
            "%s", out.text.data);
    arena_release(&tally.arena);
}

Test(metrics, many_pipelines_keep_their_own_counts) {
    enum { PIPELINES = 2 * TALLY_CHAINS };
    const char *names[PIPELINES];
    struct tally tally = {.arena.memory = &(struct memory){0}};
    for (size_t i = 0; i < PIPELINES; i++) {
        names[i] = formatted("p%zu", i);
        tally_record(&tally, &(struct observation){names[i], 200, .counts.rows = i});
    }
    struct exposition out = {.arena = &tally.arena, .err = &(struct error){0}};
    expose_tallies(&out, &(const struct tally *){&tally}, 1, names, PIPELINES);
    cr_assert(!out.failed);
    const char *rest = out.text.data;
    for (size_t i = 0; i < PIPELINES; i++)
        cr_assert(rest = strstr(rest, formatted("\ntokserve_rows_total{pipeline=\"p%zu\"} %zu\n", i, i)), "p%zu", i);
    arena_release(&tally.arena);
}

Test(log, json_lines_hold_no_request_text) {
    struct test_server *server = START_SERVER("byt5", "--access-log", "--log-format", "json");
    http_request(server, "POST", BYT5, "X-Request-Id: say \"7\"\r\n", SPAN("{\"inputs\": [\"secret\"]}"));
    http_post(server, BYT5, "{\"inputs\": [\"a\"], \"secret\": 1}");
    http_get(server, "/\x1B\xFF?secret");
    server_stop(server);
    const char *output = server_output(server);
    cr_assert_null(strstr(output, "secret"), "%s", output);
    cr_assert(strstr(output, "\"request_id\":\"say \\\"7\\\"\""), "%s", output);
    cr_assert(strstr(output, "\"status\":422,\"code\":\"unknown_field\""), "%s", output);
    cr_assert(strstr(output, "\"path\":\"/??\""), "%s", output);
    for (const char *line = output; *line; line = strchr(line, '\n') + 1)
        cr_assert(json_object_get(http_json((struct http_reply){.body = line, .size = strcspn(line, "\n")}), "time"));
}

Test(log, what_libmicrohttpd_refuses_is_a_client_error) {
    const char *chunked = "POST " BYT5 " HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n";
    const char *long_field = repeated("X: ", "secret", 4000, "\r\n\r\n");
    const struct {
        const char *rest;
        unsigned status;
    } cases[] = {{"\r\nzz\r\n", 400}, {formatted("\r\n0\r\n%s", long_field), 431}, {long_field, 431}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct test_server *server = START_SERVER("byt5", "--access-log");
        int fd = http_connect(server);
        http_write(fd, span_of(formatted("%s%s", chunked, cases[i].rest)));
        assert_contains(server_await_output(server, " status="),
                        formatted("status=%u code=\"bad_request\"", cases[i].status));
        server_await_metric(server, formatted("tokserve_requests_total{pipeline=\"\",status=\"%u\"}", cases[i].status),
                            1);
        server_stop(server);
        cr_assert_null(strstr(server_output(server), "secret"));
    }
}

Test(log, a_failed_start_is_a_json_line_too, .fini = scratch_remove) {
    const char *const causes[] = {"--model=./absent", "--memory-limit=1MiB", "--api-key-file=absent"};
    for (size_t i = 0; i < COUNT_OF(causes); i++) {
        const char *log = TOKSERVE("", "serve", "--log-format=json", "--listen=127.0.0.1:0", causes[i]).err;
        const json_t *line = http_json((struct http_reply){.body = log, .size = strlen(log)});
        cr_assert_str_eq(json_string_value(json_object_get(line, "level")), "error");
    }
}

Test(log, a_stalled_reader_costs_lines_and_not_time, .timeout = 60) {
    int ends[2];
    struct error err;
    cr_assert(pipe(ends) == 0 && dup2(ends[1], STDERR_FILENO) >= 0 && log_start(&err));
    log_warning("one\ntwo");
    for (int i = 0; i < 20000; i++)
        log_info("line %d of many", i);
    cr_assert_gt(log_dropped_lines(), 0);

    char text[4096] = "";
    cr_assert_gt(read(ends[0], text, sizeof text - 1), 0);
    cr_assert(strstr(text, "Z warning one?two\n"), "%s", text);
}
