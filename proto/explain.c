/* /explain: the effective parameters, the plan, and what each step wrote and how long it took. Its reply is for people,
 * so it shows only the start of each column. */
#include "proto/codec.h"

#include "lib/base/json.h"
#include "lib/base/size.h"
#include "lib/base/utf8.h"

#include <stdio.h>

enum { ROWS_SHOWN = 16, VALUES_SHOWN = 256, BYTES_SHOWN = 1024 };

static bool read_explain(struct exchange *exchange) {
    exchange->state = arena_zalloc(exchange->arena, 1, sizeof(run_trace), exchange->err);
    return exchange->state && read_json_request(exchange);
}

static bool run_traced(const struct exchange *exchange, struct run *run, struct column *outputs, struct error *err) {
    run->trace = exchange->state;
    return exchange_run_pipeline(exchange, run, outputs, err);
}

static json_t *show_value(const struct column *column, size_t index, bool *cut) {
    if (column->element == ELEMENT_BOOL)
        return json_boolean(column->booleans[index]);
    if (column->element == ELEMENT_FLOAT32)
        return json_real(column->float32s[index]);
    if (column->element != ELEMENT_STRING)
        return json_integer(column_integer(column, index));
    struct span text = column->strings[index];
    *cut |= text.size > BYTES_SHOWN;
    return json_stringn(text.size ? text.data : "",
                        text.size > BYTES_SHOWN ? utf8_start(text.data, BYTES_SHOWN) : text.size);
}

static json_t *show_item(const struct column *column, size_t item, bool *cut) {
    if (column->width == 1)
        return show_value(column, item, cut);
    json_t *values = json_array();
    *cut |= column->width > VALUES_SHOWN;
    for (size_t i = 0; i < size_min(column->width, VALUES_SHOWN); i++)
        json_array_append_new(values, show_value(column, item * column->width + i, cut));
    return values;
}

static json_t *show_row(const struct column *column, size_t row, bool *cut) {
    if (column->missing && column->missing[row])
        return json_null();
    if (!column->offsets)
        return show_item(column, row, cut);
    size_t size = column_row_size(column, row), shown = size_min(size, size_max(VALUES_SHOWN / column->width, 1));
    json_t *items = json_array();
    *cut |= shown < size;
    for (size_t i = 0; i < shown; i++)
        json_array_append_new(items, show_item(column, column->offsets[row] + i, cut));
    return items;
}

static json_t *show_step(const struct traced_step *step) {
    json_t *columns = json_object();
    bool cut = false;
    for (size_t index = 0; index < step->column_count; index++) {
        const struct named_column *named = &step->columns[index];
        if (named->column.absent)
            continue;
        json_t *rows = json_array();
        cut |= named->column.rows > ROWS_SHOWN;
        for (size_t row = 0; row < size_min(named->column.rows, ROWS_SHOWN); row++)
            json_array_append_new(rows, show_row(&named->column, row, &cut));
        json_object_set_new(columns, named->name, rows);
    }
    return json_pack("{ss sI sI sI so sb}", "step", step->text, "depth", (json_int_t)step->depth, "rows",
                     (json_int_t)step->rows, "nanoseconds", (json_int_t)step->nanoseconds, "columns", columns,
                     "abridged", cut);
}

static json_t *explanation(const struct exchange *exchange) {
    const struct pipeline *pipeline = exchange->pipeline;
    const run_trace *trace = exchange->state;
    json_t *plan = json_array(), *steps = json_array(), *outputs = json_array();
    for (size_t index = 0; index < pipeline->plan_size; index++) {
        const struct plan_line *line = &pipeline->plan[index];
        bool unneeded = line->fate == STEP_RUNS && !(line->serves & exchange->view.wanted);
        json_array_append_new(plan, json_pack("{ss sI ss}", "step", line->text, "depth", (json_int_t)line->depth,
                                              "fate", step_fate_name(unneeded ? STEP_DROPPED : line->fate)));
    }
    for (size_t i = 0; i < trace->count; i++)
        json_array_append_new(steps, show_step(&trace->data[i]));
    for (size_t i = 0; i < exchange->view.tensors.count; i++)
        json_array_append_new(outputs, json_string(exchange->view.tensors.data[i].name));
    return json_pack("{ss ss so so so so}", "pipeline", pipeline->name, "fingerprint", pipeline->fingerprint,
                     "parameters", parameters_describe(&exchange->parameters), "outputs", outputs, "plan", plan,
                     "steps", steps);
}

