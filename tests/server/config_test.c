#include "lib/base/json.h"
#include "lib/pipeline/parameters.h"
#include "lib/pipeline/pipeline.h"
#include "server/registry.h"
#include "tests/support/command.h"

#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>

TestSuite(config, .fini = scratch_remove, .timeout = 60);

static struct memory memory;
static struct error err;

/* Apostrophes stand for double quotes, and backquotes for apostrophes. */
static const char *write_config(const char *text) {
    char *json = (char *)formatted("%s", text);
    for (char *at = json; *at; at++)
        *at = (char)(*at == '\'' ? '"' : *at == '`' ? '\'' : *at);
    return scratch_write("etc/config.json", json);
}

static const struct registry *load(const char *text, const struct registry *previous) {
    struct registry_options options = {.config = write_config(text)};
    return registry_load(&(struct registry_load){&options, &memory, previous}, &err);
}

Test(config, mistakes_are_named_with_their_place) {
    const char *const cases[][2] = {
        {"{'pipelines': {\n'a': }}", "line 2"},
        {"[]", "expected an object, got an array"},
        {"{}", "has no \"pipelines\""},
        {"{'version': 2, 'novel': 1}", "upgrade"},
        {"{'pipeline': {}}", "did you mean \"pipelines\""},
        {"{'pipelines': []}", "pipelines: expected an object"},
        {"{'pipelines': {'a': {'model': 'byt5'}, 'a': {}}}", "duplicate"},
        {"{'pipelines': {'a': {'modle': 'byt5'}}}", "pipelines.a: unknown field \"modle\"; did you mean \"model\""},
        {"{'pipelines': {'a': {'model': 5}}}", "pipelines.a: model: expected a string"},
        {"{'pipelines': {'a': {}}}", "pipelines.a: needs a \"model\""},
        {"{'pipelines': {'a/b': {'model': 'byt5'}}}", "cannot name a pipeline"},
        {"{'pipelines': {'a': {'model': './absent'}}}", "etc/./absent: no such file or folder"},
        {"{'pipelines': {'a': {'model': 'byt5', 'options': {'lower_case': true}}}}", "do_lower_case"},
        {"{'pipelines': {'a': {'model': 'byt5', 'parameters': {'padding': 3}}}}", "pipelines.a: parameters"},
        {"{'pipelines': {'a': {'model': 'byt5', 'fingerprint': 'abc'}}}", "abc is pinned"},
        {"{'pipelines': {'a': {'model': 'byt5', 'fingerprint': null}}}", "pipelines.a: fingerprint: is null"},
        {"{'tokenizers': {'t': {}}}", "tokenizers.t: \"source\" is missing"},
        {"{'tokenizers': {'t': {'source': 'byt5'}}, 'pipelines': {'a': {'model': 't', 'options': {}}}}",
         "in tokenizers.t"},
        {"{'vocabularies': {'v': {'file': 'absent'}}, 'pipelines': {'a': {'model': 'byt5'}}}", "vocabularies.v: "},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        cr_assert_null(load(cases[i][0], NULL), "%s", cases[i][0]);
        assert_contains(err.message, "etc/config.json: ");
        assert_contains(err.message, cases[i][1]);
        cr_assert_eq(memory.used, 0);
    }
}

static const char SHARING[] = "\xEF\xBB\xBF{'version': 1, 'tokenizers': {'t': {'source': 'bert/'}},\r\n"
                              "'vocabularies': {'v': {'file': 'words.txt'}}, 'pipelines': {\r\n"
                              "'a': {'model': 'bert/'}, 'b': {'model': 't', 'parameters': {'truncation': true}},"
                              "'cased': {'model': 'bert/', 'options': {'do_lower_case': false}},"
                              "'words': {'inputs': {'w': 'string'}, 'steps': 'lookup(`v`, key=`w`)', 'outputs': ['w']}"
                              "}}\r\n\r\n";

