#include "proto/heading.h"

const char *oip_datatype(enum element element) {
    static const char *const NAMES[] = {
        [ELEMENT_STRING] = "BYTES", [ELEMENT_BOOL] = "BOOL",    [ELEMENT_INT32] = "INT32",
        [ELEMENT_INT64] = "INT64",  [ELEMENT_FLOAT32] = "FP32",
    };
    return NAMES[element];
}

bool check_shape(struct exchange *exchange, const struct tensor *tensor) {
    return !tensor_is_ragged(&exchange->view, tensor) ||
           fail(exchange->err, ERROR_INVALID_PARAMETER,
                "the rows of %s differ in length, and this protocol has no ragged tensors. Pad them, or set "
                "\"layout\": \"lod\"",
                tensor->name);
}

void draft_shape(struct exchange *exchange, const struct tensor *tensor) {
    size_t shape[RANK_MAX], rank = tensor_shape(&exchange->view, tensor, shape);
    draft_literal(&exchange->draft, ",\"shape\":");
    for (size_t i = 0; i < rank; i++) {
        draft_bytes(&exchange->draft, i ? SPAN(",") : SPAN("["));
        draft_integer(&exchange->draft, shape[i]);
    }
    draft_literal(&exchange->draft, "]");
}

bool draft_oip_heading(struct exchange *exchange, const struct tensor *tensor) {
    struct reply_draft *draft = &exchange->draft;
    draft_literal(draft, "{\"name\":");
    draft_name(draft, tensor->name);
    draft_literal(draft, ",\"datatype\":");
    draft_name(draft, oip_datatype(tensor->element));
    draft_shape(exchange, tensor);
    return check_shape(exchange, tensor);
}
