/* Integers as decimal text, which is how vocabularies hold them. */
#pragma once

#include "lib/base/span.h"

#include <stdint.h>

enum { DECIMAL_MAX = 20 };

/* The text ends where the buffer does. */
struct span decimal_format(int64_t value, char buffer[DECIMAL_MAX]);

/* Takes surrounding spaces, a sign and leading zeros. False for anything else, and for what int64 cannot hold. */
bool decimal_parse(struct span text, int64_t *value);
