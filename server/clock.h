/* Instants and durations, in nanoseconds of a clock that never goes back. */
#pragma once

#include "lib/base/size.h"

#include <pthread.h>
#include <time.h>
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

/* False if the thread still runs after that long. */
static inline bool join_within(pthread_t thread, time_t seconds) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += seconds;
    return pthread_timedjoin_np(thread, NULL, &deadline) == 0;
}