static const struct registry *load_sharing(const char *words, const struct registry *previous) {
    scratch_bert("etc/bert", words);
    scratch_write("etc/words.txt", "one\n");
    const struct registry *registry = load(SHARING, previous);
    cr_assert(registry, "%s", err.message);
    return registry;
}

Test(config, pipelines_share_a_tokenizer_and_list_their_own_files) {
    const struct registry *registry = load_sharing("hello\n", NULL);
    const struct registry_entry *entries = registry->entries;
    cr_assert_eq(registry->entry_count, 4);
    cr_assert_eq(entries[0].pipeline->model, entries[1].pipeline->model);
    cr_assert_neq(entries[0].pipeline->model, entries[2].pipeline->model);
    cr_assert_eq(entries[0].file_count, 2);
    cr_assert_eq(entries[3].file_count, 1);
    cr_assert_str_eq(entries[3].files[0].path, scratch_path("etc/words.txt"));
    cr_assert_eq(registry_find(registry, SPAN("cased"), &err), &entries[2]);
    cr_assert_null(registry_find(registry, SPAN("case"), &err));
    cr_assert_eq(err.code, ERROR_NOT_FOUND);
    registry_release(registry);
    cr_assert_eq(memory.used, 0);
}

Test(config, a_load_reuses_only_what_has_the_same_content) {
    const struct registry *first = load_sharing("hello\n", NULL), *same = load_sharing("hello\n", first);
    cr_assert_eq(same->entries[0].pipeline->model, first->entries[0].pipeline->model);
    registry_release(first);
    const struct registry *changed = load_sharing("world\n", same);
    cr_assert_str_neq(changed->entries[0].pipeline->fingerprint, same->entries[0].pipeline->fingerprint);
    cr_assert_str_eq(changed->entries[3].pipeline->fingerprint, same->entries[3].pipeline->fingerprint);
    scratch_write("etc/bert/tokenizer.json", "broken");
    cr_assert_null(load(SHARING, changed), "a file that appears is a change");
    registry_release(same);
    registry_release(changed);
    cr_assert_eq(memory.used, 0);
}

/* Users hold files like these, so a failure is mended in the code, never in the files. */
Test(config, what_the_first_release_stored_opens_with_its_pins) {
    struct registry_options options = {.config = "tests/fixtures/stored/config.json"};
    const struct registry *registry = registry_load(&(struct registry_load){&options, &memory}, &err);
    cr_assert(registry, "%s", err.message);
    registry_release(registry);
}

Test(config, a_pinned_fingerprint_holds_wherever_the_files_lie) {
    const struct registry *registry = load_sharing("hello\n", NULL);
    const char *pinned = formatted("{'pipelines': {'other': {'model': '%s', 'fingerprint': '%s'}}}",
                                   scratch_bert("copy", "hello\n"), registry->entries[0].pipeline->fingerprint);
    registry_release(registry);
    cr_assert(registry = load(pinned, NULL), "%s", err.message);
    registry_release(registry);
    scratch_bert("copy", "world\n");
    cr_assert_null(load(pinned, NULL));
    cr_assert_eq(err.code, ERROR_FINGERPRINT_MISMATCH);
}

/* Opening the pipe waits for the loader, which has read the configuration by then. */
static void *change_config_during_load(void *pipe_path) {
    FILE *pipe = fopen(pipe_path, "w");
    write_config("{}");
    fputs("word\n", pipe);
    fclose(pipe);
    return NULL;
}

Test(config, a_file_that_changes_during_the_load_fails_it) {
    const char *pipe_path = scratch_path("pipe");
    pthread_t thread;
    cr_assert_eq(mkfifo(pipe_path, 0600), 0);
    struct registry_options options = {
        .config = write_config("{'vocabularies': {'v': {'file': '../pipe'}}, 'pipelines': {'a': {'model': 'byt5'}}}")};
    cr_assert_eq(pthread_create(&thread, NULL, change_config_during_load, (void *)pipe_path), 0);
    cr_assert_null(registry_load(&(struct registry_load){&options, &memory}, &err));
    pthread_join(thread, NULL);
    assert_contains(err.message, "config.json: the file changed during the load");
}

