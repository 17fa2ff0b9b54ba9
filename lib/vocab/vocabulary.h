/* A configured vocabulary: the terms of a file, with their ids and the special slots before them. */
#pragma once

#include "lib/base/file.h"

#include <jansson.h>

struct vocabulary;

/* `settings` is the vocabulary's object in the configuration; all its keys are checked here. `path` is its `file`,
 * resolved by the caller. The vocabulary lives in `arena` and borrows nothing. `log` may be NULL. */
MUST_USE const struct vocabulary *vocabulary_load(const json_t *settings, const char *path, struct file_log *log,
                                                  struct arena *arena, struct error *err);
