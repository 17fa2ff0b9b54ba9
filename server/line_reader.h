/* Reads a file or a pipe in runs of whole lines, less a leading byte-order mark and the blank lines at its end. */
#pragma once

#include "lib/base/vector.h"

/* Open with `line_reader_open`; it ends with its arena. */
struct line_reader {
    struct arena *arena;
    const char *name; /* For messages. */
    int descriptor;
    byte_vector pending; /* Read but not given out: blank lines, and then part of a line. */
    size_t lines_given;
    bool ended;
    atomic_bool abandoned; /* Another thread may set it, to end a wait for input. */
};

struct lines {
    char *data; /* Line ends are kept; the input's last line may have none. */
    size_t size;
    size_t before; /* How many lines came earlier. */
};

/* NULL or "-" means standard input. */
MUST_USE bool line_reader_open(struct line_reader *reader, const char *path, struct arena *arena, struct error *err);

/* Gives about `wanted` bytes, in `arena`, or fewer rather than wait with a line in hand. No bytes means the end. */
MUST_USE bool line_reader_next(struct line_reader *reader, size_t wanted, struct arena *arena, struct lines *lines,
                               struct error *err);
