/* Loads tokenizers from the fixtures or from a scratch folder, and checks what they give. A suite that uses this needs
 * `.init = rig_open, .fini = rig_close`. JSON in arguments may be written with ' for ", and ` for '. */
#pragma once

#include "lib/tokenizer/load.h"

#include <criterion/criterion.h>

#define FIXTURES "tests/fixtures/tokenizers/"

struct rig {
    struct memory memory;
    struct arena arena;
    struct error err;
    const struct cpu *cpu;
    char folder[64];
};

extern struct rig rig;

void rig_open(void);
void rig_close(void);

json_t *rig_json(const char *text);
struct span rig_read(const char *path);

/* These write into the scratch folder, and return the file's path. */
const char *rig_write(const char *name, struct span content);
const char *rig_write_json(const char *name, const char *text);
const char *rig_copy(const char *name, const char *fixture);

/* Writes a tokenizer.json: a fixture's, or none's for NULL, with the top-level fields of `patch` in place of its own.
 */
const char *rig_patch(const char *fixture, const char *patch);

/* `options` is JSON or NULL. */
const struct loaded_tokenizer *rig_load(const char *source, const char *options);
void expect_refusal(const char *source, const struct load_options *options, enum error_code code, const char *words);

/* The tokens of `text` between spaces, with no template. */
const char *rig_tokens(const struct loaded_tokenizer *loaded, struct span text, bool split_special_tokens);

/* The same with spans, as in "ab(0,2) c(3,4)". */
const char *rig_spans(const struct loaded_tokenizer *loaded, struct span text);

#define expect_tokens(loaded, text, expected)                                                                          \
    cr_expect_str_eq(rig_tokens(loaded, SPAN(text), (loaded)->split_special_tokens), expected)
#define expect_spans(loaded, text, expected) cr_expect_str_eq(rig_spans(loaded, SPAN(text)), expected)

/* Checks every case of the fixtures' expected/NAME.jsonl. */
void expect_reference_results(const char *name);
