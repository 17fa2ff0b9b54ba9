/* A model's last step: cuts each row's texts to fit, into windows if asked, and wraps them in the template. It is the
 * only step that changes the number of rows. One pass decides the cuts and the size; a second copies. */
#include "lib/pipeline/model_pipeline.h"
#include "lib/pipeline/rows.h"
#include "lib/pipeline/slice.h"

enum output {
    OUT_IDS,
    OUT_TYPES,
    OUT_SPANS,
    OUT_WORDS,
    OUT_SEQUENCES,
    OUT_SPECIAL,
    OUT_TEXTS,
    OUT_TRUNCATED, /* From here on, one value a row. */
    OUT_SAMPLE,
    OUT_COUNT,
};

struct assemble {
    const struct loaded_tokenizer *model;
    bool has_pair;
};

struct row_cut {
    const template_items *template;
    struct windows texts[TEXT_COUNT];
    size_t counts[TEXT_COUNT]; /* Of windows. */
    bool lost_text;
};

struct assembly {
    const struct op_call *call;
    const struct loaded_tokenizer *model;
    const struct parameters *parameters;
    const struct column *const *texts[TEXT_COUNT]; /* Each text's parts. The second is NULL without pairs. */
    const template_items *templates[2];            /* For one text and for two. */
    size_t template_sizes[2];
    struct column *const *outputs;
    size_t *offsets;
    size_t rows, items; /* Written so far. */
};

/* If both texts must shrink, each gets half, and the odd place goes to the longer or else to the second. */
static void share_room(const size_t lengths[TEXT_COUNT], size_t room, struct row_cut *cut) {
    size_t shorter = lengths[0] > lengths[1];
    cut->texts[shorter].keep = size_min(lengths[shorter], room / 2);
    cut->texts[!shorter].keep = room - cut->texts[shorter].keep;
}

static bool cut_to_fit(const struct parameters *parameters, const size_t lengths[TEXT_COUNT], size_t added, bool pair,
                       struct row_cut *cut, struct error *err) {
    size_t limit = (size_t)parameters->max_length, room = limit - added;
    if (parameters->truncation == TRUNCATION_NONE)
        return fail(err, ERROR_ROW_TOO_LONG,
                    "has %zu tokens, and max_length is %zu. Set \"truncation\": true to cut it, that and "
                    "\"return_overflowing_tokens\": true to get windows, or a higher max_length",
                    lengths[0] + lengths[1] + added, limit);
    if (added > limit)
        return fail(err, ERROR_INVALID_PARAMETER, "max_length (%zu) is less than the %zu special tokens", limit, added);
    if (parameters->truncation == TRUNCATION_LONGEST_FIRST || room == 0) {
        share_room(lengths, room, cut);
        return true;
    }
    size_t target = parameters->truncation == TRUNCATION_ONLY_SECOND;
    if (target == 1 && !pair)
        return fail(err, ERROR_ROW_TOO_LONG,
                    "is longer than max_length (%zu), and \"only_second\" has no text_pair to cut", limit);
    if (lengths[!target] >= room)
        return fail(err, ERROR_ROW_TOO_LONG,
                    "%s alone fills max_length (%zu), so cutting only %s cannot help. Use \"longest_first\"",
                    target ? "text" : "text_pair", limit, target ? "text_pair" : "text");
    cut->texts[target].keep = room - lengths[!target];
    return true;
}

static bool count_windows(const struct parameters *parameters, struct row_cut *cut, struct error *err) {
    for (size_t i = 0; i < TEXT_COUNT; i++) {
        struct windows *text = &cut->texts[i];
        text->stride = (size_t)parameters->stride;
        if (text->length > text->keep && text->stride >= text->keep)
            return fail(err, ERROR_INVALID_PARAMETER,
                        "a window has room for %zu tokens of %s, which must be more than stride (%zu). Lower stride "
                        "or raise max_length",
                        text->keep, i ? "text_pair" : "text", text->stride);
        cut->counts[i] = windows_count(*text);
    }
    return true;
}

