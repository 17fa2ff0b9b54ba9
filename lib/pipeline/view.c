/* Measures the columns that the view shows. */
#include "lib/pipeline/view.h"

#include "lib/base/size.h"

#include <inttypes.h>

/* The width of a batch whose longest row has this length, or SIZE_MAX if pad_to_lengths has none for it. */
static size_t padded_width(const struct parameters *parameters, size_t length) {
    if (!parameters_pad(parameters))
        return length;
    if (parameters->padding == PADDING_MAX_LENGTH)
        length = size_max(length, (size_t)parameters->max_length);
    if (parameters->pad_to_multiple_of != PARAMETER_UNSET) {
        size_t multiple = (size_t)parameters->pad_to_multiple_of;
        return (length + multiple - 1) / multiple * multiple;
    }
    const struct length_list *lengths = &parameters->pad_to_lengths;
    size_t width = lengths->count ? SIZE_MAX : length;
    for (int32_t i = 0; i < lengths->count; i++)
        if ((size_t)lengths->values[i] >= length)
            width = size_min(width, (size_t)lengths->values[i]);
    return width;
}

size_t view_padded_length(const struct view *view, const struct tensor *tensor, size_t length) {
    return view->rows_apart ? padded_width(view->parameters, length) : tensor->width;
}

static bool check_length(const struct parameters *parameters, const char *name, size_t length, struct error *err) {
    size_t limit = parameters->max_length == PARAMETER_UNSET ? SIZE_MAX : (size_t)parameters->max_length;
    size_t width = padded_width(parameters, length);
    if (length > limit)
        return fail(err, ERROR_ROW_TOO_LONG,
                    "%s has %zu items, and max_length is %zu. Raise it, or add a truncate step", name, length, limit);
    if (width == SIZE_MAX)
        return fail(err, ERROR_ROW_TOO_LONG, "%s has %zu items, more than any of pad_to_lengths", name, length);
    if (width > limit)
        return fail(err, ERROR_ROW_TOO_LONG, "%s would be padded from %zu to %zu items, past max_length (%zu)", name,
                    length, width, limit);
    return true;
}

static bool blame(const struct view *view, const struct part *part, size_t row, struct run *run, struct error *err) {
    size_t first = run->row_base + part->first_row;
    bool windows = view->parameters->return_overflowing_tokens;
    run->blamed_row = windows ? (size_t)part->columns[view->samples].int64s[row] - first : row;
    return fail_in(err, "row %zu", first + run->blamed_row);
}

/* Each check gives the lowest row at fault, or the row count. */
typedef size_t row_check(const struct view *view, const struct tensor *tensor, const struct part *part,
                         struct error *err);

static size_t check_lengths(const struct view *view, const struct tensor *tensor, const struct part *part,
                            struct error *err) {
    size_t output = tensor->output;
    const struct column *column = &part->columns[output];
    const char *name = view->pipeline->outputs[output].name;
    if (!column->offsets || check_length(view->parameters, name, part->summaries[output].longest, err))
        return column->rows;
    size_t row = 0;
    while (row < column->rows && check_length(view->parameters, name, column_row_size(column, row), err))
        row++;
    return row;
}

static size_t check_values(const struct view *view, const struct tensor *tensor, const struct part *part,
                           struct error *err) {
    (void)view;
    const struct column *column = &part->columns[tensor->output];
    if (tensor->source != SOURCE_VALUES || tensor->element != ELEMENT_INT32 || column->element != ELEMENT_INT64)
        return column->rows;
    bool odd_pad = column->offsets && !tensor->has_pad && column->pad.int64 != (int32_t)column->pad.int64;
    if (!odd_pad && part->summaries[tensor->output].ceiling <= INT32_MAX)
        return column->rows;
    int64_t value = odd_pad ? column->pad.int64 : 0;
    for (size_t row = 0, at = 0; row < column->rows; row++) {
        while (value == (int32_t)value && at < column_start(column, row + 1) * column->width)
            value = column->int64s[at++];
        if (value != (int32_t)value) {
            error_set(err, ERROR_INVALID_PARAMETER, "%s holds %" PRId64 ", which int32 cannot", tensor->name, value);
            return row;
        }
    }
    return column->rows;
}

/* The `lod` that says where a sequence's rows end: its own if there is one, or else the first. */
static const struct tensor *find_lod(const struct view *view, const struct tensor *sequence) {
    const struct tensor *found = NULL;
    for (const struct tensor *tensor = view->tensors.data; tensor < view->tensors.data + view->tensors.count; tensor++)
        if (tensor->source == SOURCE_LOD && tensor->for_predictor == sequence->for_predictor &&
            (!found || tensor->output == sequence->output))
            found = tensor;
    return found;
}

