/* A model's first step: the tokens of each row's one or two texts, with no template. A row is a string, or a sequence
 * of words. Reading stops once truncation is sure to drop the rest. */
#include "lib/pipeline/model_pipeline.h"
#include "lib/pipeline/slice.h"

/* One of the two text columns, and what has been made of it so far. */
struct text_work {
    const struct column *input;
    struct column *const *outputs;
    struct tokens tokens;
    size_t *offsets, *lengths;
    bool counted; /* The latest row's length is exact. */
};

struct tokenize_work {
    const struct op_call *call;
    const struct loaded_tokenizer *model;
    struct arena *scratch; /* For the encoders, whose buffers would otherwise add up over a request's ranges. */
    struct encode_options options;
    struct encoder *encoder;
    struct encoder *counter; /* Made on first use. It reads whole texts, for their ids alone. */
    struct tokens counted;
    size_t keep; /* Tokens of a row that are worth keeping: one more than fit. */
    enum side cut_side;
    bool puts_off; /* A row is complete only once the encoder has caught up. */
};

static bool is_missing(const struct column *column, size_t row) {
    return column->missing && column->missing[row];
}

/* `start` is NULL if the row must be complete at once. */
static bool encode_row(struct encoder *encoder, const struct column *input, size_t row, struct tokens *tokens,
                       size_t *start, struct error *err) {
    row = input->rows == 1 ? 0 : row;
    const struct span *strings = input->strings + column_start(input, row);
    return input->offsets ? encoder_run_words(encoder, strings, column_row_size(input, row), tokens, err)
                          : encoder_run_row(encoder, *strings, tokens, start, err);
}

/* True of a value that stands for every row, and of a step's default. Only addresses are compared. */
static bool repeats_previous_row(const struct column *input, size_t row) {
    if (row == 0 || input->rows == 1)
        return row > 0;
    if (is_missing(input, row - 1) || column_row_size(input, row) != column_row_size(input, row - 1))
        return false;
    const struct span *current = input->strings + column_start(input, row);
    const struct span *previous = input->strings + column_start(input, row - 1);
    for (size_t i = 0; i < column_row_size(input, row); i++)
        if (current[i].data != previous[i].data || current[i].size != previous[i].size)
            return false;
    return true;
}

/* Makes `source` the end of a vector that is in use, starting at `target`. */
#define move_to_end(arena, vector, source, target, err)                                                                \
    ((vector)->count == 0 ||                                                                                           \
     (vector_reserve(arena, vector, (source).size, err) &&                                                             \
      (memmove((vector)->data + (target), (vector)->data + (source).start, (source).size * sizeof *(vector)->data),    \
       (vector)->count = (target) + (source).size, true)))

static bool move_tokens(struct arena *arena, struct tokens *tokens, struct slice source, size_t target,
                        struct error *err) {
    return move_to_end(arena, &tokens->ids, source, target, err) &&
           move_to_end(arena, &tokens->spans, source, target, err) &&
           move_to_end(arena, &tokens->openings, source, target, err) &&
           move_to_end(arena, &tokens->words, source, target, err) &&
           move_to_end(arena, &tokens->texts, source, target, err);
}

/* Measures a row that is complete and ends the tokens, and cuts it down to what is worth keeping. */
static bool settle_row(const struct tokenize_work *work, struct text_work *text, size_t row, struct error *err) {
    size_t start = text->offsets[row], length = text->tokens.ids.count - start;
    text->lengths[row] = size_max(text->lengths[row], length);
    if (length <= work->keep)
        return true;
    struct slice kept = slice_keep(length, work->keep, work->cut_side);
    return move_tokens(work->call->arena, &text->tokens, (struct slice){start + kept.start, kept.size}, start, err);
}

static bool copy_previous_row(const struct tokenize_work *work, struct text_work *text, size_t row, struct error *err) {
    size_t *start = &text->offsets[row];
    if (!encoder_catch_up(work->encoder, start, err) || !settle_row(work, text, row - 1, err))
        return false;
    *start = text->tokens.ids.count;
    text->lengths[row] = text->lengths[row - 1];
    struct slice previous = {start[-1], *start - start[-1]};
    return op_check_size(work->call, *start + previous.size, err) &&
           move_tokens(work->call->arena, &text->tokens, previous, *start, err);
}