/* The end tokens that the texts bring themselves, for a model that then adds none. */
static size_t count_own_ends(const struct assembly *assembly, size_t row) {
    size_t count = 0;
    for (size_t text = 0; text < TEXT_COUNT && assembly->texts[text]; text++) {
        const struct column *ids = assembly->texts[text][PART_IDS];
        count += column_row_size(ids, row) > 0 &&
                 ids->int32s[ids->offsets[row + 1] - 1] == assembly->model->role_ids[ROLE_EOS];
    }
    return count;
}

static bool cut_row(const struct assembly *assembly, size_t row, struct row_cut *cut, struct error *err) {
    const struct parameters *parameters = assembly->parameters;
    const struct column *first = assembly->texts[0][PART_IDS];
    const struct column *second = assembly->texts[1] ? assembly->texts[1][PART_IDS] : NULL;
    bool pair = second && !(second->missing && second->missing[row]);
    size_t lengths[TEXT_COUNT] = {first->lengths[row], pair ? second->lengths[row] : 0};
    size_t held[TEXT_COUNT] = {column_row_size(first, row), pair ? column_row_size(second, row) : 0};
    enum side side = parameters->truncation_side;
    *cut =
        (struct row_cut){assembly->templates[pair], {{held[0], held[0], 0, side}, {held[1], held[1], 0, side}}, {1, 1}};
    size_t added = assembly->template_sizes[pair];
    if (assembly->model->ends_once && parameters->add_special_tokens && parameters->truncation == TRUNCATION_NONE)
        added -= count_own_ends(assembly, row);
    if (parameters->max_length == PARAMETER_UNSET || lengths[0] + lengths[1] + added <= (size_t)parameters->max_length)
        return true;
    if (!cut_to_fit(parameters, lengths, added, pair, cut, err))
        return false;
    cut->lost_text = !parameters->return_overflowing_tokens;
    return cut->lost_text || count_windows(parameters, cut, err);
}

/* Every window of one text meets every window of the other. */
static size_t count_items(const struct row_cut *cut) {
    size_t items = 0;
    for (size_t i = 0; i < cut->template->count; i++) {
        enum template_source source = cut->template->data[i].source;
        size_t text = source == TEMPLATE_SECOND, count = cut->counts[text];
        struct windows windows = cut->texts[text];
        size_t covered =
            count == 1 ? size_min(windows.length, windows.keep) : windows.length + (count - 1) * windows.stride;
        items = size_add(items, size_mul(source == TEMPLATE_TOKEN ? count : covered, cut->counts[!text]));
    }
    return items;
}

/* Columns are allocated with room for this to write whole blocks. */
enum { FILL_BLOCK = 8 };

static void fill(const struct column *column, size_t start, size_t count, int32_t value) {
    if (!column)
        return;
    for (int32_t *block = column->int32s + start, *end = block + count; block < end; block += FILL_BLOCK)
        for (size_t i = 0; i < FILL_BLOCK; i++)
            block[i] = value;
}

static void add_token(struct assembly *assembly, const struct template_item *item) {
    struct column *const *outputs = assembly->outputs;
    size_t at = assembly->items++;
    if (outputs[OUT_IDS])
        outputs[OUT_IDS]->int32s[at] = item->id;
    if (outputs[OUT_TEXTS])
        outputs[OUT_TEXTS]->strings[at] = item->text;
    fill(outputs[OUT_TYPES], at, 1, item->type_id);
    fill(outputs[OUT_SPANS], 2 * at, 2, 0);
    fill(outputs[OUT_WORDS], at, 1, -1);
    fill(outputs[OUT_SEQUENCES], at, 1, -1);
    fill(outputs[OUT_SPECIAL], at, 1, 1);
}

static void copy(const struct column *target, size_t at, const struct column *source, struct slice slice, size_t size) {
    if (target)
        memcpy((char *)target->values + at * size, (const char *)source->values + slice.start * size,
               slice.size * size);
}

