/* What can be told of a tokenizer's source without loading it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool tokenizer_is_built_in(const char *source);

enum { FOLDER_FILES_MAX = 12 };

/* Lists the files that loading a folder reads, given a way to ask which it holds, and returns how many: 0 if it holds
 * no tokenizer. The names are constants without slashes. */
size_t tokenizer_folder_files(bool (*holds)(const char *name, void *context), void *context,
                              const char *names[FOLDER_FILES_MAX]);