static void draft_json(struct reply_draft *draft, const json_t *value) {
    struct span text;
    draft->failed =
        draft->failed || !json_print(draft->arena, value, JSON_COMPACT | JSON_REAL_PRECISION(9), &text, draft->err);
    if (!draft->failed)
        draft_bytes(draft, text);
}

static void draft_spaces(struct reply_draft *draft, size_t count) {
    while (count-- > 0)
        draft_literal(draft, " ");
}

static void draft_label(struct reply_draft *draft, size_t indent, const char *label, size_t width) {
    draft_spaces(draft, indent);
    draft_bytes(draft, span_of(label));
    draft_spaces(draft, width - size_min(width, utf8_count(span_of(label))) + 2);
}

static size_t widest_key(json_t *object) {
    size_t width = 0;
    for (void *entry = json_object_iter(object); entry; entry = json_object_iter_next(object, entry))
        width = size_max(width, utf8_count(span_of(json_object_iter_key(entry))));
    return width;
}

/* A line for each member, or with `by_rows` for each of its elements. */
static void draft_table(struct reply_draft *draft, json_t *object, size_t indent, bool by_rows) {
    size_t width = widest_key(object);
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        for (size_t row = 0; row < (by_rows ? json_array_size(value) : 1); row++) {
            draft_label(draft, indent, row == 0 ? key : "", width);
            draft_json(draft, by_rows ? json_array_get(value, row) : value);
            draft_literal(draft, "\n");
        }
    }
}

static void draft_step_line(struct reply_draft *draft, const char *label, const json_t *step) {
    enum { LABEL_WIDTH = 10 };
    draft_label(draft, 2, label, LABEL_WIDTH);
    draft_spaces(draft, 2 * (size_t)json_integer_value(json_object_get(step, "depth")));
    draft_bytes(draft, json_span(json_object_get(step, "step")));
    draft_bytes(draft, json_is_true(json_object_get(step, "abridged")) ? SPAN("  (abridged)\n") : SPAN("\n"));
}

static void draft_as_text(struct reply_draft *draft, json_t *document) {
    size_t index;
    json_t *step;
    draft_literal(draft, "parameters\n");
    draft_table(draft, json_object_get(document, "parameters"), 2, false);
    draft_literal(draft, "\nplan\n");
    json_array_foreach(json_object_get(document, "plan"), index, step) {
        draft_step_line(draft, json_string_value(json_object_get(step, "fate")), step);
    }
    draft_literal(draft, "\nsteps\n");
    json_array_foreach(json_object_get(document, "steps"), index, step) {
        char time[32];
        snprintf(time, sizeof time, "%.1f us", (double)json_integer_value(json_object_get(step, "nanoseconds")) / 1e3);
        draft_step_line(draft, time, step);
        draft_table(draft, json_object_get(step, "columns"), 16, true);
    }
}

static bool draft_explanation(struct exchange *exchange) {
    struct json_scope scope;
    json_begin(&scope, exchange->arena);
    json_t *document = explanation(exchange);
    if (!json_end(&scope, exchange->err))
        return false;
    if (exchange->request.protocol == PROTOCOL_EXPLAIN_TEXT) {
        exchange->reply.content_type = "text/plain; charset=utf-8";
        draft_as_text(&exchange->draft, document);
    } else {
        draft_json(&exchange->draft, document);
    }
    return true;
}

const struct codec EXPLAIN_CODEC = {read_explain, run_traced, draft_explanation, .one_range = true};
