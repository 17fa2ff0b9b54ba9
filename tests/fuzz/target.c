#include "tests/fuzz/target.h"

#include "lib/base/utf8.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const struct {
    const char *name;
    fuzz_target *run;
} TARGETS[] = {
    {"reader", fuzz_reader},         {"requests", fuzz_requests},       {"tensors", fuzz_requests},
    {"steps", fuzz_steps},           {"vocabulary", fuzz_vocabulary},   {"tokenizer_json", fuzz_tokenizer},
    {"vocab_files", fuzz_tokenizer}, {"sentencepiece", fuzz_tokenizer}, {"tiktoken", fuzz_tokenizer},
    {"regex", fuzz_regex},           {"vectors", fuzz_vectors},
};

static struct memory input_memory = {.limit = 64 << 20}, lasting_memory;
static char folder[] = "/tmp/tokserve-fuzz-XXXXXX";

struct bench bench = {{.memory = &input_memory}, {.memory = &lasting_memory}, {.budget = &lasting_memory}};

void report_finding(const char *condition, const char *file, int line) {
    fprintf(stderr, "%s:%d: finding: not %s\nlatest error: %s\n", file, line, condition, bench.err.message);
    abort();
}

static void remove_folder(void) {
    rmdir(folder);
}

static fuzz_target *set_up(void) {
    const char *name = getenv("FUZZ_TARGET");
    for (size_t i = 0; name && i < COUNT_OF(TARGETS); i++) {
        if (strcmp(TARGETS[i].name, name) == 0) {
            REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
            return TARGETS[i].run;
        }
    }
    fputs("FUZZ_TARGET must name a target of tests/fuzz/target.c\n", stderr);
    exit(2);
}

void run_target(struct span bytes) {
    static fuzz_target *target;
    if (!target)
        target = set_up();
    struct fuzz_case input = case_parse(bytes);
    bench.err = (struct error){0};
    target(&input);
    arena_release(&bench.arena);
    REQUIRE(input_memory.used == 0);
}

bool succeeded(bool ok) {
    struct span message = span_of(bench.err.message);
    REQUIRE(ok || (bench.err.code && message.size && utf8_valid_prefix(message) == message.size));
    bench.err = (struct error){0};
    return ok;
}

struct span as_text(struct span bytes) {
    char *copy = arena_copy(&bench.arena, bytes, &bench.err);
    REQUIRE(copy);
    for (size_t at = 0; (at += utf8_valid_prefix((struct span){copy + at, bytes.size - at})) < bytes.size;)
        copy[at] = '?';
    return (struct span){copy, bytes.size};
}

json_t *object_part(const struct fuzz_case *input, const char *name) {
    struct error ignored;
    json_t *value = json_parse(&bench.arena, case_part(input, name), 0, &ignored);
    return json_is_object(value) ? value : NULL;
}

const char *scratch_folder(void) {
    return folder;
}

static void remove_file(void *path) {
    unlink(path);
}

const char *write_part(const struct part *part) {
    char *path = arena_printf(&bench.arena, &bench.err, "%s/%s", folder, part->name);
    REQUIRE(path && arena_defer(&bench.arena, remove_file, path, &bench.err));
    FILE *file = fopen(path, "w");
    REQUIRE(file && fwrite(part->content.data, 1, part->content.size, file) == part->content.size && !fclose(file));
    return path;
}

const struct loaded_tokenizer *load_lasting(const char *source, const struct cpu *cpu) {
    struct load_options options = {.pattern = strstr(source, ".tiktoken") ? "cl100k_base" : NULL};
    const struct loaded_tokenizer *loaded = tokenizer_load(source, &options, cpu, NULL, &bench.lasting, &bench.err);
    REQUIRE(loaded);
    return loaded;
}