static size_t check_lod(const struct view *view, const struct tensor *tensor, const struct part *part,
                        struct error *err) {
    const struct column *column = &part->columns[tensor->output];
    const struct tensor *lod =
        tensor->sequence && view->parameters->layout == LAYOUT_LOD ? find_lod(view, tensor) : NULL;
    for (size_t row = 0; lod && row < column->rows; row++) {
        size_t size = column_row_size(column, row), described = column_row_size(&part->columns[lod->output], row);
        if (size != described) {
            const char *name = view->pipeline->outputs[tensor->output].name;
            error_set(err, ERROR_INVALID_INPUT, "%s has %zu items, but %s gives the row %zu. Ask for %s_lod too", name,
                      size, lod->name, described, name);
            return row;
        }
    }
    return column->rows;
}

/* The bits of every value plus one, ORed together, bound them closely enough, and need no comparisons. */
static void summarize_int32s(const int32_t *values, size_t count, struct column_summary *summary) {
    typedef uint32_t lanes __attribute__((vector_size(16), aligned(4)));
    enum { LANES = 4 };
    uint32_t first = (uint32_t)values[0], bits = 0, differences = 0;
    lanes lane_bits = {0}, lane_differences = {0};
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        lanes block = *(const lanes *)(values + at);
        lane_bits |= block + 1;
        lane_differences |= block ^ first;
    }
    for (size_t i = 0; i < LANES; i++) {
        uint32_t last = (uint32_t)values[size_min(at + i, count - 1)];
        bits |= lane_bits[i] | (last + 1);
        differences |= lane_differences[i] | (last ^ first);
    }
    summary->ceiling = bits > INT32_MAX ? UINT64_MAX : bits;
    summary->constant = differences == 0;
}

static void summarize_int64s(const int64_t *values, size_t count, struct column_summary *summary) {
    uint64_t bits = 0;
    for (size_t i = 0; i < count; i++)
        bits |= (uint64_t)values[i] + 1;
    summary->ceiling = bits > INT64_MAX ? UINT64_MAX : bits;
}

static struct column_summary summarize(const struct column *column) {
    struct column_summary summary = {0};
    for (size_t row = 0; column->offsets && row < column->rows; row++)
        summary.longest = size_max(summary.longest, column_row_size(column, row));
    size_t count = column_items(column) * column->width;
    if (count > 0 && column->element == ELEMENT_INT32)
        summarize_int32s(column->int32s, count, &summary);
    else if (column->element == ELEMENT_INT64)
        summarize_int64s(column->int64s, count, &summary);
    return summary;
}

bool view_measure_part(const struct view *view, const struct part *part, struct run *run, struct error *err) {
    static row_check *const CHECKS[] = {check_lengths, check_values, check_lod};
    for (uint64_t rest = view->wanted; rest; rest &= rest - 1)
        part->summaries[__builtin_ctzll(rest)] = summarize(&part->columns[__builtin_ctzll(rest)]);
    size_t lowest = SIZE_MAX;
    for (size_t i = 0; i < view->tensors.count; i++) {
        const struct tensor *tensor = &view->tensors.data[i];
        for (size_t check = 0; check < COUNT_OF(CHECKS); check++) {
            struct error fault;
            size_t row = CHECKS[check](view, tensor, part, &fault);
            if (row < size_min(lowest, part->columns[tensor->output].rows)) {
                lowest = row;
                *err = fault;
            }
        }
    }
    return lowest == SIZE_MAX || blame(view, part, lowest, run, err);
}

void view_finish(struct view *view, const struct part *parts, size_t part_count) {
    bool first_sequence = true;
    for (struct tensor *tensor = view->tensors.data; tensor < view->tensors.data + view->tensors.count; tensor++) {
        size_t longest = 0;
        for (const struct part *part = parts; part < parts + part_count; part++) {
            struct column_summary *summary = &part->summaries[tensor->output];
            summary->items_before = tensor->items;
            longest = size_max(longest, summary->longest);
            tensor->rows += part->columns[tensor->output].rows;
            tensor->items += column_items(&part->columns[tensor->output]);
        }
        tensor->padded = tensor->sequence && parameters_pad(view->parameters);
        tensor->width = tensor->rows ? padded_width(view->parameters, longest) : 0;
        if (tensor->padded && first_sequence && !view->rows_apart)
            view->padding = size_mul(tensor->rows, tensor->width) - tensor->items;
        first_sequence &= !tensor->padded;
    }
}

size_t tensor_shape(const struct view *view, const struct tensor *tensor, size_t shape[RANK_MAX]) {
    bool is_lod = tensor_is_lod(view, tensor);
    size_t rank = 0;
    shape[rank++] = is_lod ? tensor->items : tensor->rows + (tensor->source == SOURCE_LOD);
    if (tensor->sequence && !is_lod)
        shape[rank++] = tensor->width;
    if (tensor->inner > 1 || is_lod)
        shape[rank++] = tensor->inner;
    return rank;
}
