#include "proto/codec.h"

#include "lib/base/size.h"
#include "proto/documents.h"
#include "proto/scalars.h"

/* Work is weighed in bytes of text. A row or an item costs something beyond its bytes. */
enum { ROW_WEIGHT = 32, ITEM_WEIGHT = 4, RANGE_WEIGHT = 256 << 10, SHARED_WEIGHT_MAX = 1024 };

/* What takes a few hundred microseconds at most, in each phase. */
enum {
    LIGHT_BODY = 128 << 10,
    LIGHT_ROWS = 256,
    LIGHT_WEIGHT = 64 << 10,
    LIGHT_WINDOWS_WEIGHT = 4 << 10,
    LIGHT_REPLY = 1 << 20
};

struct range {
    struct arena arena; /* Unused if it is the only range. */
    struct run_counts counts;
    struct error error;
};

/* The exchange, and then what is written before it is read, and so need not be cleared. */
struct exchange_space {
    struct exchange exchange;
    struct span only_piece;
    char truncated_rows[INTEGER_SIZE_MAX + PRINT_SLACK], json_size[INTEGER_SIZE_MAX + PRINT_SLACK];
    struct error error;
    char error_body[ERROR_BODY_SIZE];
};

static struct exchange_space *space_of(struct exchange *exchange) {
    return (struct exchange_space *)exchange;
}

struct exchange *exchange_open(const struct request *request, struct arena *arena, struct error *err) {
    static const struct codec *const CODECS[] = {
        [PROTOCOL_JSON] = &JSON_CODEC,        [PROTOCOL_DECODE] = &DECODE_CODEC,
        [PROTOCOL_EXPLAIN] = &EXPLAIN_CODEC,  [PROTOCOL_EXPLAIN_TEXT] = &EXPLAIN_CODEC,
        [PROTOCOL_OIP] = &OIP_CODEC,          [PROTOCOL_LINES] = &LINES_CODEC,
        [PROTOCOL_JSON_LINES] = &LINES_CODEC,
    };
    struct exchange_space *space = arena_alloc(arena, 1, sizeof *space, err);
    if (!space)
        return NULL;
    space->exchange = (struct exchange){
        .request = *request,
        .arena = arena,
        .codec = CODECS[request->protocol],
        .limit = {request->limits.output ? request->limits.output / 2 : SIZE_MAX}, /* A digit and a comma. */
        .failed_range = SIZE_MAX,
        .reply = {.status = error_status(ERROR_NONE), .content_type = "application/json"},
        .err = &space->error,
    };
    if (!request->body)
        space->exchange.request.body = space->error_body;
    return &space->exchange;
}

/* A row's strings lie in order in the body, so the first and the last tell its size. */
static size_t weigh(const struct column *column, size_t row) {
    size_t first = column_start(column, row), end = column_start(column, row + 1), weight = (end - first) * ITEM_WEIGHT;
    if (column->element != ELEMENT_STRING || first == end)
        return weight;
    struct span last = column->strings[end - 1];
    return weight + (size_t)(last.data - column->strings[first].data) + last.size;
}

static void release_ranges(void *context) {
    struct exchange *exchange = context;
    for (size_t i = 0; i < exchange->part_count; i++)
        arena_release(&exchange->ranges[i].arena);
}

