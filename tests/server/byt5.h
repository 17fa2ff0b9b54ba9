/* Requests for the built-in model, whose ids are each byte plus 3, and then 1. */
#pragma once

#include "tests/support/server.h"

#include <criterion/criterion.h>

#define BYT5 "/v1/pipelines/byt5"
#define HI "{\"inputs\": [\"Hi\"]}"

static inline void expect_hi(struct http_reply reply) {
    cr_assert_eq(reply.status, 200, "%u: %s", reply.status, reply.body);
    cr_assert(strstr(reply.body, "\"input_ids\":[[75,108,1]]"), "%s", reply.body);
}

/* Rows of 100 bytes of JSON, whose reply is five times that. */
static inline struct span batch(size_t rows) {
    const char *row = repeated("\"", "a", 97, "\"");
    return span_of(repeated("{\"inputs\": [", formatted("%s,", row), rows - 1, formatted("%s]}", row)));
}

static inline void expect_batch(struct http_reply reply, size_t rows) {
    cr_assert_eq(reply.status, 200, "%u: %.500s", reply.status, reply.body);
    const char *row = repeated("[", "100,", 97, "1]");
    const char *ids = repeated("\"input_ids\":[", formatted("%s,", row), rows - 1, formatted("%s]", row));
    const char *found = strstr(reply.body, "\"input_ids\":");
    cr_assert(found && strncmp(found, ids, strlen(ids)) == 0, "wrong ids in %.500s", reply.body);
}

static inline struct http_reply post_batch(const struct test_server *server, size_t rows) {
    return http_request(server, "POST", BYT5, "", batch(rows));
}

/* The start of a request, without its body. */
static inline struct span post_head(size_t size, const char *headers) {
    return span_of(formatted("POST " BYT5 " HTTP/1.1\r\nHost: test\r\nContent-Length: %zu\r\n%s\r\n", size, headers));
}

static inline void expect_closed(int fd) {
    cr_assert_eq(http_receive(fd).status, 0);
}
