#include "tests/support/command.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <ftw.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static struct memory memory;
static struct arena arena = {.memory = &memory};
static char folder[] = "/tmp/tokserve-test-XXXXXX";
static bool has_folder;

const char *formatted(const char *format, ...) {
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&text, format, arguments);
    va_end(arguments);
    cr_assert(size >= 0 && arena_defer(&arena, free, text, &(struct error){0}));
    return text;
}

const char *scratch_path(const char *name) {
    has_folder = has_folder || mkdtemp(folder);
    cr_assert(has_folder);
    return formatted("%s/%s", folder, name);
}

const char *scratch_write(const char *name, const char *content) {
    for (const char *slash = name; (slash = strchr(slash, '/')); slash++)
        mkdir(scratch_path(formatted("%.*s", (int)(slash - name), name)), 0777);
    struct error err;
    cr_assert(file_replace(scratch_path(name), span_of(content), &err), "%s", err.message);
    return scratch_path(name);
}

const char *scratch_read(const char *name) {
    struct error err;
    struct span content;
    cr_assert(file_read(NULL, &arena, scratch_path(name), &content, &err), "%s", err.message);
    return content.data;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

void scratch_remove(void) {
    if (has_folder)
        nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    arena_release(&arena);
}

const char *scratch_bert(const char *name, const char *words) {
    scratch_write(formatted("%s/tokenizer_config.json", name), BERT_SETTINGS);
    scratch_write(formatted("%s/vocab.txt", name), formatted(BERT_SPECIAL_TOKENS "%s", words));
    return scratch_path(name);
}

struct outcome run_tokserve(const char *input, const char **arguments) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, scratch_write("stdin", input), O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, scratch_write("stdout", ""), O_WRONLY, 0);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, scratch_write("stderr", ""), O_WRONLY, 0);
    const char *binary = getenv("TOKSERVE_BINARY");
    pid_t child;
    int status;
    cr_assert_eq(posix_spawn(&child, binary ? binary : "build/tokserve", &actions, NULL, (char **)arguments, environ),
                 0);
    posix_spawn_file_actions_destroy(&actions);
    cr_assert_eq(waitpid(child, &status, 0), child);
    struct outcome outcome = {WEXITSTATUS(status), scratch_read("stdout"), scratch_read("stderr")};
    cr_assert(WIFEXITED(status) && !strstr(outcome.err, "Sanitizer"), "%s", outcome.err);
    return outcome;
}

void assert_prints(struct outcome outcome, const char *out) {
    cr_assert_eq(outcome.status, 0, "%s", outcome.err);
    cr_assert(strcmp(outcome.out, out) == 0, "expected:\n%.500s\ngot:\n%.500s", out, outcome.out);
}

void assert_fails(struct outcome outcome, int status, const char *message_part) {
    assert_contains(outcome.err, message_part);
    cr_assert_eq(outcome.status, status, "status %d: %s", outcome.status, outcome.err);
}
