/* A fuzz input is a list of named parts, such as a model's files and a text, so that it can be read and edited:
 *
 *     @@ vocab.txt
 *     ...
 *     @@ text
 *     ...
 *
 * An input that does not start that way has no parts. */
#pragma once

#include "lib/base/span.h"

enum { PARTS_MAX = 10, PART_NAME_MAX = 40 };

struct part {
    char name[PART_NAME_MAX + 1]; /* Has no slash and starts with a letter, so it is safe as a file's. */
    struct span content;
};

struct fuzz_case {
    struct span bytes;
    struct part parts[PARTS_MAX];
    size_t count;
};

struct fuzz_case case_parse(struct span bytes);

/* NULL data if it has no such part. */
struct span case_part(const struct fuzz_case *input, const char *name);

/* Returns the size, or 0 if it does not fit. */
size_t case_print(const struct fuzz_case *input, char *out, size_t room);
