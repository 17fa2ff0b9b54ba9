/* Instants and durations, in nanoseconds of a clock that never goes back. */
#pragma once

#include "lib/base/size.h"

#include <uv.h>

static inline uint64_t clock_now(void) {
    return uv_hrtime();
}

/* Saturates, with room left to add the result to an instant. */
static inline uint64_t from_ms(uint64_t milliseconds) {
    return size_min(size_mul(milliseconds, 1000000), UINT64_MAX / 4);
}

static inline double to_seconds(uint64_t nanoseconds) {
    return (double)nanoseconds / 1e9;
}
