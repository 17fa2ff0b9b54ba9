/* Files of byte strings, each behind its length as a little-endian uint32, as the benchmarks prepare them. */
#pragma once

#include "lib/base/vector.h"

typedef VECTOR(struct span) record_list;

MUST_USE bool records_read(const char *path, struct arena *arena, record_list *records, struct error *err);