static void add_text(struct assembly *assembly, size_t text, struct slice slice, int32_t type_id) {
    struct column *const *outputs = assembly->outputs;
    const struct column *const *parts = assembly->texts[text];
    size_t at = assembly->items;
    copy(outputs[OUT_IDS], at, parts[PART_IDS], slice, sizeof(int32_t));
    copy(outputs[OUT_SPANS], at, parts[PART_SPANS], slice, sizeof(struct token_span));
    copy(outputs[OUT_WORDS], at, parts[PART_WORDS], slice, sizeof(int32_t));
    copy(outputs[OUT_TEXTS], at, parts[PART_TEXTS], slice, sizeof(struct span));
    if (outputs[OUT_SPANS] && !parts[PART_OPENINGS]->absent)
        copy(outputs[OUT_SPANS], at, parts[PART_OPENINGS], (struct slice){slice.start, 1}, sizeof(struct token_span));
    fill(outputs[OUT_TYPES], at, slice.size, type_id);
    fill(outputs[OUT_SEQUENCES], at, slice.size, (int32_t)text);
    fill(outputs[OUT_SPECIAL], at, slice.size, 0);
    assembly->items += slice.size;
}

static void add_window(struct assembly *assembly, size_t row, const struct row_cut *cut,
                       const size_t windows[TEXT_COUNT]) {
    int32_t already_there = NO_ID;
    for (size_t i = 0; i < cut->template->count; i++) {
        const struct template_item *item = &cut->template->data[i];
        if (item->source == TEMPLATE_TOKEN) {
            if (item->id != already_there)
                add_token(assembly, item);
            already_there = NO_ID;
            continue;
        }
        size_t text = item->source == TEMPLATE_SECOND;
        struct slice slice = windows_at(cut->texts[text], windows[text]);
        if (slice.size == 0)
            continue;
        const struct column *ids = assembly->texts[text][PART_IDS];
        slice.start += ids->offsets[row];
        add_text(assembly, text, slice, windows[text] == 0 || item->types_every_window ? item->type_id : (int32_t)text);
        if (assembly->model->ends_once)
            already_there = ids->int32s[slice.start + slice.size - 1];
    }
    const struct run *run = assembly->call->run;
    if (assembly->outputs[OUT_TRUNCATED])
        assembly->outputs[OUT_TRUNCATED]->booleans[assembly->rows] = cut->lost_text;
    if (assembly->outputs[OUT_SAMPLE])
        assembly->outputs[OUT_SAMPLE]->int64s[assembly->rows] = (int64_t)(run->row_base + run->first_row + row);
    assembly->offsets[++assembly->rows] = assembly->items;
}

static size_t leading_text(const template_items *template) {
    for (size_t i = 0; i < template->count; i++)
        if (template->data[i].source != TEMPLATE_TOKEN)
            return template->data[i].source == TEMPLATE_SECOND;
    return 0;
}

/* In the reference's order: the leading text's later windows come before the other text's. */
static void add_later_windows(struct assembly *assembly, size_t row, const struct row_cut *cut) {
    size_t lead = leading_text(cut->template), windows[TEXT_COUNT];
    for (size_t turn = 1; turn <= cut->counts[lead]; turn++) {
        windows[lead] = turn % cut->counts[lead];
        for (windows[!lead] = windows[lead] == 0; windows[!lead] < cut->counts[!lead]; windows[!lead]++)
            add_window(assembly, row, cut, windows);
    }
}

static bool allocate(struct assembly *assembly, size_t rows, size_t items, struct error *err) {
    const struct op_call *call = assembly->call;
    size_t values = size_max(rows, items);
    /* Windows multiply the input, so those of all ranges count together. */
    if (!(rows > call->rows ? op_charge(call, values, err) : op_check_size(call, values, err)))
        return false;
    assembly->offsets = arena_alloc(call->arena, size_add(rows, 1), sizeof(size_t), err);
    if (!assembly->offsets)
        return false;
    assembly->offsets[0] = 0;
    for (size_t i = 0; i < OUT_COUNT; i++) {
        struct column *output = call->outputs[i];
        if (!output)
            continue;
        output->rows = rows;
        output->offsets = i < OUT_TRUNCATED ? assembly->offsets : NULL;
        output->values = arena_alloc(call->arena, size_add(output->offsets ? items : rows, FILL_BLOCK),
                                     output->width * element_size(output->element), err);
        if (!output->values)
            return false;
    }
    return true;
}

