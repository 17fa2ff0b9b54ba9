/* Requests from the network. A part's name is its protocol, and it goes to each of a few pipelines. */
#include "tests/fuzz/target.h"

#include "lib/base/utf8.h"
#include "tests/support/json_oracle.h"

#include <stdio.h>
#include <stdlib.h>

static const struct exchange_limits LIMITS = {.rows = 200, .depth = 16, .body = 1 << 16, .output = 1 << 16};

void fuzz_reader(const struct fuzz_case *input) {
    REQUIRE(reader_agrees_with_jansson(input->bytes, &bench.arena, &bench.err));
}

/* The size of the JSON that a body starts with, which binary tensors may follow. */
static size_t json_size_of(const struct reply *reply) {
    for (size_t i = 0; i < reply->header_count; i++)
        if (strcmp(reply->headers[i].name, "Inference-Header-Content-Length") == 0)
            return strtoul(reply->headers[i].value, NULL, 10);
    return reply->size;
}

static void require_well_formed(const struct reply *reply, struct span body, enum protocol protocol) {
    size_t size = json_size_of(reply);
    REQUIRE(body.size == reply->size && size <= body.size && utf8_valid_prefix(span_slice(body, 0, size)) == size);
    REQUIRE(reply->error ? reply->status == error_status(reply->error->code) : reply->status == 200);
    REQUIRE(reply->status != 500 && (reply->status != 200 || reply->size <= LIMITS.output));
    if (!reply->error && protocol == PROTOCOL_EXPLAIN_TEXT)
        return;
    for (size_t at = 0; at < size;) {
        const char *newline = memchr(body.data + at, '\n', size - at);
        size_t end = newline ? (size_t)(newline - body.data) : size;
        REQUIRE(json_parse(&bench.arena, span_slice(body, at, end), 0, &bench.err));
        at = end + 1;
    }
}

struct span send_request(struct request request, struct span body) {
    struct memory memory = {.limit = 16 << 20};
    struct arena arena = {.memory = &memory};
    request.cpu = cpu_at(0);
    request.limits = LIMITS;
    request.body = arena_copy(&arena, body, &bench.err);
    request.body_size = body.size;
    struct exchange *exchange = exchange_open(&request, &arena, &bench.err);
    REQUIRE(request.body && exchange);
    const struct reply *reply = exchange_finish(exchange, NULL);
    byte_vector joined = {0};
    for (size_t i = 0; i < reply->piece_count; i++)
        REQUIRE(bytes_append(&bench.arena, &joined, reply->pieces[i], &bench.err));
    require_well_formed(reply, bytes_span(&joined), request.protocol);
    struct span result = reply->error ? (struct span){0} : bytes_span(&joined);
    arena_release(&arena);
    REQUIRE(memory.used == 0);
    return result;
}

static const struct pipeline *build_lasting(const char *model, const char *settings) {
    struct pipeline_description description = {"p", json_parse(&bench.lasting, span_of(settings), 0, &bench.err),
                                               model ? load_lasting(model, cpu_at(0)) : NULL};
    const struct pipeline *pipeline = pipeline_build(&description, &bench.lasting, &bench.err);
    REQUIRE(description.settings && pipeline);
    return pipeline;
}

/* Inputs of every type, which come back as outputs. */
static const char TYPED[] =
    "{\"inputs\": {\"s\": \"string\", \"w\": \"string[]?\", \"b\": \"bool?\", \"i\": \"int32[]?\", \"l\": \"int64?\","
    " \"f\": \"float32[]?\"}, \"outputs\": [\"s\", \"i\", \"w\", \"b\", \"l\", \"f\"], \"steps\": \""
    "setdefault('w', 'x')|setdefault('b', True)|setdefault('i', 1)|setdefault('l', 2)|setdefault('f', 0.5)\"}";

/* In the order of `enum protocol`. */
static const char *const PROTOCOLS[] = {"json", "decode", "explain",    "explain_text",
                                        "oip",  "lines",  "json_lines", NULL};

/* In the part "binary", the first line is the JSON header. In "raw" there is none. */
static bool describe_request(const struct part *part, struct request *request) {
    static char json_size[32];
    int protocol = name_index(span_of(part->name), PROTOCOLS);
    const char *newline = memchr(part->content.data, '\n', part->content.size);
    if (protocol >= 0) {
        request->protocol = (enum protocol)protocol;
    } else if (strcmp(part->name, "gzip") == 0 || strcmp(part->name, "deflate") == 0) {
        request->content_encoding = part->name;
    } else if (strcmp(part->name, "binary") == 0 || strcmp(part->name, "raw") == 0) {
        size_t size = newline ? (size_t)(newline - part->content.data) + 1 : part->content.size + 1;
        snprintf(json_size, sizeof json_size, "%zu", strcmp(part->name, "raw") == 0 ? 0 : size);
        request->protocol = PROTOCOL_OIP;
        request->json_size = json_size;
    } else {
        return false;
    }
    return true;
}

void fuzz_requests(const struct fuzz_case *input) {
    static const struct pipeline *pipelines[2];
    if (!pipelines[0]) {
        pipelines[0] = build_lasting(FIXTURES "roberta", "{}");
        pipelines[1] = build_lasting(NULL, TYPED);
    }
    struct request request = {.options = case_part(input, "options")};
    if (input->count == 0 || !describe_request(&input->parts[0], &request))
        return;
    request.options = as_text(request.options);
    for (size_t i = 0; i < COUNT_OF(pipelines); i++) {
        request.pipeline = pipelines[i];
        send_request(request, input->parts[0].content);
    }
}