static bool add_fresh_row(const struct tokenize_work *work, struct text_work *text, size_t row, struct error *err) {
    size_t *start = &text->offsets[row], enough = work->options.enough;
    if (!encode_row(work->encoder, text->input, row, &text->tokens, work->puts_off ? start : NULL, err))
        return false;
    text->counted = !enough || text->tokens.ids.count - *start < enough;
    return work->puts_off || settle_row(work, text, row, err);
}

static bool add_row(const struct tokenize_work *work, struct text_work *text, size_t row, struct error *err) {
    text->lengths[row] = 0;
    if (!is_missing(text->input, row) &&
        !(repeats_previous_row(text->input, row) ? copy_previous_row : add_fresh_row)(work, text, row, err))
        return false;
    text->offsets[row + 1] = text->tokens.ids.count;
    return true;
}

static bool count_exactly(struct tokenize_work *work, struct text_work *text, size_t row, struct error *err) {
    if (text->counted)
        return true;
    struct encode_options options = {.split_special_tokens = work->options.split_special_tokens};
    if (!work->counter)
        work->counter = encoder_open(work->model->tokenizer, &options, work->call->run->caches, work->scratch, err);
    work->counted.ids.count = 0;
    if (!work->counter || !encode_row(work->counter, text->input, row, &work->counted, NULL, err))
        return false;
    text->lengths[row] = work->counted.ids.count;
    text->counted = true;
    return true;
}

/* When both texts overflow on their own, the longer gets the odd place, and only reading them out tells which. */
static bool add_pair(struct tokenize_work *work, struct text_work texts[TEXT_COUNT], size_t row, struct error *err) {
    const struct parameters *parameters = work->call->run->parameters;
    if (!add_row(work, &texts[0], row, err) || !add_row(work, &texts[1], row, err))
        return false;
    if ((texts[0].counted && texts[1].counted) || parameters->truncation != TRUNCATION_LONGEST_FIRST ||
        size_min(texts[0].lengths[row], texts[1].lengths[row]) < work->keep)
        return true;
    size_t room = (size_t)parameters->max_length - template_token_count(model_template(work->model, parameters, true));
    return room % 2 == 0 || (count_exactly(work, &texts[0], row, err) && count_exactly(work, &texts[1], row, err));
}

static bool start_text(const struct op_call *call, size_t index, struct text_work *text, struct error *err) {
    *text = (struct text_work){call->inputs[index], call->outputs + index * PART_COUNT};
    text->offsets = arena_alloc(call->arena, 2 * call->rows + 1, sizeof(size_t), err);
    if (!text->offsets)
        return false;
    text->offsets[0] = 0;
    text->lengths = text->offsets + call->rows + 1;
    return vector_reserve(call->arena, &text->tokens.ids, 0, err);
}

static void finish_text(const struct text_work *text) {
    const struct tokens *tokens = &text->tokens;
    void *values[PART_COUNT] = {tokens->ids.data, tokens->spans.data, tokens->openings.data, tokens->words.data,
                                tokens->texts.data};
    for (size_t part = 0; part < PART_COUNT; part++) {
        struct column *output = text->outputs[part];
        if (!output)
            continue;
        output->values = values[part];
        output->absent = !values[part] || (part == PART_OPENINGS && tokens->openings.count == 0);
        output->offsets = text->offsets;
        output->missing = text->input ? text->input->missing : NULL;
        output->lengths = part == PART_IDS ? text->lengths : NULL;
    }
}

