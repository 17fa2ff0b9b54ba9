/* Cuts the rows of a sequence column to a length, and may pad them to it. */
#pragma once

#include "lib/pipeline/op.h"

struct fit {
    size_t length;
    bool sticky_end; /* A row that is cut keeps its last item. */
    bool pads;       /* With the output's pad value. */
};

/* `pad_values`, if not NULL, has each row's own pad value as its first item. */
MUST_USE bool rows_fit(const struct op_call *call, struct fit fit, const struct column *input,
                       const struct column *pad_values, struct column *output, struct error *err);

/* The op whose config is a `struct fit`, and whose second input, if it has one, is `pad_values`. */
MUST_USE bool run_fit(const struct op_call *call, struct error *err);