/* Cuts the batch into ranges by its content alone, so that threads cannot change a result. */
static bool plan_ranges(struct exchange *exchange) {
    VECTOR(struct part) parts = {0};
    const struct column *columns = exchange->columns;
    size_t count = exchange->pipeline->input_count, shared = 0, weight = 0, first = 0;
    for (size_t i = 0; i < count; i++)
        shared += !columns[i].absent && exchange->inputs[i].bare ? weigh(&columns[i], 0) : 0;
    for (size_t row = 0; row < exchange->rows; row++) {
        if (weight >= size_max(RANGE_WEIGHT, shared) && !exchange->codec->one_range) {
            if (!vector_push(exchange->arena, &parts, exchange->err, (struct part){first, row - first}))
                return false;
            exchange->weight += weight;
            first = row;
            weight = 0;
        }
        /* A model reads a shared text once a range, so the longer it is, the more rows a range takes. */
        weight += ROW_WEIGHT + size_min(shared, SHARED_WEIGHT_MAX);
        for (size_t i = 0; i < count; i++)
            weight += columns[i].absent || exchange->inputs[i].bare ? 0 : weigh(&columns[i], row);
    }
    exchange->weight =
        size_add(exchange->weight + weight, size_mul(shared - size_min(shared, SHARED_WEIGHT_MAX), exchange->rows));
    if (!vector_push(exchange->arena, &parts, exchange->err, (struct part){first, exchange->rows - first}))
        return false;
    exchange->ranges = arena_alloc(exchange->arena, parts.count, sizeof(struct range), exchange->err);
    if (!exchange->ranges)
        return false;
    for (size_t i = 0; i < parts.count; i++)
        exchange->ranges[i].arena = (struct arena){.memory = exchange->arena->memory};
    exchange->parts = parts.data;
    exchange->part_count = parts.count;
    return parts.count == 1 || arena_defer(exchange->arena, release_ranges, exchange, exchange->err);
}

bool exchange_run_pipeline(const struct exchange *exchange, struct run *run, struct column *outputs,
                           struct error *err) {
    return pipeline_run(exchange->pipeline, exchange->columns, exchange->view.wanted, run, outputs, err);
}

static bool run_part(struct exchange *exchange, struct part *part, struct run *run, struct error *err) {
    size_t count = exchange->pipeline->output_count;
    part->columns = arena_alloc(run->arena, count, sizeof *part->columns, err);
    part->summaries = part->columns ? arena_alloc(run->arena, count, sizeof *part->summaries, err) : NULL;
    return part->summaries && exchange->codec->run(exchange, run, part->columns, err) &&
           view_measure_part(&exchange->view, part, run, err);
}

static void run_range(struct exchange *exchange, size_t index, struct word_caches *caches) {
    struct range *range = &exchange->ranges[index];
    struct part *part = &exchange->parts[index];
    size_t failed = atomic_load(&exchange->failed_range);
    if (failed < index)
        return;
    struct run run = {
        .arena = exchange->part_count == 1 ? exchange->arena : &range->arena,
        .caches = caches,
        .parameters = &exchange->parameters,
        .limit = &exchange->limit,
        .first_row = part->first_row,
        .rows = part->rows,
        .row_base = exchange->request.lines_before,
        .blamed_row = SIZE_MAX,
    };
    bool done = run_part(exchange, part, &run, &range->error);
    range->counts = run.counts;
    if (done)
        return;
    if (exchange->codec->rename_row && run.blamed_row != SIZE_MAX)
        exchange->codec->rename_row(&range->error, run.row_base + run.first_row + run.blamed_row);
    while (index < failed && !atomic_compare_exchange_weak(&exchange->failed_range, &failed, index)) {
    }
}

static bool draft_reply(struct exchange *exchange) {
    struct reply_counts *counts = &exchange->reply.counts;
    view_finish(&exchange->view, exchange->parts, exchange->part_count);
    *counts = (struct reply_counts){.rows = exchange->rows, .padding = exchange->view.padding};
    for (size_t i = 0; i < exchange->part_count; i++) {
        counts->tokens += exchange->ranges[i].counts.tokens;
        counts->unknown_tokens += exchange->ranges[i].counts.unknown_tokens;
        counts->truncated_rows += exchange->ranges[i].counts.truncated_rows;
    }
    struct reply_draft *draft = &exchange->draft;
    *draft = (struct reply_draft){exchange->arena, exchange->err,        &exchange->view,
                                  exchange->parts, exchange->part_count, exchange->request.limits.output};
    if (!exchange->codec->draft(exchange) || !draft_finish(draft))
        return false;
    exchange->pieces = arena_alloc(exchange->arena, draft->pieces.count, sizeof(struct span), exchange->err);
    return exchange->pieces;
}

