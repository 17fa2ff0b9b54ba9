#pragma once

#include "lib/base/arena.h"

/* Decodes the standard alphabet, padded or not, into `arena`. Anything else is ERROR_INVALID_INPUT. */
MUST_USE bool base64_decode(struct arena *arena, struct span text, struct span *bytes, struct error *err);
