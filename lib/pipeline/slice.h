/* Which items of a row stay when it is cut, and the windows that cover the rest. */
#pragma once

#include "lib/base/size.h"
#include "lib/pipeline/parameters.h"

struct slice {
    size_t start, size;
};

/* Windows of at most `keep` items, each sharing `stride` with the one before. The first is what truncation keeps, so
 * cutting on the left makes them run backwards. Where more than one is needed, `stride` is less than `keep`. */
struct windows {
    size_t length, keep, stride;
    enum side side; /* The end that is cut. */
};

static inline size_t windows_count(struct windows windows) {
    if (windows.length <= windows.keep)
        return 1;
    return 2 + (windows.length - windows.keep - 1) / (windows.keep - windows.stride);
}

static inline struct slice windows_at(struct windows windows, size_t index) {
    size_t skipped = index * (windows.keep - windows.stride);
    size_t size = size_min(windows.keep, windows.length - skipped);
    return (struct slice){windows.side == SIDE_RIGHT ? skipped : windows.length - skipped - size, size};
}

static inline struct slice slice_keep(size_t length, size_t keep, enum side side) {
    return windows_at((struct windows){length, keep, 0, side}, 0);
}
