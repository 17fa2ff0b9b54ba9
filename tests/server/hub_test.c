#include "server/hub/hub.h"
#include "tests/support/command.h"
#include "tests/support/hub.h"

#include "lib/base/file.h"

#include <criterion/redirect.h>
#include <glob.h>
#include <unistd.h>

TestSuite(hub, .init = hub_start, .fini = hub_stop, .timeout = 60);

static const char OLD_IDS[] = "{\"input_ids\":[2,5,3]}\n", NEW_IDS[] = "{\"input_ids\":[2,6,3]}\n";

static struct outcome hello(const char *model) {
    return TOKSERVE("Hello", "run", model, "--outputs=input_ids");
}

static void break_next(int count, const char *request, int fault) {
    hub.faulty = request;
    hub.fault = fault;
    hub.faults = count;
}

static size_t count_files(const char *pattern) {
    glob_t found = {0};
    glob(scratch_path(pattern), 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

Test(hub, downloads_into_the_standard_layout) {
    struct outcome outcome = hello("org/tiny");
    assert_prints(outcome, OLD_IDS);
    assert_contains(outcome.err, "downloading vocab.txt of org/tiny");
    cr_assert_str_eq(scratch_read(HUB_REPOSITORY "/refs/main"), OLD_COMMIT);
    cr_assert_str_eq(scratch_read(HUB_REPOSITORY "/blobs/c0ffee"), BERT_SETTINGS);
    cr_assert_str_eq(scratch_read(HUB_REPOSITORY "/.no_exist/" OLD_COMMIT "/tokenizer.json"), "");
    char target[64] = "";
    cr_assert_gt(readlink(scratch_path(HUB_REPOSITORY "/snapshots/" OLD_COMMIT "/vocab.txt"), target, 63), 0);
    cr_assert_str_eq(target, "../../blobs/" OLD_COMMIT);
    cr_assert_eq(count_files(HUB_REPOSITORY "/blobs/*"), 2);
}

Test(hub, a_complete_cache_needs_no_network_and_no_writes) {
    assert_prints(hello("org/tiny"), OLD_IDS);
    hub.main_is_new = true;
    hub.requests = 0;
    struct file_stamp before = file_stamp(scratch_path(HUB_REPOSITORY "/refs/main"));
    struct outcome outcome = hello("org/tiny");
    assert_prints(outcome, OLD_IDS);
    cr_assert_str_empty(outcome.err);
    cr_assert_eq(hub.requests, 0);
    cr_assert_eq(file_stamp(scratch_path(HUB_REPOSITORY "/refs/main")).inode, before.inode);
}

Test(hub, a_revision_chooses_the_commit) {
    assert_prints(hello("org/tiny@" NEW_COMMIT), NEW_IDS);
    cr_assert_eq(count_files(HUB_REPOSITORY "/refs/*"), 0);
    assert_prints(hello("org/tiny@refs/pr/1"), OLD_IDS);
    cr_assert_str_eq(scratch_read(HUB_REPOSITORY "/refs/refs/pr/1"), OLD_COMMIT);
}

Test(hub, the_token_stays_with_the_hub) {
    setenv("HF_TOKEN", "secret", true);
    assert_prints(hello("org/tiny"), OLD_IDS);
    cr_assert_eq(hub.requests_with_token, hub.requests);
    cr_assert_gt(hub.storage_requests, 0);
    cr_assert_eq(hub.storage_requests_with_token, 0);
}

Test(hub, a_stored_login_is_used) {
    scratch_write("cache/token", "secret\n");
    assert_prints(hello("org/tiny"), OLD_IDS);
    cr_assert_eq(hub.requests_with_token, hub.requests);
}

static const struct {
    const char *request;
    int fault;
    const char *message;
} FAULTS[] = {
    {"/api/", 429, "answered 429"},
    {"GET /org/tiny/resolve/" OLD_COMMIT "/tokenizer_config.json", 503, "answered 503"},
    {"/api/", 503, "answered 503"},
    {"/api/", CUT_WITH_LENGTH, "6 bytes"},
    {"HEAD /org/tiny/resolve/" OLD_COMMIT "/vocab.txt", 429, "answered 429"},
    {"GET /org/tiny/resolve/" OLD_COMMIT "/tokenizer_config.json", CUT_WITHOUT_LENGTH, "bytes of"},
    {"/stored/", 429, "answered 429"},
    {"/stored/", 503, "answered 503"},
    {"/stored/", CUT_WITH_LENGTH, "6 bytes"},
    {"/stored/", CUT_WITHOUT_LENGTH, "got 37 bytes of 43"},
};

Test(hub, passing_faults_are_retried) {
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        setenv("HF_HUB_CACHE", scratch_path(formatted("cache-%zu", i)), true);
        break_next(2, FAULTS[i].request, FAULTS[i].fault);
        assert_prints(hello("org/tiny"), OLD_IDS);
        cr_assert_eq(hub.faults, 0);
    }
}

Test(hub, lasting_faults_fail_and_leave_the_cache_usable) {
    for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
        setenv("HF_HUB_CACHE", scratch_path(formatted("cache-%zu", i)), true);
        break_next(100, FAULTS[i].request, FAULTS[i].fault);
        assert_fails(hello("org/tiny"), 1, FAULTS[i].message);
        cr_assert_eq(hub.faults, 95, "there should be five attempts");
        cr_assert_eq(count_files(formatted("cache-%zu/*/refs/main", i)), 0);
        cr_assert_eq(count_files(formatted("cache-%zu/*/blobs/*.incomplete", i)), 0);
        hub.faults = 0;
        assert_prints(hello("org/tiny"), OLD_IDS);
    }
}

