/* jansson is the request reader's oracle. The reader's tests and its fuzz target share this comparison. */
#pragma once

#include "lib/base/arena.h"

/* Whether the reader, on every CPU, agrees with jansson on whether the text is JSON, and on what it says. `err` gets
 * the reader's reason for a refusal. */
bool reader_agrees_with_jansson(struct span text, struct arena *arena, struct error *err);