static bool run_assemble(const struct op_call *call, struct error *err) {
    const struct assemble *config = call->config;
    struct assembly assembly = {call, config->model, call->run->parameters, {call->inputs}, .outputs = call->outputs};
    if (config->has_pair && !call->inputs[PART_COUNT + PART_IDS]->absent)
        assembly.texts[1] = call->inputs + PART_COUNT;
    for (size_t pair = 0; pair < 2; pair++) {
        assembly.templates[pair] = model_template(config->model, assembly.parameters, pair);
        assembly.template_sizes[pair] = template_token_count(assembly.templates[pair]);
    }
    struct row_cut *cuts = arena_alloc(call->arena, call->rows, sizeof *cuts, err);
    if (!cuts)
        return false;
    size_t rows = 0, items = 0;
    for (size_t row = 0; row < call->rows; row++) {
        if (!cut_row(&assembly, row, &cuts[row], err)) {
            op_blame_row(call, row);
            return false;
        }
        rows = size_add(rows, size_mul(cuts[row].counts[0], cuts[row].counts[1]));
        items = size_add(items, count_items(&cuts[row]));
    }
    if (!allocate(&assembly, rows, items, err))
        return false;
    struct run_counts *counts = &call->run->counts;
    for (size_t row = 0; row < call->rows; row++) {
        add_window(&assembly, row, &cuts[row], (size_t[TEXT_COUNT]){0, 0});
        if (rows > call->rows)
            add_later_windows(&assembly, row, &cuts[row]);
        counts->truncated_rows += cuts[row].lost_text;
    }
    counts->tokens += assembly.items;
    if (call->outputs[OUT_IDS] && config->model->unknown_id != NO_ID)
        counts->unknown_tokens += rows_count_equal(call->outputs[OUT_IDS], config->model->unknown_id);
    arena_free(call->arena, cuts, call->rows * sizeof *cuts);
    return true;
}

static bool read_text(struct op_builder *builder, size_t text, struct error *err) {
    static const enum output SERVES[PART_COUNT] = {
        [PART_SPANS] = OUT_SPANS, [PART_OPENINGS] = OUT_SPANS, [PART_WORDS] = OUT_WORDS, [PART_TEXTS] = OUT_TEXTS};
    for (size_t part = 0; part < PART_COUNT; part++) {
        struct op_column column;
        if (!op_read_optional(builder, TOKEN_PART_KEYS[text][part], &column, err))
            return false;
        if (part != PART_IDS)
            op_read_only_for(builder, UINT64_C(1) << SERVES[part]);
    }
    return true;
}

static bool write_outputs(struct op_builder *builder, const struct loaded_tokenizer *model, struct error *err) {
    const struct column_type integers = {ELEMENT_INT32, .sequence = true, .width = 1};
    const struct {
        const char *key;
        struct op_column column;
    } outputs[OUT_COUNT] = {
        [OUT_IDS] = {"input_ids", {integers, {.int32 = model->pad_id}}},
        [OUT_TYPES] = {"token_type_ids", {integers, {.int32 = model->pad_type_id}}},
        [OUT_SPANS] = {"offset_mapping", {{ELEMENT_INT32, .sequence = true, .width = 2}}},
        [OUT_WORDS] = {"word_ids", {integers, {.int32 = -1}}},
        [OUT_SEQUENCES] = {"sequence_ids", {integers, {.int32 = -1}}},
        [OUT_SPECIAL] = {"special_tokens_mask", {integers, {.int32 = 1}}},
        [OUT_TEXTS] = {"tokens", {{ELEMENT_STRING, .sequence = true, .width = 1}}},
        [OUT_TRUNCATED] = {"truncated", {{ELEMENT_BOOL, .width = 1}}},
        [OUT_SAMPLE] = {"overflow_to_sample_mapping", {{ELEMENT_INT64, .width = 1}}},
    };
    for (size_t i = 0; i < OUT_COUNT; i++)
        if (!op_write(builder, outputs[i].key, outputs[i].column, err))
            return false;
    return true;
}

bool assemble_build(struct op_builder *builder, const void *argument, struct error *err) {
    struct assemble *config = arena_alloc(op_arena(builder), 1, sizeof *config, err);
    if (!config)
        return false;
    *config = (struct assemble){argument, op_has_key(builder, TOKEN_PART_KEYS[1][PART_IDS])};
    return read_text(builder, 0, err) && (!config->has_pair || read_text(builder, 1, err)) &&
           write_outputs(builder, config->model, err) &&
           op_define(builder, (struct op){run_assemble, config, .uses_parameters = true});
}
