/* A column while it is being read from a request. */
#pragma once

#include "lib/base/vector.h"
#include "lib/pipeline/column.h"
#include "proto/reader.h"

struct input {
    enum element element;
    bool optional; /* A row may be null. */
    bool given;
    bool bare;    /* One value, with no array around it. */
    bool nested;  /* Its rows are arrays, which `offsets` delimits. */
    size_t count; /* Of values. */
    byte_vector values;
    VECTOR(size_t) offsets;
    VECTOR(bool) missing; /* Up to the last row that is. */
};

/* Each of these takes the first token of a JSON value, and reads the rest of it. */

/* A value, an array of values or an array of arrays: which is meant depends on parameters that may come later. More
 * than `row_limit` rows of arrays are refused, and so are that many values unless rows are known to be lists. */
MUST_USE bool input_read(struct input *input, struct reader *reader, enum token token, size_t row_limit, bool is_list,
                         struct arena *arena);

/* One more row: an array if the input is `nested`, otherwise a value. */
MUST_USE bool input_read_row(struct input *input, struct reader *reader, enum token token, struct arena *arena);

/* The values of arrays nested in any way. */
MUST_USE bool input_read_flat(struct input *input, struct reader *reader, enum token token, struct arena *arena);

/* Makes room for more values and counts them. Returns where they go. */
MUST_USE void *input_extend(struct input *input, size_t count, struct arena *arena, struct error *err);

size_t input_leading_missing(const struct input *input);

/* Makes the input `nested`, if it is not yet. Its rows so far are all missing, or none is. */
MUST_USE bool input_start_rows(struct input *input, struct arena *arena, struct error *err);

/* Makes the values since the last row a row. */
MUST_USE bool input_end_row(struct input *input, struct arena *arena, struct error *err);

static inline size_t input_rows(const struct input *input) {
    return input->nested ? input->offsets.count - 1 : input->count;
}

/* Adds a row that the request left out. */
MUST_USE bool input_add_missing(struct input *input, struct arena *arena, struct error *err);

MUST_USE bool input_finish(struct input *input, struct column *column, struct arena *arena, struct error *err);

MUST_USE bool check_row_limit(size_t rows, size_t limit, struct error *err);
