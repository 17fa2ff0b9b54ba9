/* The command line of every command, from one table that also gives --help and the TOKSERVE_ variables.
 *
 *     const struct flag flags[] = {
 *         {"workers", "N", "Threads that tokenize.", .count = &workers, .minimum = 1},
 *         {"max-body", "SIZE", "The largest request body.", "64MiB", .bytes = &max_body},
 *     };
 *
 * `--max-body 1GiB` and `--max-body=1GiB` win over TOKSERVE_MAX_BODY, which wins over the default. */
#pragma once

#include "lib/base/vector.h"

#include <stdint.h>

typedef VECTOR(const char *) text_list;

struct flag {
    const char *name;        /* Without the dashes. */
    const char *placeholder; /* NULL for a switch. */
    const char *help;
    const char *fallback; /* The default, as a user would type it. Without one, the value is left as it was. */

    /* Where the value goes. Exactly one is set. */
    bool *on;
    const char **text;
    text_list *list; /* The flag may repeat. In a variable, commas or spaces part the values. */
    size_t *count;
    size_t *bytes;          /* 4096, 64KiB, 128Mi, 1GB */
    uint64_t *milliseconds; /* 250ms, 1.5s, 2m, 1h; a bare number is seconds. */

    size_t minimum; /* For the three kinds of number. */
};

struct syntax {
    const char *command; /* "serve" */
    const char *usage;   /* "[[NAME=]MODEL ...] [FLAGS]" */
    const char *about;   /* A paragraph for --help. */
    const struct flag *flags;
    size_t flag_count;
    text_list *operands; /* Receives what is not a flag. NULL if the command takes none. */
    text_list *given;    /* If not NULL, receives the names of the flags on the command line. */
};

/* Reads `arguments`, which ends in NULL. Misuse is ERROR_BAD_REQUEST, which the process reports with status 2.
 * On --help it prints the help and exits. */
MUST_USE bool flags_parse(const struct syntax *syntax, char **arguments, struct arena *arena, struct error *err);

bool text_list_has(const text_list *list, const char *text);