static bool open_encoder(struct tokenize_work *work, bool pairs, struct error *err) {
    const struct op_call *call = work->call;
    const struct parameters *parameters = call->run->parameters;
    bool windows = parameters->return_overflowing_tokens, cuts_left = parameters->truncation_side == SIDE_LEFT;
    bool limited = parameters->max_length != PARAMETER_UNSET;
    bool truncates = limited && parameters->truncation != TRUNCATION_NONE;
    /* Without truncation a longer row is refused, and the refusal needs only its length and its last token. */
    work->keep = limited && !(truncates && windows) ? (size_t)parameters->max_length + 1 : SIZE_MAX;
    work->cut_side = truncates ? parameters->truncation_side : SIDE_LEFT;
    /* Only a complete row can be cut, which one that is read to its end for truncation must be at once. */
    work->puts_off = !pairs && !(truncates && cuts_left && !windows);
    work->options = (struct encode_options){
        .split_special_tokens = choice_or(parameters->split_special_tokens, work->model->split_special_tokens),
        .spans = call->outputs[PART_SPANS],
        .words = call->outputs[PART_WORDS],
        .texts = call->outputs[PART_TEXTS],
        .openings = call->outputs[PART_SPANS] && truncates && (windows || cuts_left),
        .unit = parameters->offset_unit,
        .enough = truncates && !windows && !cuts_left ? work->keep : 0,
        .token_arena = call->arena,
    };
    work->encoder = encoder_open(work->model->tokenizer, &work->options, call->run->caches, work->scratch, err);
    return work->encoder;
}

static bool tokenize_rows(const struct op_call *call, bool pairs, struct arena *scratch, struct error *err) {
    struct tokenize_work work = {call, call->config, scratch};
    struct text_work texts[TEXT_COUNT];
    if (pairs && !start_text(call, 1, &texts[1], err))
        return false;
    if (!start_text(call, 0, &texts[0], err) || !open_encoder(&work, pairs, err))
        return false;
    for (size_t row = 0; row < call->rows; row++) {
        if (!(pairs ? add_pair(&work, texts, row, err) : add_row(&work, &texts[0], row, err))) {
            if (err->code == ERROR_INVALID_INPUT)
                op_blame_row(call, row);
            return false;
        }
    }
    if (!encoder_catch_up(work.encoder, &texts[0].offsets[call->rows], err))
        return false;
    for (size_t row = 0; work.puts_off && row < call->rows; row++)
        texts[0].lengths[row] = size_max(texts[0].lengths[row], texts[0].offsets[row + 1] - texts[0].offsets[row]);
    finish_text(&texts[0]);
    if (pairs)
        finish_text(&texts[1]);
    return true;
}

static bool tokenize(const struct op_call *call, bool pairs, struct error *err) {
    struct stack_arena scratch;
    bool done = tokenize_rows(call, pairs, stack_arena_open(&scratch, call->arena->memory), err);
    arena_release(&scratch.arena);
    return done;
}

static bool run_single(const struct op_call *call, struct error *err) {
    return tokenize(call, false, err);
}

static bool run_with_optional_pair(const struct op_call *call, struct error *err) {
    bool pairs = !call->inputs[1]->absent;
    for (size_t i = PART_COUNT; !pairs && i < TEXT_COUNT * PART_COUNT; i++)
        if (call->outputs[i])
            call->outputs[i]->absent = true;
    return tokenize(call, pairs, err);
}

static bool add_text(struct op_builder *builder, size_t index, struct error *err) {
    const char *key = index == 0 ? "text" : "text_pair";
    struct op_column input;
    if (!(index == 0 ? op_read : op_read_optional)(builder, key, &input, err))
        return false;
    if (input.type.element != ELEMENT_STRING)
        return fail(err, ERROR_INVALID_INPUT, "the model reads '%s', which must be string or string[], not %s", key,
                    column_type_name(input.type).text);
    for (size_t part = 0; part < PART_COUNT; part++) {
        struct column_type type = {part == PART_TEXTS ? ELEMENT_STRING : ELEMENT_INT32, .sequence = true,
                                   .optional = true, .width = part == PART_SPANS || part == PART_OPENINGS ? 2 : 1};
        if (!op_write(builder, TOKEN_PART_KEYS[index][part], (struct op_column){type}, err))
            return false;
    }
    return true;
}

bool tokenize_build(struct op_builder *builder, const void *argument, struct error *err) {
    bool has_pair = op_has_key(builder, "text_pair");
    return add_text(builder, 0, err) && (!has_pair || add_text(builder, 1, err)) &&
           op_define(builder, (struct op){has_pair ? run_with_optional_pair : run_single, argument,
                                          .uses_parameters = true, .takes_single_rows = true});
}
