/* The one tensor writer. It prints a few rows of a tensor at a time, so that stretches can be printed at once. */
#pragma once

#include "lib/pipeline/view.h"

enum notation {
    NOTATION_NESTED, /* JSON: an array a row. */
    NOTATION_FLAT,   /* JSON: the values alone, row-major. */
    NOTATION_BINARY, /* Little-endian; a string is its uint32 size and its bytes. */
    NOTATION_LINES,  /* JSON Lines: an object a row, with every tensor of the view. */
};

struct stretch {
    enum notation notation;
    const struct tensor *tensor; /* NULL for lines. */
    const struct part *part;
    size_t first, end; /* Rows of the part's columns. */
};

/* At least what `stretch_print` writes: 0 if it writes nothing, and exact for binary. */
size_t stretch_size(const struct view *view, const struct stretch *stretch);

/* In JSON, a comma follows each entry, the last too. `out` has room for the size and PRINT_SLACK. */
char *stretch_print(const struct view *view, const struct stretch *stretch, char *out);
