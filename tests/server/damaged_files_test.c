/* Each file of each format, damaged, as the commands meet it. The formats' own suites have the finer cases. */
#include "tests/support/command.h"
#include "tests/support/tokenizer.h"

#include <dirent.h>

static void clean_up(void) {
    scratch_remove();
    rig_close();
}

TestSuite(damaged_files, .init = rig_open, .fini = clean_up, .timeout = 120);

static const char WEB_PAGE[] = "<!DOCTYPE html>\n<html><body>429 Too Many Requests</body></html>\n";
static const char LFS_POINTER[] = "version https://git-lfs.github.com/spec/v1\n"
                                  "oid sha256:4d7a214614ab2935c943f9e0ff69d22eadbb8f32b1258daaa5e2ca24d17e2393\n"
                                  "size 12345\n";

static struct outcome start(const char *command, const char *model) {
    return strstr(model, ".tiktoken") ? TOKSERVE("", command, model, "--option=pattern=r50k_base")
                                      : TOKSERVE("", command, model);
}

static void assert_refused(const char *model, const char *name, struct span content, const char *cause) {
    const char *path = rig_write(name, content);
    struct outcome outcome = start("check", model);
    assert_fails(outcome, 1, path);
    assert_contains(outcome.err, cause);
    cr_assert_str_empty(outcome.out);
}

/* A list of lines that is cut may still be a whole one, so it is cut where it cannot be. */
static size_t cut_of(const char *name, struct span whole) {
    if (strcmp(name, "vocab.txt") == 0)
        return (size_t)(strstr(whole.data, "[UNK]") - whole.data) + 2;
    if (strcmp(name, "merges.txt") == 0 || strstr(name, ".tiktoken"))
        return (size_t)(strchr(whole.data + whole.size / 2, '\n') - whole.data) + 3;
    return whole.size / 2;
}

static void damage(const char *model, const char *name, struct span whole) {
    assert_refused(model, name, SPAN(""), "empty");
    assert_refused(model, name, span_slice(whole, 0, cut_of(name, whole)), "");
    assert_refused(model, name, span_of(WEB_PAGE), "");
    assert_refused(model, name, span_of(LFS_POINTER), "Git LFS");
    assert_refused(model, name, SPAN("\xFF\xFE{\0}\0"), "UTF-16");
    rig_write(name, whole);
}

static void damage_each_file(const char *fixture) {
    DIR *folder = opendir(formatted(FIXTURES "%s", fixture));
    cr_assert(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            rig_copy(entry->d_name, formatted("%s/%s", fixture, entry->d_name));
    rewinddir(folder);
    for (struct dirent *entry; (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            damage(rig.folder, entry->d_name, rig_read(formatted("%s/%s", rig.folder, entry->d_name)));
    closedir(folder);
    cr_assert_eq(start("check", rig.folder).status, 0);
}

Test(damaged_files, tokenizer_json_and_its_side_files) {
    damage_each_file("bert");
}

Test(damaged_files, vocab_txt) {
    damage_each_file("bert-vocab");
    assert_refused(rig.folder, "vocab.txt", SPAN("[UNK]\r[CLS]\r[SEP]\r"), "CR alone");
}

Test(damaged_files, vocab_and_merges) {
    damage_each_file("gpt2-vocab");
    assert_refused(rig.folder, "merges.txt", SPAN("#version: 0.2\rh e\r"), "CR alone");
}

Test(damaged_files, files_named_directly) {
    const char *const names[] = {"unigram.model", "tiny.tiktoken"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *path = rig_copy(names[i], names[i]);
        damage(path, names[i], rig_read(path));
        cr_assert_eq(start("check", path).status, 0);
    }
}

Test(damaged_files, a_configuration_and_its_vocabulary) {
    const char *config =
        rig_write_json("c.json", "{'vocabularies': {'v': {'file': 'v.txt'}}, 'pipelines': {'p': {'model': 'byt5'}}}");
    const char *argument = formatted("--config=%s", config);
    assert_refused(argument, "v.txt", SPAN(""), "no entries");
    assert_refused(argument, "v.txt", SPAN("a\ncaf\xC3"), "not UTF-8");
    assert_refused(argument, "v.txt", span_of(LFS_POINTER), "Git LFS");
    assert_refused(argument, "v.txt", SPAN("\xFE\xFF\0a"), "UTF-16");
    damage(argument, "c.json", rig_read(config));
}

Test(damaged_files, files_that_do_not_belong_together_stop_every_command) {
    rig_copy("merges.txt", "gpt2-vocab/merges.txt");
    rig_write_json("vocab.json", "{'a': 0, 'b': 1}");
    const char *const commands[] = {"check", "run", "serve"};
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        assert_fails(start(commands[i], rig.folder), 1, "is not in the vocabulary");
}

Test(damaged_files, a_file_cannot_send_the_terminal_control_characters) {
    assert_refused(rig.folder, "tokenizer.json", SPAN("{\"version\": \"\\u001b[2J\\n\"}"), "?[2J?");
    rig_copy("tokenizer.json", "bert/tokenizer.json");
    rig_write_json("tokenizer_config.json", "{'pad_token': '\\u001b[2J'}");
    assert_contains(start("check", rig.folder).out, "pad_token ?[2J =");
}
