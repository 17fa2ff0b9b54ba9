/* Runs the binary as a user would, on files in a scratch folder. Give the suite `.fini = scratch_remove`. Every string
 * that these functions return lasts until then. */
#pragma once

#include "lib/base/arena.h"

#include <criterion/criterion.h>

struct outcome {
    int status;
    const char *out, *err;
};

/* `input` is its standard input. The environment is the test's. */
#define TOKSERVE(input, ...) run_tokserve(input, (const char *[]){"tokserve", __VA_ARGS__, NULL})
struct outcome run_tokserve(const char *input, const char **arguments);

PRINTF_LIKE(1) const char *formatted(const char *format, ...);
const char *scratch_path(const char *name);

/* Makes any folders in `name`, and returns the file's path. */
const char *scratch_write(const char *name, const char *content);
const char *scratch_read(const char *name);
void scratch_remove(void);

/* An uncased BERT, in which [PAD], [UNK], [CLS], [SEP] and [MASK] have the ids 0 to 4, and `words` the next. */
#define BERT_SPECIAL_TOKENS "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\n"
#define BERT_SETTINGS "{\"tokenizer_class\": \"BertTokenizer\", \"do_lower_case\": true, \"model_max_length\": 8}"
const char *scratch_bert(const char *name, const char *words);

#define assert_contains(text, part) cr_assert(strstr(text, part), "no \"%s\" in: %s", part, text)

void assert_prints(struct outcome outcome, const char *out);
void assert_fails(struct outcome outcome, int status, const char *message_part);
