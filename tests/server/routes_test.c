#include "tests/server/byt5.h"

#include <stdlib.h>
#include <unistd.h>

static const char *field(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    cr_assert(text, "no string \"%s\"", key);
    return text;
}

Test(routes, a_connection_serves_many_requests_and_survives_errors) {
    struct test_server *server = START_SERVER("byt5");
    int fd = http_connect(server);
    http_send(fd, "GET", "/healthz", "", SPAN(""));
    cr_assert_eq(http_receive(fd).status, 200);
    http_send(fd, "POST", BYT5, "", SPAN("{\"inputs\": "));
    http_expect_error(http_receive(fd), 400, "malformed_json", "");
    http_send(fd, "POST", "/nowhere", "", SPAN(HI));
    http_expect_error(http_receive(fd), 404, "not_found", "/nowhere");
    http_send(fd, "POST", BYT5, "", batch(2000));
    http_send(fd, "POST", BYT5, "", SPAN(HI));
    expect_batch(http_receive(fd), 2000);
    expect_hi(http_receive(fd));
    server_stop(server);
}

Test(routes, every_page_answers) {
    static const char *const PAGES[][2] = {
        {"/healthz", "\"live\":true"},
        {"/readyz?verbose", "\"ready\":true"},
        {"/", "<title>"},
        {"/openapi.json", "\"openapi\""},
        {"/v1/pipelines", "{\"pipelines\":[{"},
        {"/v1/pipelines/%62yt5", "\"reload_error\":null"},
        {"/v2", "binary_tensor_data"},
        {"/v2/health/live", "\"live\":true"},
        {"/v2/health/ready", "\"ready\":true"},
        {"/v2/models/byt5", "\"platform\""},
        {"/v2/models/byt5/versions/1", "\"platform\""},
        {"/v2/models/byt5/config", "max_batch_size"},
        {"/v2/models/byt5/versions/1/ready", "\"ready\":true"},
    };
    struct test_server *server = START_SERVER("byt5");
    for (size_t i = 0; i < COUNT_OF(PAGES); i++) {
        struct http_reply reply = http_get(server, PAGES[i][0]);
        cr_assert(reply.status == 200 && strstr(reply.body, PAGES[i][1]), "%s: %.300s", PAGES[i][0], reply.body);
    }
    cr_assert_str_eq(field(json_array_get(http_json(http_post(server, "/v2/repository/index", "")), 0), "name"),
                     "byt5");
    server_stop(server);
}

Test(routes, every_protocol_runs) {
    struct test_server *server = START_SERVER("byt5");
    struct http_reply reply = http_post(server, BYT5, HI);
    expect_hi(reply);
    cr_assert_str_eq(http_header(reply, "Content-Type"), "application/json");
    cr_assert_str_eq(http_header(reply, "Tokserve-Fingerprint"),
                     field(http_json(http_get(server, BYT5)), "fingerprint"));
    cr_assert(strstr(http_post(server, BYT5 "/decode", "{\"ids\": [[75, 108]]}").body, "[\"Hi\"]"));
    cr_assert(json_object_get(http_json(http_post(server, BYT5 "/explain", HI)), "parameters"));
    reply = http_request(server, "POST", BYT5 "/explain", "Accept: text/plain\r\n", SPAN(HI));
    cr_assert(strstr(http_header(reply, "Content-Type"), "text/plain"));
    reply =
        http_post(server, "/v2/models/byt5/versions/1/infer",
                  "{\"inputs\": [{\"name\": \"text\", \"shape\": [1], \"datatype\": \"BYTES\", \"data\": [\"Hi\"]}]}");
    cr_assert(strstr(reply.body, "[75,108,1]"), "%s", reply.body);
    server_stop(server);
}

Test(routes, wrong_paths_and_methods_are_named) {
    static const char *const ABSENT[] = {
        "/v1/pipelines/",   BYT5 "%00x",  BYT5 "%2Fdecode", BYT5 "/", "/v2/models/byt5/versions/12",
        BYT5 "/versions/1", "/healthz%00"};
    struct test_server *server = START_SERVER("byt5");
    for (size_t i = 0; i < COUNT_OF(ABSENT); i++)
        http_expect_error(http_get(server, ABSENT[i]), 404, "not_found", "");
    http_expect_error(http_post(server, "/v1/pipelines/byt6", HI), 404, "not_found", "byt5");
    struct http_reply reply = http_request(server, "DELETE", BYT5, "", SPAN(""));
    http_expect_error(reply, 405, "method_not_allowed", "DELETE");
    cr_assert_str_eq(http_header(reply, "Allow"), "GET, HEAD, POST");
    cr_assert_str_eq(http_header(http_get(server, BYT5 "/decode"), "Allow"), "POST");
    server_stop(server);
}