Test(hub, a_listing_that_is_cut_unannounced_is_not_taken_for_whole) {
    break_next(1, "/api/", CUT_WITHOUT_LENGTH);
    assert_fails(hello("org/tiny"), 1, "the hub's answer to /api/models/org/tiny/revision/main");
    cr_assert_eq(count_files("cache"), 0);
    assert_prints(hello("org/tiny"), OLD_IDS);
}

Test(hub, a_failed_download_leaves_other_commits_usable) {
    assert_prints(hello("org/tiny"), OLD_IDS);
    break_next(100, "/stored/", CUT_WITH_LENGTH);
    assert_fails(hello("org/tiny@" NEW_COMMIT), 1, "6 bytes");
    setenv("HF_HUB_OFFLINE", "1", true);
    assert_prints(hello("org/tiny"), OLD_IDS);
    assert_fails(hello("org/tiny@" NEW_COMMIT), 1, "HF_HUB_OFFLINE is set");
}

Test(hub, a_damaged_file_in_the_cache_is_named_and_fetched_again_once_removed) {
    assert_prints(hello("org/tiny"), OLD_IDS);
    const char *blob = scratch_write(HUB_REPOSITORY "/blobs/c0ffee", "{\"tokenizer_cl");
    assert_fails(hello("org/tiny"), 1, OLD_COMMIT "/tokenizer_config.json");
    cr_assert_eq(unlink(blob), 0);
    assert_prints(hello("org/tiny"), OLD_IDS);
}

Test(hub, any_failed_allocation_leaves_the_cache_usable, .init = cr_redirect_stderr) {
    scratch_write("cache/token", "secret\n");
    for (size_t nth = 1, unspent = 0; !unspent; nth++) {
        setenv("HF_HUB_CACHE", scratch_path(formatted("cache-%zu", nth)), true);
        struct memory memory = {.fail_countdown = nth};
        struct arena arena = {.memory = &memory};
        struct hub_model model;
        struct error err = {0};
        bool fetched = hub_fetch("org/tiny", NULL, &arena, &model, &err);
        unspent = atomic_exchange(&memory.fail_countdown, 0);
        cr_assert(unspent ? fetched : !fetched && err.code == ERROR_OUT_OF_MEMORY, "%zu: %s", nth, err.message);
        cr_assert(hub_fetch("org/tiny", NULL, &arena, &model, &err), "%s", err.message);
        cr_assert_str_eq(scratch_read(formatted("cache-%zu/models--org--tiny/snapshots/" OLD_COMMIT "/vocab.txt", nth)),
                         BERT_SPECIAL_TOKENS "hello\nworld\n");
        arena_release(&arena);
        cr_assert_eq(memory.used, 0);
    }
}

Test(hub, a_missing_model_is_not_retried) {
    assert_fails(hello("org/absent"), 1, "404: check the id");
    cr_assert_eq(hub.requests, 1);
    break_next(1, "/api/", 401);
    assert_fails(hello("org/tiny"), 1, "needs HF_TOKEN");
    cr_assert_eq(count_files("cache"), 0);
}

Test(hub, an_etag_cannot_name_a_path) {
    hub.etag = "../../outside";
    assert_fails(hello("org/tiny"), 1, "no hash");
}

Test(hub, a_partial_cache_is_completed_at_its_own_commit) {
    scratch_write(HUB_REPOSITORY "/refs/main", OLD_COMMIT);
    scratch_write(HUB_REPOSITORY "/snapshots/" OLD_COMMIT "/vocab.txt", BERT_SPECIAL_TOKENS "hello\nworld\n");
    hub.main_is_new = true;
    setenv("HF_HUB_OFFLINE", "1", true);
    assert_fails(hello("org/tiny"), 1, "nor knows it to be absent");
    cr_assert_eq(hub.requests, 0);
    setenv("HF_HUB_OFFLINE", "0", true);
    assert_prints(hello("org/tiny"), OLD_IDS);
    cr_assert_eq(hub.storage_requests, 0);
}

Test(hub, a_cached_listing_tells_what_is_absent) {
    scratch_bert(HUB_REPOSITORY "/snapshots/" OLD_COMMIT, "hello\n");
    scratch_write(HUB_REPOSITORY "/refs/main", OLD_COMMIT);
    scratch_write(HUB_REPOSITORY "/trees/" OLD_COMMIT ".json",
                  "{\"format_version\": 1, \"files\": {\"vocab.txt\": {}, \"tokenizer_config.json\": {}, \"x\": {}}}");
    assert_prints(hello("org/tiny"), OLD_IDS);
    cr_assert_eq(hub.requests, 0);
}

Test(hub, paths_never_reach_it) {
    const char *const paths[] = {"./tiny", "/org/tiny", "tiny/", "a/b/c", "org/vocab.txt", "../tiny"};
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_fails(hello(paths[i]), 1, "no such file or folder");
    cr_assert_eq(hub.requests, 0);
}

Test(hub, ids_are_plain_names) {
    const char *const good[] = {"gpt2", "org/bert-1.5_x", "org/tiny@v1.0", "org/tiny@refs/pr/1"};
    const char *const bad[] = {"", "@main", "a@", "a@../b", "a@b/../c", "a//b", "a--b", "a/.b", "a b", "a?b", "a%2Fb"};
    for (size_t i = 0; i < COUNT_OF(good); i++)
        cr_expect(hub_is_id(good[i]), "%s", good[i]);
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        cr_expect_not(hub_is_id(bad[i]), "%s", bad[i]);
}