Test(config, every_failed_allocation_is_a_clean_error) {
    const struct registry *previous = load_sharing("hello\n", NULL), *registry = NULL;
    scratch_write("etc/words.txt", "two\n");
    struct registry_options options = {.config = scratch_path("etc/config.json")};
    size_t held = memory.used;
    for (size_t n = 1; !registry; n++) {
        memory.fail_countdown = n;
        registry = registry_load(&(struct registry_load){&options, &memory, previous}, &err);
        cr_assert(registry || (err.code == ERROR_OUT_OF_MEMORY && memory.used == held), "%zu: %s", n, err.message);
    }
    registry_release(registry);
    registry_release(previous);
}

Test(config, model_arguments_get_names_and_options) {
    const char *bare = scratch_write("vocab.txt", BERT_SPECIAL_TOKENS "Hello\nhello\n");
    assert_fails(TOKSERVE("", "check", bare), 1, "do_lower_case");
    assert_prints(TOKSERVE("Hello", "run", bare, "--option", "do_lower_case=false", "--outputs=input_ids"),
                  "{\"input_ids\":[2,5,3]}\n");
    assert_contains(TOKSERVE("", "check", formatted("%s/.", scratch_bert("dotted", "a\n"))).out,
                    "dotted\n  fingerprint");
    assert_fails(TOKSERVE("", "check", "byt5", "byt5"), 2, "two pipelines are named \"byt5\"; write NAME=byt5");
    assert_fails(TOKSERVE("", "check"), 2, "name a MODEL");
    assert_fails(TOKSERVE("", "check", "byt5", "--cpu=z80"), 1, "z80");
}

static json_t *schema_keys(const char *definition) {
    static json_t *schema;
    schema = schema ? schema : json_load_file("proto/config.schema.json", JSON_REJECT_DUPLICATES, NULL);
    json_t *keys = json_object_get(json_object_get(json_object_get(schema, "$defs"), definition), "properties");
    cr_assert_gt(json_object_size(keys), 0, "%s", definition);
    return keys;
}

Test(config, the_schema_has_the_keys_that_the_loader_knows) {
    const char *const places[][3] = {
        {"pipeline", "{'pipelines': {'a': {'model': 'byt5', '", "': 0}}}"},
        {"options", "{'pipelines': {'a': {'model': 'byt5', 'options': {'", "': 0}}}}"},
        {"parameters", "{'pipelines': {'a': {'model': 'byt5', 'parameters': {'", "': 0}}}}"},
        {"tokenizer", "{'pipelines': {'a': {'model': 't'}}, 'tokenizers': {'t': {'source': 'byt5', '", "': 0}}}"},
        {"vocabulary", "{'pipelines': {'a': {'model': 'byt5'}}, 'vocabularies': {'v': {'file': 'v', '", "': 0}}}"},
    };
    const char *key;
    json_t *value;
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        json_object_foreach(schema_keys(places[i][0]), key, value) {
            err.code = ERROR_NONE;
            registry_release(load(formatted("%s%s%s", places[i][1], key, places[i][2]), NULL));
            cr_expect_neq(err.code, ERROR_UNKNOWN_FIELD, "%s", err.message);
        }
        cr_assert_null(load(formatted("%snovel%s", places[i][1], places[i][2]), NULL));
        cr_expect_eq(err.code, ERROR_UNKNOWN_FIELD, "%s", err.message);
    }
    struct parameters all = PARAMETER_DEFAULTS;
    all.for_model = true;
    json_t *described = parameters_describe(&all);
    cr_assert_eq(json_object_size(described), json_object_size(schema_keys("parameters")));
    json_decref(described);
}
