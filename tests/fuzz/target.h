/* What the fuzz targets share. A finding is a sanitizer's report or a failed REQUIRE. */
#pragma once

#include "lib/pipeline/pipeline.h"
#include "lib/tokenizer/load.h"
#include "proto/exchange.h"
#include "tests/fuzz/case.h"

#define FIXTURES "tests/fixtures/tokenizers/"

#define REQUIRE(condition) ((condition) ? (void)0 : report_finding(#condition, __FILE__, __LINE__))
_Noreturn void report_finding(const char *condition, const char *file, int line);

struct bench {
    struct arena arena;   /* For one input. Its account has a limit, and must be empty afterwards. */
    struct arena lasting; /* For what a target loads once. */
    struct word_caches caches;
    struct error err;
};

extern struct bench bench;

/* Runs the target that FUZZ_TARGET names. */
void run_target(struct span bytes);

typedef void fuzz_target(const struct fuzz_case *input);
fuzz_target fuzz_reader, fuzz_requests, fuzz_steps, fuzz_vocabulary, fuzz_tokenizer, fuzz_regex, fuzz_vectors;

/* Passes `ok` on, and checks that a failure has filled `bench.err`. */
bool succeeded(bool ok);

/* A copy in the arena, with '?' for each byte that is not UTF-8. */
struct span as_text(struct span bytes);

/* NULL unless the part is a JSON object. */
json_t *object_part(const struct fuzz_case *input, const char *name);

/* Writes the part to the scratch folder, for the time of this input, and returns its path. */
const char *write_part(const struct part *part);
const char *scratch_folder(void);

const struct loaded_tokenizer *load_lasting(const char *source, const struct cpu *cpu);

/* The reply's body, which has been checked to be well formed, or NULL data for an error's. */
struct span send_request(struct request request, struct span body);
