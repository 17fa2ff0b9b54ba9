/* Loads a tokenizer, and what its model expects around it, from local files. */
#pragma once

#include "lib/base/file.h"
#include "lib/tokenizer/format/sources.h"
#include "lib/tokenizer/loaded.h"

/* `source` is a folder, a file or a built-in name. `options` and `log` may be NULL. The result lives in `arena`, and
 * temporaries, which come from the same account, are freed before the call returns. */
MUST_USE const struct loaded_tokenizer *tokenizer_load(const char *source, const struct load_options *options,
                                                       const struct cpu *cpu, struct file_log *log, struct arena *arena,
                                                       struct error *err);

/* Gives valid UTF-8 in `arena`. An id that has no token is ERROR_INVALID_INPUT. */
MUST_USE bool tokenizer_decode(const struct loaded_tokenizer *loaded, const int32_t *ids, size_t count,
                               bool skip_special_tokens, struct arena *arena, struct span *text, struct error *err);
