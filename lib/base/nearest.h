/* Finds the name that a mistyped one was meant to be. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/span.h"

/* Lists of names end with NULL. These give -1 if the name is not in the list, and NULL if the list is empty. */
int name_index(struct span name, const char *const *names);
const char *nearest_name(struct span name, const char *const *names);

/* A name that is a typo away or starts alike, or NULL. */
const char *similar_name(struct span name, const char *const *names);

/* `return fail_unknown(err, "field", name, names);` gives ERROR_UNKNOWN_FIELD and names a similar one, or else all. */
#define fail_unknown(...) (error_set_unknown(__VA_ARGS__), false)
void error_set_unknown(struct error *err, const char *what, struct span name, const char *const *names);
