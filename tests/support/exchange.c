#include "tests/support/exchange.h"

#define MUST(call) cr_assert(call, "%s", rig.err.message)

const struct pipeline *wire_pipeline(const char *model, const char *settings) {
    struct pipeline_description description = {"p", rig_json(settings)};
    if (model)
        description.model = rig_load(arena_printf(&rig.arena, &rig.err, FIXTURES "%s", model), NULL);
    const struct pipeline *pipeline = pipeline_build(&description, &rig.arena, &rig.err);
    MUST(pipeline);
    return pipeline;
}

static char *keep(struct span text) {
    char *copy = arena_copy(&rig.arena, text, &rig.err);
    MUST(copy);
    return copy;
}

struct span wire_text(const char *text) {
    char *copy = keep(span_of(text));
    for (char *c = copy; *c; c++)
        *c = (char)(*c == '\'' ? '"' : *c == '`' ? '\'' : *c);
    return span_of(copy);
}

struct span wire_repeat(const char *first, const char *middle, size_t count, const char *last) {
    byte_vector text = {0};
    struct span unit = wire_text(middle);
    bool fits = bytes_append(&rig.arena, &text, wire_text(first), &rig.err);
    while (count-- > 0)
        fits &= bytes_append(&rig.arena, &text, unit, &rig.err);
    cr_assert(fits && bytes_append(&rig.arena, &text, wire_text(last), &rig.err));
    return span_of(keep(bytes_span(&text)));
}

struct answer wire_send(struct request request, struct span body) {
    return wire_send_in(0, request, body);
}

struct answer wire_send_in(size_t memory_limit, struct request request, struct span body) {
    struct memory memory = {.limit = memory_limit};
    struct arena arena = {.memory = &memory};
    request.cpu = request.cpu ? request.cpu : rig.cpu;
    request.body = arena_copy(&arena, body, &rig.err);
    request.body_size = body.size;
    struct exchange *exchange = exchange_open(&request, &arena, &rig.err);
    MUST(exchange);
    for (size_t tasks; (tasks = exchange_advance(exchange)) > 0;)
        while (tasks-- > 0)
            exchange_work(exchange, tasks, NULL);

    const struct reply *reply = exchange_reply(exchange);
    byte_vector joined = {0};
    for (size_t i = 0; i < reply->piece_count; i++)
        MUST(bytes_append(&rig.arena, &joined, reply->pieces[i], &rig.err));
    cr_assert_eq(joined.count, reply->size);
    struct answer answer = {*reply, {keep(bytes_span(&joined)), joined.count}, .message = ""};
    for (size_t i = 0; i < reply->header_count; i++)
        answer.reply.headers[i].value = keep(span_of(reply->headers[i].value));
    if (reply->error) {
        answer.code = reply->error->code;
        answer.message = keep(span_of(reply->error->message));
    }
    arena_release(&arena);
    cr_assert_eq(memory.used, 0);
    return answer;
}

struct answer wire_post(const struct pipeline *pipeline, enum protocol protocol, const char *body) {
    return wire_send((struct request){pipeline, .protocol = protocol}, wire_text(body));
}

const char *wire_header(struct answer answer, const char *name) {
    for (size_t i = 0; i < answer.reply.header_count; i++)
        if (strcmp(answer.reply.headers[i].name, name) == 0)
            return answer.reply.headers[i].value;
    return NULL;
}

json_t *wire_json(struct answer answer) {
    cr_assert_eq(answer.reply.status, 200, "%s", answer.message);
    json_t *document = json_parse(&rig.arena, answer.body, JSON_REJECT_DUPLICATES, &rig.err);
    cr_assert(document, "%s in %.300s", rig.err.message, answer.body.data);
    return document;
}

void expect_same_json(const json_t *actual, const json_t *expected) {
    struct span texts[2];
    cr_assert(actual);
    MUST(json_print(&rig.arena, actual, JSON_COMPACT, &texts[0], &rig.err));
    MUST(json_print(&rig.arena, expected, JSON_COMPACT, &texts[1], &rig.err));
    cr_expect(json_equal(actual, expected), "got %.2000s\nnot %.2000s", texts[0].data, texts[1].data);
}

void expect_outputs(const struct pipeline *pipeline, const char *body, const char *outputs) {
    expect_same_json(json_object_get(wire_json(wire_post(pipeline, PROTOCOL_JSON, body)), "outputs"),
                     rig_json(outputs));
}

void expect_answer_error(struct answer answer, enum error_code code, const char *words) {
    cr_expect(answer.code == code && strstr(answer.message, words), "expected %s with \"%s\", got %.300s",
              error_name(code), words, answer.body.data);
    cr_expect_eq(answer.reply.status, error_status(code));
}

void expect_request_error(const struct pipeline *pipeline, const char *body, enum error_code code, const char *words) {
    expect_answer_error(wire_post(pipeline, PROTOCOL_JSON, body), code, words);
}

uint64_t wire_random(uint64_t *state) {
    *state = *state * 6364136223846793005 + 1442695040888963407;
    return *state >> 24;
}
