/* The one data type. Ops read and write whole columns, whose memory belongs to an arena. */
#pragma once

#include "lib/base/span.h"

#include <stdint.h>

enum element { ELEMENT_STRING, ELEMENT_BOOL, ELEMENT_INT32, ELEMENT_INT64, ELEMENT_FLOAT32 };

union value {
    struct span string;
    bool boolean;
    int32_t int32;
    int64_t int64;
    float float32;
};

struct column {
    enum element element;
    size_t rows;
    const size_t *offsets; /* Row r holds items offsets[r] to offsets[r + 1]; NULL means one item a row. */
    size_t width;          /* Values an item: 2 for offsets, the vocabulary's size for one-hot, otherwise 1. */
    const size_t *lengths; /* Each row's length before `tolen` padded it, or NULL. */
    union value pad;
    union {
        void *values;
        struct span *strings; /* Valid UTF-8, in an arena. */
        bool *booleans;
        int32_t *int32s;
        int64_t *int64s;
        float *float32s;
    };
};
