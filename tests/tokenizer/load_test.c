#include "tests/support/tokenizer.h"

#include <dirent.h>

TestSuite(load, .init = rig_open, .fini = rig_close);

static bool same_digest(const struct loaded_tokenizer *a, const struct loaded_tokenizer *b) {
    cr_assert(a && b, "%s", rig.err.message);
    return a->digest.high == b->digest.high && a->digest.low == b->digest.low;
}

Test(load, the_digest_follows_results_and_not_files) {
    const struct loaded_tokenizer *bert = rig_load(FIXTURES "bert", NULL);
    cr_expect(same_digest(bert, rig_load("./" FIXTURES "bert/tokenizer.json", NULL)));
    cr_expect(same_digest(bert, rig_load(FIXTURES "bert", "{'do_lower_case': true}")));
    cr_expect_not(same_digest(bert, rig_load(FIXTURES "bert", "{'strip_accents': false}")));
    cr_expect_not(same_digest(bert, rig_load(FIXTURES "bert", "{'model_max_length': 8}")));
    const struct loaded_tokenizer *bare = rig_load(rig_patch("bert/tokenizer.json", "{}"), NULL);
    cr_expect_not(same_digest(bare, rig_load(rig_patch("bert/tokenizer.json", "{'decoder': null}"), NULL)));
    cr_expect_not(same_digest(bare, rig_load(rig_patch("bert/tokenizer.json", "{'post_processor': null}"), NULL)));
}

/* Copies a fixture as an editor on Windows might save it. */
static const char *resave(const char *folder, const char *name) {
    struct span text = rig_read(arena_printf(&rig.arena, &rig.err, "%s/%s", folder, name));
    byte_vector saved = {0};
    bool ok = bytes_append(&rig.arena, &saved, SPAN("\xEF\xBB\xBF"), &rig.err);
    for (size_t i = 0; ok && i < text.size + 2; i++) {
        bool ends_line = i >= text.size || text.data[i] == '\n';
        ok = bytes_append(&rig.arena, &saved, ends_line ? SPAN("\r\n") : span_slice(text, i, i + 1), &rig.err);
    }
    cr_assert(ok);
    return rig_write(name, bytes_span(&saved));
}

Test(load, crlf_a_bom_and_blank_lines_change_nothing) {
    /* Each folder's files take precedence over those before it. */
    const char *folders[] = {FIXTURES "bert-vocab", FIXTURES "gpt2-vocab", FIXTURES "roberta"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        DIR *folder = opendir(folders[i]);
        cr_assert(folder);
        for (struct dirent *entry; (entry = readdir(folder));)
            if (entry->d_name[0] != '.')
                resave(folders[i], entry->d_name);
        closedir(folder);
        cr_expect(same_digest(rig_load(folders[i], NULL), rig_load(rig.folder, NULL)), "%s", folders[i]);
    }
    const struct load_options options = {.pattern = "r50k_base"};
    const char *ranks = resave(FIXTURES, "tiny.tiktoken");
    cr_expect(same_digest(tokenizer_load(FIXTURES "tiny.tiktoken", &options, rig.cpu, NULL, &rig.arena, &rig.err),
                          tokenizer_load(ranks, &options, rig.cpu, NULL, &rig.arena, &rig.err)));
}

Test(load, options_are_checked_and_must_apply) {
    expect_refusal("byt5", &(struct load_options){rig_json("{'do_lowercase': true}")}, ERROR_UNKNOWN_FIELD,
                   "did you mean \"do_lower_case\"");
    expect_refusal("byt5", &(struct load_options){rig_json("{'strip_accents': 1}")}, ERROR_INVALID_PARAMETER,
                   "options: strip_accents: expected a boolean");
    expect_refusal(FIXTURES "roberta", &(struct load_options){rig_json("{'do_lower_case': true}")},
                   ERROR_INVALID_PARAMETER, "no stage that do_lower_case applies to");
    expect_refusal(FIXTURES "bert", &(struct load_options){.tokensets = rig_json("['loc']")}, ERROR_INVALID_PARAMETER,
                   "no stage that tokensets applies to");
    expect_tokens(rig_load(FIXTURES "roberta", "{'add_prefix_space': true}"), "the", "Ġthe");
}

Test(load, a_source_without_a_tokenizer_is_named) {
    expect_refusal("./absent", NULL, ERROR_NOT_FOUND, "./absent: No such file");
    expect_refusal(rig.folder, NULL, ERROR_NOT_FOUND, "the folder has no tokenizer.json");
    expect_refusal(rig_write("weights.bin", SPAN("")), NULL, ERROR_UNSUPPORTED, "the name does not tell the format");
}

Test(load, a_token_that_is_sought_from_every_byte_may_not_be_long) {
    expect_refusal(
        rig_patch(NULL,
                  arena_printf(&rig.arena, &rig.err,
                               "{'model': {'type': 'Unigram', 'unk_id': 0, 'vocab': [['?', 0], ['%01025d', 0]]}}", 0)),
        NULL, ERROR_UNSUPPORTED, "token 1 is longer than 1024 bytes");
}

Test(load, the_log_holds_the_absent_files_that_would_change_the_result) {
    struct file_log log = {.arena = &rig.arena};
    cr_assert(tokenizer_load(FIXTURES "bert-vocab", NULL, rig.cpu, &log, &rig.arena, &rig.err));
    size_t present = 0, awaited = 0;
    for (struct file_record *record = log.records.data; record < log.records.data + log.records.count; record++) {
        present += record->present;
        awaited += strstr(record->path, "/tokenizer.json") || strstr(record->path, "/added_tokens.json");
    }
    cr_expect(present == 3 && awaited == 2);
}

static bool is_listed(const char *name, void *names) {
    return name_index(span_of(name), names) >= 0;
}

Test(load, a_folder_needs_only_its_best_format_and_the_side_files) {
    const char *held[] = {"tokenizer.json", "vocab.txt", "config.json", "model.safetensors", NULL};
    const char *names[FOLDER_FILES_MAX];
    cr_assert_eq(tokenizer_folder_files(is_listed, held, names), 2);
    cr_expect(strcmp(names[0], "tokenizer.json") == 0 && strcmp(names[1], "config.json") == 0);
    cr_assert_eq(tokenizer_folder_files(is_listed, held + 1, names), 2);
    cr_expect_str_eq(names[0], "vocab.txt");
    cr_expect_eq(tokenizer_folder_files(is_listed, held + 2, names), 0);
}