Test(routes, a_chunked_body_is_read) {
    struct test_server *server = START_SERVER("byt5");
    struct span body = batch(3000);
    int fd = http_connect(server);
    http_write(fd, SPAN("POST " BYT5 " HTTP/1.1\r\nHost: test\r\nTransfer-Encoding: chunked\r\n\r\n"));
    for (size_t at = 0; at < body.size; at += 7001) {
        int size = (int)strnlen(body.data + at, 7001);
        http_write(fd, span_of(formatted("%x\r\n%.*s\r\n", size, size, body.data + at)));
    }
    http_write(fd, SPAN("0\r\n\r\n"));
    expect_batch(http_receive(fd), 3000);
    server_stop(server);
}

Test(routes, a_body_with_two_ends_is_refused) {
    static const char *const HEADERS[] = {"Content-Length: 3\r\n", "Transfer-Encoding: chunked\r\n",
                                          "Transfer-Encoding : chunked\r\n"};
    struct test_server *server = START_SERVER("byt5");
    for (size_t i = 0; i < COUNT_OF(HEADERS); i++) {
        int fd = http_connect(server);
        http_send(fd, "POST", BYT5, HEADERS[i], SPAN(HI));
        cr_assert_eq(http_receive(fd).status, 400, "%s", HEADERS[i]);
        expect_closed(fd);
        close(fd);
    }
    server_stop(server);
}

Test(routes, the_request_id_is_echoed) {
    struct test_server *server = START_SERVER("byt5");
    const char *header = "x-request-id: abc-123\r\n";
    cr_assert_str_eq(http_header(http_request(server, "POST", BYT5, header, SPAN(HI)), "X-Request-Id"), "abc-123");
    cr_assert_str_eq(http_header(http_request(server, "GET", "/no", header, SPAN("")), "X-Request-Id"), "abc-123");
    struct http_reply reply = http_request(server, "POST", BYT5, "X-Request-Id: \x1B[2J\r\n", SPAN(HI));
    expect_hi(reply);
    cr_assert_null(http_header(reply, "X-Request-Id"));
    server_stop(server);
}

static void expect_key_is_sesame(struct test_server *server) {
    static const char *const WRONG[] = {"",
                                        "Authorization: Bearer sesam\r\n",
                                        "Authorization: Bearer sesamesesame\r\n",
                                        "Authorization: sesame\r\n",
                                        "X-API-Key: \r\n",
                                        "X-API-Key: Sesame\r\n"};
    for (size_t i = 0; i < COUNT_OF(WRONG); i++)
        http_expect_error(http_request(server, "POST", BYT5, WRONG[i], SPAN(HI)), 401, "unauthorized", "API key");
    expect_hi(http_request(server, "POST", BYT5, "Authorization: bearer sesame\r\n", SPAN(HI)));
    expect_hi(http_request(server, "POST", BYT5, "X-API-Key: sesame\r\n", SPAN(HI)));
    cr_assert_str_eq(http_header(http_get(server, "/metrics"), "WWW-Authenticate"), "Bearer");
    cr_assert_eq(http_get(server, "/v1/pipelines").status, 401);
    cr_assert_eq(http_get(server, "/healthz").status, 200);
    cr_assert_eq(http_get(server, "/readyz").status, 200);
    server_stop(server);
    cr_assert_null(strstr(server_output(server), "sesame"));
}

Test(routes, an_api_key_comes_from_the_environment) {
    setenv("TOKSERVE_API_KEY", "sesame", 1);
    expect_key_is_sesame(START_SERVER("byt5", "--access-log"));
    setenv("TOKSERVE_API_KEY", "", 1);
    cr_assert_eq(server_wait(SPAWN_TOKSERVE("serve", "byt5", "--listen", "127.0.0.1:0")), 2);
}

Test(routes, an_api_key_comes_from_a_file_as_editors_save_it, .fini = scratch_remove) {
    expect_key_is_sesame(START_SERVER("byt5", "--api-key-file", scratch_write("key", "\xEF\xBB\xBFsesame\r\n\r\n")));
}
