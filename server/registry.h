/* Every pipeline that the process runs, loaded and checked. A registry never changes, so threads share it freely. */
#pragma once

#include "lib/base/file.h"
#include "lib/unicode/cpu.h"
#include "server/flags.h"

struct pipeline;

/* What to load. Start from zeros. */
struct registry_options {
    text_list models; /* [NAME=]MODEL: give it to `flags_parse` as the operands. */
    text_list model_options;
    const char *config;
    const char *cpu;
    bool no_planner;
    const char *only; /* If not NULL, the other pipelines are left out. */
};

/* The rows of a command's flag table that fill `options`. */
// clang-format off
#define REGISTRY_FLAGS(options)                                                                                        \
    {"config", "FILE", "A JSON file of tokenizers, vocabularies and pipelines.", .text = &(options)->config},          \
    {"model", "[NAME=]MODEL", "The same as a MODEL argument.", .list = &(options)->models},                            \
    {"option", "KEY=VALUE", "Overrides a setting of each MODEL, such as do_lower_case=true.",                          \
     .list = &(options)->model_options},                                                                               \
    {"no-planner", NULL, "Run every step as written, without folding or fusing.", .on = &(options)->no_planner},       \
    {"cpu", "NAME", "Force one set of vector primitives, such as portable or avx2.", .text = &(options)->cpu}
// clang-format on

struct registry_entry {
    const char *name;
    const struct pipeline *pipeline;
    const char *model;    /* As the user wrote it, or NULL for a pipeline of steps alone. */
    const char *revision; /* The hub commit of the model, or NULL. */
    /* The model, tokenizer and vocabulary files that it was built from. All are present. */
    const struct file_record *files;
    size_t file_count;
};

struct registry {
    const struct registry_entry *entries; /* At least one, in the order written. */
    size_t entry_count;
    const struct cpu *cpu;
    uint64_t generation; /* How many came before it. */
};

struct registry_load {
    const struct registry_options *options;
    struct memory *memory; /* Outlives the registry. */
    /* If not NULL: lends what has not changed, and its hub commits stay in force. */
    const struct registry *previous;
    /* If not NULL: receives every file consulted, absent ones too, even when the load fails. */
    struct file_log *consulted;
};

/* The caller holds the one reference. Downloads what the hub cache lacks, with progress on standard error. */
MUST_USE const struct registry *registry_load(const struct registry_load *load, struct error *err);

/* Any thread may call these. The last release frees the registry. NULL is ignored. */
void registry_retain(const struct registry *registry);
void registry_release(const struct registry *registry);

/* ERROR_NOT_FOUND names the nearest pipeline. */
MUST_USE const struct registry_entry *registry_find(const struct registry *registry, struct span name,
                                                    struct error *err);
