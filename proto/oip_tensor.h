/* The input tensors of the Open Inference Protocol.
 *
 * An input of one value a row has the shape [N] or [N, 1]. One whose rows are arrays has [N, L], or comes with a tensor
 * NAME_lengths of shape [N]; its rows then lie end to end, or are padded to L. A single row beside more is used for
 * all. */
#pragma once

#include "proto/codec.h"

enum { OIP_RANK_MAX = 2 };

struct oip_tensor {
    struct span name, datatype;
    size_t rank, shape[OIP_RANK_MAX];
    bool has_shape, has_data, is_binary;
    size_t binary_size;
    struct input values;
    char *unread; /* Numbers that came before the name, which decides their type. */
    size_t unread_size;
};

/* Zero at first, and the start of the exchange's `state`. */
struct oip_tensors {
    struct oip_tensor *list;
    size_t count;
};

/* Reads the request's "inputs". */
field_reader oip_read_tensors;

/* Makes the exchange's inputs of them, once the parameters are known. `binary` is what follows the JSON. */
MUST_USE bool oip_bind_tensors(struct exchange *exchange, struct span binary);

/* For a body without JSON, which is one text. */
MUST_USE bool oip_bind_raw(struct exchange *exchange, struct span body);
