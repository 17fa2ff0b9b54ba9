#include "lib/base/nearest.h"
#include "server/commands.h"
#include "server/log.h"
#include "server/version.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

enum { EXIT_MISUSE = 2 };

static const struct command {
    const char *name, *summary;
    bool (*run)(char **arguments, struct arena *arena, struct error *err);
} COMMANDS[] = {
    {"serve", "Serve models and pipelines over HTTP", serve_command},
    {"run", "Turn lines or JSON Lines into JSON Lines of tensors", run_command},
    {"check", "Load everything, report on it, and replay expected outputs", check_command},
    {"adapt", "Build a vocabulary from a corpus", adapt_command},
    {"probe", "Exit with 0 if a server is ready", probe_command},
};

static void print_help(FILE *stream) {
    fputs("tokserve turns batches of text into the tensors that a model expects.\n\n"
          "Usage: tokserve COMMAND [ARGUMENTS]\n\nCommands:\n",
          stream);
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        fprintf(stream, "  %-7s%s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\nTry `tokserve serve bert-base-uncased`, `tokserve COMMAND --help` or `tokserve --version`.\n", stream);
}

static void report_failure(const char *command, const struct error *err) {
    if (log_get_format() == LOG_JSON) {
        log_error("%s", err->message);
        return;
    }
    fprintf(stderr, "tokserve: %s\n", printable(err->message, (char[PRINTABLE_SIZE]){0}));
    if (err->code == ERROR_BAD_REQUEST)
        fprintf(stderr, "See `tokserve %s --help`.\n", command);
}

static int run_named(const char *name, char **arguments) {
    const char *names[COUNT_OF(COMMANDS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(COMMANDS); i++)
        names[i] = COMMANDS[i].name;
    int index = name_index(span_of(name), names);
    if (index < 0) {
        fprintf(stderr, "tokserve: unknown command \"%s\"; did you mean \"%s\"?\n", name,
                nearest_name(span_of(name), names));
        return EXIT_MISUSE;
    }

    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err = {0};
    bool succeeded = COMMANDS[index].run(arguments, &arena, &err);
    arena_release(&arena);
    if (succeeded)
        return EXIT_SUCCESS;
    report_failure(name, &err);
    return err.code == ERROR_BAD_REQUEST ? EXIT_MISUSE : EXIT_FAILURE;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_MISUSE;
    }
    if (name_index(span_of(argv[1]), (const char *[]){"--help", "-h", "help", NULL}) >= 0) {
        print_help(stdout);
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("tokserve " TOKSERVE_VERSION);
        return EXIT_SUCCESS;
    }
    signal(SIGPIPE, SIG_IGN);
    return run_named(argv[1], argv + 2);
}