void exchange_work(struct exchange *exchange, size_t task, struct word_caches *caches) {
    bool done = true;
    if (exchange->phase == PHASE_READ)
        done = exchange_inflate(exchange) && exchange->codec->read(exchange) && plan_ranges(exchange);
    else if (exchange->phase == PHASE_RUN)
        run_range(exchange, task, caches);
    else if (exchange->phase == PHASE_DRAFT)
        done = draft_reply(exchange);
    else
        exchange->pieces[task] = draft_print(&exchange->draft, task);
    if (!done)
        exchange->reply.error = exchange->err;
}

static void add_header(struct reply *reply, const char *name, const char *value) {
    reply->headers[reply->header_count++] = (struct reply_header){name, value};
}

static const char *decimal(char *text, size_t value) {
    *put_integer(text, (int64_t)value) = '\0';
    return text;
}

static void conclude(struct exchange *exchange) {
    struct exchange_space *space = space_of(exchange);
    struct reply *reply = &exchange->reply;
    const struct error *error = reply->error;
    exchange->phase = PHASE_DONE;
    if (error) {
        space->only_piece = error_body(error, space->error_body);
        *reply = (struct reply){error_status(error->code), "application/json", .pieces = &space->only_piece,
                                .piece_count = 1, .error = error};
    } else {
        reply->pieces = exchange->pieces;
        reply->piece_count = exchange->draft.pieces.count;
    }
    for (size_t i = 0; i < reply->piece_count; i++)
        reply->size += reply->pieces[i].size;
    add_header(reply, "Tokserve-Fingerprint", exchange->request.pipeline->fingerprint);
    if (!error && (reply->counts.truncated_rows > 0 || exchange->parameters.reply_as != REPLY_AS_USUAL))
        add_header(reply, "Tokserve-Truncated-Rows", decimal(space->truncated_rows, reply->counts.truncated_rows));
    if (!error && exchange->has_binary)
        add_header(reply, "Inference-Header-Content-Length",
                   decimal(space->json_size, reply->size - exchange->binary_size));
    if (exchange->part_count > 1) /* A slow client then holds only its reply. */
        release_ranges(exchange);
}

size_t exchange_advance(struct exchange *exchange) {
    if (exchange->phase == PHASE_DONE)
        return 0;
    if (exchange->failed_range != SIZE_MAX)
        exchange->reply.error = &exchange->ranges[exchange->failed_range].error;
    if (exchange->reply.error || exchange->phase == PHASE_PRINT) {
        conclude(exchange);
        return 0;
    }
    exchange->phase++;
    if (exchange->phase == PHASE_RUN)
        return exchange->part_count;
    return exchange->phase == PHASE_PRINT ? exchange->draft.pieces.count : 1;
}

/* Windows, dense outputs and steps that pad each row can make much of little. */
static bool runs_lightly(const struct exchange *exchange) {
    const struct parameters *parameters = &exchange->parameters;
    if (parameters->return_overflowing_tokens)
        return exchange->weight <= LIGHT_WINDOWS_WEIGHT &&
               (exchange->pipeline->input_count < 2 || exchange->columns[1].absent);
    size_t values = 0;
    for (size_t i = 0; i < exchange->view.tensors.count; i++) {
        const struct tensor *tensor = &exchange->view.tensors.data[i];
        size_t items = tensor->sequence ? exchange->weight / 4 : exchange->rows;
        values = size_max(values, size_mul(items, tensor->inner));
    }
    return exchange->weight <= LIGHT_WEIGHT && exchange->rows <= LIGHT_ROWS && values <= LIGHT_REPLY / 4;
}

bool exchange_is_light(const struct exchange *exchange) {
    const struct request *request = &exchange->request;
    switch (exchange->phase) {
    case PHASE_READ:
        return request->body_size <= LIGHT_BODY && !request->content_encoding;
    case PHASE_PRINT:
        return exchange->draft.size <= LIGHT_REPLY;
    default:
        return runs_lightly(exchange) && !exchange->codec->one_range;
    }
}

const struct reply *exchange_finish(struct exchange *exchange, struct word_caches *caches) {
    for (size_t tasks; (tasks = exchange_advance(exchange)) > 0;)
        for (size_t i = 0; i < tasks; i++)
            exchange_work(exchange, i, caches);
    return &exchange->reply;
}

const struct reply *exchange_reply(const struct exchange *exchange) {
    return &exchange->reply;
}
