/* `reply_as`: a reply that is the next server's request. */
#include "proto/heading.h"

static bool draft_oip_input(struct exchange *exchange, const struct tensor *tensor) {
    if (!draft_oip_heading(exchange, tensor))
        return false;
    draft_literal(&exchange->draft, ",\"data\":");
    draft_tensor(&exchange->draft, tensor, NOTATION_FLAT);
    return true;
}

static bool draft_paddle_lod(struct exchange *exchange, const struct tensor *tensor) {
    if (tensor->rows > 0 && column_row_size(&exchange->parts[0].columns[tensor->output], 0) == 0)
        return fail(exchange->err, ERROR_INVALID_INPUT,
                    "row 0: %s is empty, and Paddle Serving would misread its LoD as two levels. Drop the row or "
                    "move it",
                    tensor->name);
    struct tensor *lod = arena_alloc(exchange->arena, 1, sizeof *lod, exchange->err);
    if (!lod)
        return false;
    *lod = (struct tensor){"lod", SOURCE_LOD, tensor->output, ELEMENT_INT32, .inner = 1, .items = tensor->items};
    draft_literal(&exchange->draft, ",\"lod\":");
    draft_tensor(&exchange->draft, lod, NOTATION_FLAT);
    return true;
}

static bool draft_paddle_tensor(struct exchange *exchange, const struct tensor *tensor) {
    static const char *const TYPE_AND_FIELD[] = {
        [ELEMENT_INT64] = ",\"elem_type\":0,\"int64_data\":", [ELEMENT_FLOAT32] = ",\"elem_type\":1,\"float_data\":",
        [ELEMENT_INT32] = ",\"elem_type\":2,\"int_data\":",   [ELEMENT_BOOL] = ",\"elem_type\":9,\"bool_data\":",
        [ELEMENT_STRING] = ",\"elem_type\":20,\"data\":",
    };
    struct reply_draft *draft = &exchange->draft;
    draft_literal(draft, "{\"name\":");
    draft_name(draft, tensor->name);
    draft_literal(draft, ",\"alias_name\":");
    draft_name(draft, tensor->name);
    draft_shape(exchange, tensor);
    draft_bytes(draft, span_of(TYPE_AND_FIELD[tensor->element]));
    draft_tensor(draft, tensor, NOTATION_FLAT);
    return tensor->sequence && exchange->parameters.layout == LAYOUT_LOD ? draft_paddle_lod(exchange, tensor)
                                                                         : check_shape(exchange, tensor);
}

static bool draft_list(struct exchange *exchange, struct span opening,
                       bool (*draft_entry)(struct exchange *, const struct tensor *)) {
    size_t written = 0;
    draft_bytes(&exchange->draft, opening);
    for (size_t i = 0; i < exchange->view.tensors.count; i++) {
        const struct tensor *tensor = &exchange->view.tensors.data[i];
        if (!tensor->for_predictor)
            continue;
        if (written++)
            draft_literal(&exchange->draft, ",");
        if (!draft_entry(exchange, tensor))
            return false;
        draft_literal(&exchange->draft, "}");
    }
    draft_literal(&exchange->draft, "]}");
    return true;
}

static bool draft_tfserving(struct exchange *exchange) {
    for (size_t i = 0; i < exchange->view.tensors.count; i++)
        if (exchange->view.tensors.data[i].for_predictor && !check_shape(exchange, &exchange->view.tensors.data[i]))
            return false;
    draft_literal(&exchange->draft, "{\"inputs\":");
    draft_tensor_object(exchange, true);
    draft_literal(&exchange->draft, "}");
    return true;
}

bool draft_predictor_request(struct exchange *exchange) {
    switch (exchange->parameters.reply_as) {
    case REPLY_AS_OIP:
        return draft_list(exchange, SPAN("{\"inputs\":["), draft_oip_input);
    case REPLY_AS_PADDLE:
        return draft_list(exchange, SPAN("{\"tensor\":["), draft_paddle_tensor);
    default:
        return draft_tfserving(exchange);
    }
}
