/* Sets of code points, as ranges, and the sets that patterns call by name. */
#pragma once

#include "lib/base/vector.h"

#include <stdint.h>

struct code_range {
    uint32_t first, last;
};

/* The ranges are sorted and apart. */
typedef VECTOR(struct code_range) code_set;

/* The index of the first range that ends at or after `code_point`, or the count. */
size_t code_set_seek(const code_set *set, uint32_t code_point);
bool code_set_has(const code_set *set, uint32_t code_point);

MUST_USE bool code_set_unite(struct arena *arena, code_set *set, const code_set *other, struct error *err);
MUST_USE bool code_set_negate(struct arena *arena, code_set *set, struct error *err);

enum regex_engine { ENGINE_ONIGURUMA, ENGINE_RUST };

/* Adds a class as `engine` sees it, or fails as unsupported. `name` is a property in lower case without underscores, a
 * POSIX class like ":alpha:", or one of "\\d", "\\s", "\\w" and "[\\w]" (which differs in Oniguruma). */
MUST_USE bool code_set_add_named(struct arena *arena, code_set *set, const char *name, enum regex_engine engine,
                                 struct error *err);
