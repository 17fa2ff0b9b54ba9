#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"
#include "server/reload.h"
#include "tests/support/command.h"
#include "tests/support/hub.h"
#include "tests/support/server.h"

#include <criterion/redirect.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

static struct memory memory;
static struct registry_options options;
static struct reloader *reloader;

static void set_up(void) {
    cr_redirect_stderr();
    hub_start();
}

TestSuite(reload, .init = set_up, .fini = hub_stop, .timeout = 60);

static const char *config_for(const char *model) {
    return formatted("{\"pipelines\": {\"p\": {\"model\": \"%s\"}}}", model);
}

static void start(const char *config) {
    struct error err;
    options.config = config;
    cr_assert(reloader = reloader_start(&options, &memory, &err), "%s", err.message);
}

static void stop(void) {
    cr_assert(reloader_stop(reloader, 60));
    cr_assert_eq(memory.used, 0);
}

/* The suite's timeout ends a wait in vain. */
static struct reload_status await(uint64_t successes, uint64_t failures) {
    struct reload_status status;
    while (status = reloader_status(reloader), status.successes < successes || status.failures < failures)
        usleep(10000);
    cr_assert(status.successes == successes && status.failures == failures, "%s", status.last_error.message);
    return status;
}

static bool has_first_word(const struct registry *registry, const char *word) {
    return span_is(tokenizer_token(registry->entries[0].pipeline->model->tokenizer, 5), word);
}

static void assert_first_word(const char *word) {
    const struct registry *registry = reloader_acquire(reloader);
    cr_assert(has_first_word(registry, word), "expected %s", word);
    registry_release(registry);
}

Test(reload, a_request_in_flight_keeps_the_old_pipelines) {
    start(scratch_write("config.json", config_for(scratch_bert("bert", "old\n"))));
    const struct registry *held = reloader_acquire(reloader);
    scratch_bert("bert", "new\n");
    reloader_request(reloader);
    await(1, 0);
    assert_first_word("new");
    cr_assert(has_first_word(held, "old"));
    registry_release(held);
    stop();
}

Test(reload, a_broken_file_keeps_the_old_ones_until_it_is_repaired) {
    start(scratch_write("config.json", config_for(scratch_bert("bert", "old\n"))));
    scratch_bert("other", "new\n");
    scratch_write("other/tokenizer_config.json", "{");
    scratch_write("config.json", config_for("./other"));
    struct reload_status status = await(0, 1);
    assert_contains(status.last_error.message, "other/tokenizer_config.json");
    assert_first_word("old");
    scratch_write("other/tokenizer_config.json", BERT_SETTINGS);
    cr_assert_eq(await(1, 1).last_error.code, ERROR_NONE);
    assert_first_word("new");
    stop();
}

Test(reload, a_new_folder_is_watched_while_it_fills) {
    start(scratch_write("config.json", config_for(scratch_bert("bert", "old\n"))));
    scratch_write("other/README", "");
    scratch_write("config.json", config_for("./other"));
    reloader_request(reloader);
    await(0, 1);
    scratch_bert("other", "new\n");
    await(1, 1);
    assert_first_word("new");
    stop();
}

static void link_to(const char *target, const char *name) {
    cr_assert(symlink(target, scratch_path("new-link")) == 0 &&
              rename(scratch_path("new-link"), scratch_path(name)) == 0);
}

Test(reload, follows_a_configmap_swap) {
    scratch_bert("..1/bert", "old\n");
    scratch_bert("..2/bert", "new\n");
    scratch_write("..1/config.json", config_for("bert"));
    scratch_write("..2/config.json", config_for("bert"));
    link_to("..1", "..data");
    link_to("..data/bert", "bert");
    link_to("..data/config.json", "config.json");
    start(scratch_path("config.json"));
    link_to("..2", "..data");
    await(1, 0);
    assert_first_word("new");
    stop();
}

Test(reload, stays_at_its_hub_commit) {
    start(scratch_write("config.json", config_for("org/tiny")));
    hub.main_is_new = true;
    scratch_write(HUB_REPOSITORY "/refs/main", NEW_COMMIT);
    reloader_request(reloader);
    await(1, 0);
    assert_first_word("hello");
    scratch_write("config.json", config_for("org/tiny@" NEW_COMMIT));
    reloader_request(reloader);
    await(2, 0);
    assert_first_word("world");
    stop();
}

Test(reload, a_folder_that_vanishes_does_not_become_a_hub_id) {
    scratch_bert("org/tiny", "local\n");
    start(scratch_write("config.json", config_for("org/tiny")));
    cr_assert_eq(rename(scratch_path("org"), scratch_path("gone")), 0);
    reloader_request(reloader);
    await(0, 1);
    assert_first_word("local");
    cr_assert_eq(hub.requests, 0);
    stop();
}

Test(reload, a_server_reports_a_missed_pin_in_its_log_its_metrics_and_the_description) {
    const char *config = scratch_write("config.json", config_for(scratch_bert("bert", "hello\n")));
    struct test_server *server = START_SERVER("--config", config);
    scratch_write("config.json", "{\"pipelines\": {\"p\": {\"model\": \"byt5\", \"fingerprint\": \"abc\"}}}");
    kill(server->pid, SIGHUP);
    server_await_output(server, "abc is pinned");
    cr_assert_eq(server_metric(server, "tokserve_reloads_total{result=\"failure\"}"), 1);
    assert_contains(http_get(server, "/v1/pipelines/p").body, "abc is pinned");
    assert_contains(http_post(server, "/v1/pipelines/p", "{\"inputs\": \"hello\"}").body, "[[2,5,3]]");
    server_stop(server);
}

Test(reload, word_caches_do_not_pile_up_for_tokenizers_that_are_gone) {
    struct test_server *server = START_SERVER(scratch_bert("bert", "hello\n"), "--workers", "1");
    const char *on_the_pool = repeated("{\"inputs\": [", "\"hello\",", 1000, "\"hello\"]}");
    double at_first = 0;
    for (int reloads = 1; reloads <= 3; reloads++) {
        scratch_bert("bert", formatted("hello\nword%d\n", reloads));
        kill(server->pid, SIGHUP);
        server_await_metric(server, "tokserve_reloads_total{result=\"success\"}", reloads);
        assert_contains(http_post(server, "/v1/pipelines/bert", "{\"inputs\": \"hello\"}").body, "[[2,5,3]]");
        assert_contains(http_post(server, "/v1/pipelines/bert", on_the_pool).body, "[[2,5,3],");
        double caches = server_metric(server, "tokserve_memory_bytes{use=\"caches\"}");
        at_first = reloads == 1 ? caches : at_first;
        cr_assert(caches > 0 && caches == at_first, "%.0f bytes, and at first %.0f", caches, at_first);
    }
    server_stop(server);
}
