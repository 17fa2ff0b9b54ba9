/* `tokserve check`: loads all that `serve` would, and reports on it. */
#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"
#include "server/check_expect.h"
#include "server/commands.h"
#include "server/log.h"

#include <stdio.h>

static void print_label(const char *label) {
    printf("  %-13s", label);
}

static void print_model(const struct registry_entry *entry) {
    const struct loaded_tokenizer *model = entry->pipeline->model;
    print_label("model");
    printf("%s (%s, %zu ids, ", entry->model, model->format, tokenizer_id_count(model->tokenizer));
    if (model->max_length)
        printf("at most %zu a row)\n", model->max_length);
    else
        printf("no limit on a row)\n");
    if (entry->revision) {
        print_label("revision");
        printf("%s\n", entry->revision);
    }
    print_label("special ids");
    const char *separator = "";
    for (size_t role = 0; role < ROLE_COUNT; role++) {
        if (model->role_ids[role] == NO_ID)
            continue;
        struct span token = tokenizer_token(model->tokenizer, model->role_ids[role]);
        char text[PRINTABLE_SIZE];
        snprintf(text, sizeof text, "%.*s", SPAN_ARGS(token));
        printf("%s%s %s = %d", separator, TOKEN_ROLE_NAMES[role], printable(text, text), model->role_ids[role]);
        separator = ", ";
    }
    puts(*separator ? "" : "none");
}

static void print_columns(const struct pipeline *pipeline) {
    print_label("inputs");
    for (size_t i = 0; i < pipeline->input_count; i++)
        printf("%s%s: %s", i ? ", " : "", pipeline->inputs[i].name, column_type_name(pipeline->inputs[i].type).text);
    putchar('\n');
    print_label("outputs");
    for (size_t i = 0; i < pipeline->default_output_count; i++)
        printf("%s%s", i ? ", " : "", pipeline->default_outputs[i]);
    putchar('\n');
}

static void print_plan(const struct pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->plan_size; i++) {
        const struct plan_line *line = &pipeline->plan[i];
        print_label(i ? "" : "plan");
        printf("%-9s%*s%s\n", step_fate_name(line->fate), 2 * (int)line->depth, "", line->text);
    }
}

static void print_entry(const struct registry_entry *entry) {
    printf("%s\n", entry->name);
    print_label("fingerprint");
    printf("%s\n", entry->pipeline->fingerprint);
    if (entry->pipeline->model)
        print_model(entry);
    print_columns(entry->pipeline);
    for (size_t i = 0; i < entry->file_count; i++) {
        char digest[DIGEST_TEXT_SIZE];
        digest_format(entry->files[i].digest, digest);
        print_label(i ? "" : "files");
        printf("%s  %s\n", digest, entry->files[i].path);
    }
    print_plan(entry->pipeline);
    putchar('\n');
}

bool check_command(char **arguments, struct arena *arena, struct error *err) {
    struct registry_options options = {0};
    const char *expect = NULL;
    const struct flag flags[] = {
        {"expect", "FILE", "JSON Lines of requests, each with its \"expected\" outputs, to replay.", .text = &expect},
        REGISTRY_FLAGS(&options),
    };
    const struct syntax syntax = {
        "check",
        "[[NAME=]MODEL ...] [FLAGS]",
        "Loads all that `tokserve serve` would, downloading what is missing, and reports each pipeline.",
        flags,
        COUNT_OF(flags),
        &options.models,
    };
    if (!flags_parse(&syntax, arguments, arena, err))
        return false;
    const struct registry *registry = registry_load(&(struct registry_load){&options, arena->memory}, err);
    if (!registry)
        return false;
    for (size_t i = 0; i < registry->entry_count; i++)
        print_entry(&registry->entries[i]);
    bool passed = !expect || check_expectations(registry, expect, arena, err);
    fflush(stdout); /* The report comes before the verdict, also in a pipe. */
    registry_release(registry);
    return passed;
}
