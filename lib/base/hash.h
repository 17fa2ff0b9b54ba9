/* Digests of content, for fingerprints, and secret seeds, for hash tables that hold users' text. */
#pragma once

#include "lib/base/span.h"

#include <stdint.h>

/* 128 bits of XXH3, the same on every machine. Start from zeros. It detects change; it is not cryptographic. */
struct digest {
    uint64_t high, low;
};

enum { DIGEST_TEXT_SIZE = 33 };

/* Folds in one field. Boundaries count: "ab", "c" and "a", "bc" differ. */
void digest_add(struct digest *digest, struct span bytes);
void digest_add_number(struct digest *digest, uint64_t number);
void digest_format(struct digest digest, char text[DIGEST_TEXT_SIZE]);

uint64_t random_seed(void);
