/* The usual reply: {"pipeline": ..., "fingerprint": ..., "outputs": {...}}. */
#include "proto/codec.h"

void draft_name(struct reply_draft *draft, const char *name) {
    draft_string(draft, span_of(name));
}

static bool shows_offsets(const struct exchange *exchange) {
    const struct view *view = &exchange->view;
    for (size_t i = 0; exchange->pipeline->model && i < view->tensors.count; i++)
        if (view->tensors.data[i].inner == 2 && !view->tensors.data[i].for_predictor)
            return true;
    return false;
}

void draft_offset_unit(struct exchange *exchange) {
    if (!shows_offsets(exchange))
        return;
    draft_literal(&exchange->draft, ",\"offset_unit\":");
    draft_name(&exchange->draft, offset_unit_name(exchange->parameters.offset_unit));
}

void draft_tensor_object(struct exchange *exchange, bool for_predictor) {
    struct reply_draft *draft = &exchange->draft;
    size_t written = 0;
    draft_literal(draft, "{");
    for (size_t i = 0; i < exchange->view.tensors.count; i++) {
        const struct tensor *tensor = &exchange->view.tensors.data[i];
        if (tensor->for_predictor != for_predictor)
            continue;
        if (written++)
            draft_literal(draft, ",");
        draft_name(draft, tensor->name);
        draft_literal(draft, ":");
        draft_tensor(draft, tensor, NOTATION_NESTED);
    }
    draft_literal(draft, "}");
}

bool draft_json_reply(struct exchange *exchange) {
    struct reply_draft *draft = &exchange->draft;
    const struct pipeline *pipeline = exchange->request.pipeline;
    bool predicts = exchange->parameters.reply_as != REPLY_AS_USUAL;
    if (predicts && !exchange->selection.names)
        return draft_predictor_request(exchange);
    draft_literal(draft, "{\"pipeline\":");
    draft_name(draft, pipeline->name);
    draft_literal(draft, ",\"fingerprint\":");
    draft_name(draft, pipeline->fingerprint);
    draft_offset_unit(exchange);
    draft_literal(draft, ",\"outputs\":");
    draft_tensor_object(exchange, false);
    if (predicts) {
        draft_literal(draft, ",\"request\":");
        if (!draft_predictor_request(exchange))
            return false;
    }
    draft_literal(draft, "}");
    return true;
}

const struct codec JSON_CODEC = {read_json_request, exchange_run_pipeline, draft_json_reply};
