/* Serves each configuration in deploy/examples. The expected outputs come from Keras, tokenizers and sentencepiece, or
 * from the rules of the system that an example stands in for. */
#include "tests/support/server.h"

#include <criterion/criterion.h>
#include <stdio.h>

static json_t *load(const char *folder, const char *pipeline, const char *kind) {
    char path[128];
    snprintf(path, sizeof path, "deploy/examples/%s/%s.%s.json", folder, pipeline, kind);
    json_t *document = json_load_file(path, 0, NULL);
    cr_assert(document, "%s does not load", path);
    return document;
}

static void expect_outputs(const char *folder, const char *pipeline) {
    char config[128];
    char route[128];
    snprintf(config, sizeof config, "deploy/examples/%s/config.json", folder);
    snprintf(route, sizeof route, "/v1/pipelines/%s", pipeline);
    json_t *request = load(folder, pipeline, "request");
    json_t *expected = load(folder, pipeline, "outputs");
    char *body = json_dumps(request, 0);
    struct test_server *server = START_SERVER("--config", config);
    struct http_reply reply = http_post(server, route, body);
    cr_expect(json_equal(json_object_get(http_json(reply), "outputs"), expected), "%s", reply.body);
    server_stop(server);
    free(body);
    json_decref(request);
    json_decref(expected);
}

Test(examples, keras) {
    expect_outputs("keras", "lookup");
    expect_outputs("keras", "vectorize");
}

Test(examples, torchtext) {
    expect_outputs("torchtext", "sst2");
}

Test(examples, paligemma) {
    expect_outputs("paligemma", "vqa");
}

Test(examples, paddle) {
    expect_outputs("paddle", "chinese");
    expect_outputs("paddle", "records");
}

Test(examples, cond) {
    expect_outputs("cond", "search");
}
