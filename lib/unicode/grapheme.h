/* Extended grapheme clusters (UAX #29), except that each half of a flag stands alone: pairing them means counting back
 * to the start of their run, and no caller can tell the difference. */
#pragma once

#include "lib/base/span.h"

/* Whether a cluster starts at the character at `at`. True at both ends of the text. */
bool grapheme_starts_at(struct span text, size_t at);
