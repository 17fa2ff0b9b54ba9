#include "proto/writer.h"

#include "lib/base/size.h"
#include "proto/scalars.h"

/* An item that comes in runs: padding, a mask's ones, a column that never changes. */
struct filler {
    const void *value;
    uint64_t word; /* As printed, over and over if its size divides 8. */
    size_t size;   /* 0 until it has been printed once and is known to fit the word. */
};

struct printer {
    const struct tensor *tensor;
    const struct column *column;
    enum element element; /* Of the values at hand. */
    bool binary;
    bool brackets_rows, brackets_items;
    bool constant;
    const uint64_t *table; /* For integers as JSON. */
    bool in_table;         /* It covers the whole column. */
    struct filler pad, same;
};

static const int32_t MASK_VALUES[] = {0, 1};

static struct printer make_printer(const struct view *view, const struct stretch *stretch) {
    const struct tensor *tensor = stretch->tensor;
    const struct column *column = &stretch->part->columns[tensor->output];
    const struct column_summary *summary = &stretch->part->summaries[tensor->output];
    bool nested = stretch->notation == NOTATION_NESTED;
    bool is_lod = tensor_is_lod(view, tensor);
    struct printer printer = {
        tensor,
        column,
        column->element,
        .binary = stretch->notation == NOTATION_BINARY,
        .brackets_rows = nested && tensor->sequence && !is_lod,
        .brackets_items = nested && (is_lod || tensor->inner > 1),
        .constant = summary->constant,
        .pad = {tensor->has_pad ? &tensor->pad : &column->pad},
        .same = {column->values},
    };
    if (tensor->source == SOURCE_MASK) {
        printer.element = ELEMENT_INT32;
        printer.constant = true;
        printer.pad.value = &MASK_VALUES[0];
        printer.same.value = &MASK_VALUES[1];
    }
    if (!printer.binary && element_is_integer(tensor->element)) {
        printer.in_table = tensor->source == SOURCE_VALUES && summary->ceiling <= DIGIT_TABLE_LIMIT;
        printer.table = digit_table(size_max(printer.in_table ? summary->ceiling : 0, GROUP_TABLE_SIZE));
    }
    return printer;
}

#define put_raw(out, type, value) ((char *)memcpy(out, &(type){(type)(value)}, sizeof(type)) + sizeof(type))

static char *put_real(const struct printer *printer, char *out, float value) {
    if (printer->binary)
        return put_raw(out, float, value);
    out = put_float(out, value);
    *out = ',';
    return out + 1;
}

static char *put_number(const struct printer *printer, char *out, int64_t value) {
    enum element sent = printer->tensor->element;
    if (printer->table)
        return put_any_entry(out, printer->table, value);
    if (sent == ELEMENT_FLOAT32)
        return put_real(printer, out, (float)value);
    if (sent == ELEMENT_BOOL)
        return printer->binary ? put_raw(out, uint8_t, value != 0)
                               : put_bytes(out, value ? SPAN("true,") : SPAN("false,"));
    return sent == ELEMENT_INT32 ? put_raw(out, int32_t, value) : put_raw(out, int64_t, value);
}

static char *put_text(const struct printer *printer, char *out, struct span text) {
    if (printer->binary)
        return put_bytes(put_raw(out, uint32_t, text.size), text);
    out = put_string(out, text);
    *out = ',';
    return out + 1;
}

static char *put_value(const struct printer *printer, char *out, const void *values, size_t index) {
    switch (printer->element) {
    case ELEMENT_STRING:
        return put_text(printer, out, ((const struct span *)values)[index]);
    case ELEMENT_BOOL:
        return put_number(printer, out, ((const bool *)values)[index]);
    case ELEMENT_INT32:
        return put_number(printer, out, ((const int32_t *)values)[index]);
    case ELEMENT_INT64:
        return put_number(printer, out, ((const int64_t *)values)[index]);
    default:
        return put_real(printer, out, ((const float *)values)[index]);
    }
}

static char *put_widened(char *out, const int32_t *values, size_t count) {
    enum { BLOCK = 4 }; /* A fixed trip count lets the compiler use vectors. */
    size_t at = 0;
    for (; at + BLOCK <= count; at += BLOCK) {
        int64_t block[BLOCK];
        for (size_t i = 0; i < BLOCK; i++)
            block[i] = values[at + i];
        out = put_bytes(out, (struct span){(const char *)block, sizeof block});
    }
    for (; at < count; at++)
        out = put_raw(out, int64_t, values[at]);
    return out;
}

/* Turns the last entry's comma, if there is one, into the bracket, and adds a comma. */
static ALWAYS_INLINE char *close_array(char *out, bool has_entries) {
    return put_bytes(out - has_entries, SPAN("],"));
}

/* The hot loop. All but its first four arguments are constants, so that each use becomes a loop of its own.
 * `group` is the number of values between a pair of brackets, or 0 for none. */
static ALWAYS_INLINE char *put_integer_loop(const uint64_t *table, char *out, const void *values, size_t count,
                                            size_t group, bool wide, bool in_table) {
#pragma GCC unroll 4
    for (size_t at = 0; at < count;) {
        if (group)
            *out++ = '[';
        for (size_t i = 0; i < size_max(group, 1); i++, at++) {
            int64_t value = wide ? ((const int64_t *)values)[at] : ((const int32_t *)values)[at];
            out = in_table ? put_entry(out, table[value]) : put_any_entry(out, table, value);
        }
        if (group)
            out = close_array(out, true);
    }
    return out;
}

static ALWAYS_INLINE char *put_integers(const struct printer *printer, char *out, size_t first, size_t count,
                                        size_t group) {
    const struct column *column = printer->column;
    if (column->element == ELEMENT_INT32)
        return printer->in_table
                   ? put_integer_loop(printer->table, out, column->int32s + first, count, group, false, true)
                   : put_integer_loop(printer->table, out, column->int32s + first, count, group, false, false);
    return printer->in_table ? put_integer_loop(printer->table, out, column->int64s + first, count, group, true, true)
                             : put_integer_loop(printer->table, out, column->int64s + first, count, group, true, false);
}

static bool prints_integers(const struct printer *printer) {
    return printer->table && element_is_integer(printer->element);
}

static char *put_values(const struct printer *printer, char *out, size_t first, size_t count) {
    const struct column *column = printer->column;
    enum element sent = printer->tensor->element;
    if (prints_integers(printer))
        return put_integers(printer, out, first, count, 0);
    if (!printer->binary && sent == ELEMENT_STRING)
        return put_strings(out, column->strings + first, count);
    if (printer->binary && column->element == ELEMENT_INT32 && sent == ELEMENT_INT64)
        return put_widened(out, column->int32s + first, count);
    if (printer->binary && column->element == sent && sent != ELEMENT_STRING)
        return put_bytes(
            out, (struct span){(const char *)column->values + first * element_size(sent), count * element_size(sent)});
    for (size_t i = first; i < first + count; i++)
        out = put_value(printer, out, column->values, i);
    return out;
}

static char *put_items(const struct printer *printer, char *out, size_t first, size_t count) {
    size_t inner = printer->tensor->inner;
    if (!printer->brackets_items)
        return put_values(printer, out, first * inner, count * inner);
    if (inner == 1 && prints_integers(printer))
        return put_integers(printer, out, first, count, 1);
    if (inner == 2 && prints_integers(printer))
        return put_integers(printer, out, 2 * first, 2 * count, 2);
    for (size_t item = first; item < first + count; item++) {
        *out = '[';
        out = close_array(put_values(printer, out + 1, item * inner, inner), inner > 0);
    }
    return out;
}

static NOINLINE char *put_filler_once(const struct printer *printer, char *start, struct filler *filler) {
    char *out = start;
    *out = '[';
    out += printer->brackets_items;
    for (size_t i = 0; i < printer->tensor->inner; i++)
        out = put_value(printer, out, filler->value, 0);
    if (printer->brackets_items)
        out = close_array(out, printer->tensor->inner > 0);
    size_t size = (size_t)(out - start);
    if (size == 0 || size > sizeof filler->word)
        return out;
    filler->size = size;
    memcpy(&filler->word, start, sizeof filler->word);
    filler->word &= UINT64_MAX >> (64 - 8 * size);
    for (; size < sizeof filler->word; size *= 2)
        filler->word |= filler->word << 8 * size;
    return out;
}

static ALWAYS_INLINE char *put_filler(const struct printer *printer, char *out, struct filler *filler, size_t count) {
    for (; count > 0 && filler->size == 0; count--)
        out = put_filler_once(printer, out, filler);
    if (count == 0)
        return out;
    typedef uint64_t two_words __attribute__((vector_size(16), aligned(1), may_alias));
    size_t size = filler->size;
    two_words words = {filler->word, filler->word};
    char *end = out + count * size;
    /* Most runs fit one round, which spares a branch that nothing could predict. */
    if ((size & (size - 1)) == 0) {
        for (; out < end; out += PRINT_SLACK)
#pragma GCC unroll 8
            for (size_t i = 0; i < PRINT_SLACK / sizeof words; i++)
                ((two_words *)out)[i] = words;
    } else {
        while (out < end)
#pragma GCC unroll 8
            for (size_t i = 0; i < 8; i++, out += size)
                memcpy(out, &words, sizeof filler->word);
    }
    return end;
}

static char *put_row(const struct view *view, struct printer *printer, char *out, size_t row) {
    const struct tensor *tensor = printer->tensor;
    size_t size = column_row_size(printer->column, row);
    size_t padding = tensor->padded ? view_padded_length(view, tensor, size) - size : 0;
    size_t before = view->parameters->padding_side == SIDE_LEFT ? padding : 0;
    size_t shown = tensor->source == SOURCE_MASK ? column_length(printer->column, row) : size;
    *out = '[';
    out = put_filler(printer, out + printer->brackets_rows, &printer->pad, before);
    out = printer->constant ? put_filler(printer, out, &printer->same, shown)
                            : put_items(printer, out, column_start(printer->column, row), size);
    out = put_filler(printer, out, &printer->pad, size + padding - before - shown);
    return printer->brackets_rows ? close_array(out, size + padding > 0) : out;
}

static char *put_tensor(const struct view *view, const struct stretch *stretch, char *out) {
    struct printer printer = make_printer(view, stretch);
    const struct column *column = printer.column;
    enum tensor_source source = stretch->tensor->source;
    size_t items_before = stretch->part->summaries[stretch->tensor->output].items_before;
    if (source == SOURCE_VALUES && !stretch->tensor->sequence)
        return put_items(&printer, out, stretch->first, stretch->end - stretch->first);
    if (source == SOURCE_LOD && stretch->part->first_row == 0 && stretch->first == 0)
        out = put_number(&printer, out, 0);
    for (size_t row = stretch->first; row < stretch->end; row++) {
        if (source == SOURCE_LENGTHS)
            out = put_number(&printer, out, (int64_t)column_length(column, row));
        else if (source == SOURCE_LOD)
            out = put_number(&printer, out, (int64_t)(items_before + column->offsets[row + 1]));
        else
            out = put_row(view, &printer, out, row);
    }
    return out;
}

static char *put_lines(const struct view *view, const struct stretch *lines, char *out) {
    for (size_t row = lines->first; row < lines->end; row++) {
        *out++ = '{';
        for (size_t i = 0; i < view->tensors.count; i++) {
            const struct tensor *tensor = &view->tensors.data[i];
            out = put_string(out, span_of(tensor->name));
            *out++ = ':';
            out = put_tensor(view, &(struct stretch){NOTATION_NESTED, tensor, lines->part, row, row + 1}, out);
        }
        out = put_bytes(out - 1, SPAN("}\n"));
    }
    return out;
}

char *stretch_print(const struct view *view, const struct stretch *stretch, char *out) {
    return stretch->notation == NOTATION_LINES ? put_lines(view, stretch, out) : put_tensor(view, stretch, out);
}

/* The room for an integer from -1 to `ceiling`, as the tensor sends it. */
static size_t number_size(const struct tensor *tensor, bool binary, uint64_t ceiling) {
    if (binary)
        return element_size(tensor->element);
    if (!element_is_integer(tensor->element))
        return tensor->element == ELEMENT_BOOL ? strlen("false,") : FLOAT_SIZE_MAX + 1;
    size_t size = strlen("-1,");
    for (; ceiling >= 100; ceiling /= 10)
        size++;
    return size;
}

static size_t texts_size(const struct span *texts, size_t count, bool binary) {
    if (!binary)
        return strings_size(texts, count);
    size_t size = count * sizeof(uint32_t);
    for (size_t i = 0; i < count; i++)
        size += texts[i].size;
    return size;
}

static size_t pad_size(const struct tensor *tensor, const struct column *column, bool binary) {
    union value pad = tensor->has_pad ? tensor->pad : column->pad;
    if (column->element == ELEMENT_STRING)
        return binary ? texts_size(&pad.string, 1, true) : string_size(pad.string) + 1;
    int64_t value = column->element == ELEMENT_INT64 ? pad.int64 : column->element == ELEMENT_INT32 ? pad.int32 : 0;
    return number_size(tensor, binary, value < -1 ? UINT64_MAX : (uint64_t)value + 1);
}

static size_t count_padding(const struct view *view, const struct stretch *stretch, size_t items) {
    const struct tensor *tensor = stretch->tensor;
    const struct column *column = &stretch->part->columns[tensor->output];
    if (!tensor->padded)
        return 0;
    if (!view->rows_apart)
        return size_mul(stretch->end - stretch->first, tensor->width) - items;
    size_t places = 0;
    for (size_t row = stretch->first; row < stretch->end; row++)
        places += view_padded_length(view, tensor, column_row_size(column, row));
    return places - items;
}

static size_t tensor_size(const struct view *view, const struct stretch *stretch) {
    const struct tensor *tensor = stretch->tensor;
    const struct column *column = &stretch->part->columns[tensor->output];
    bool binary = stretch->notation == NOTATION_BINARY, nested = stretch->notation == NOTATION_NESTED;
    size_t rows = stretch->end - stretch->first, inner = tensor->inner;
    if (tensor->source == SOURCE_LENGTHS || tensor->source == SOURCE_LOD) {
        rows += tensor->source == SOURCE_LOD && stretch->part->first_row == 0 && stretch->first == 0;
        return rows * number_size(tensor, binary, tensor->items);
    }
    size_t first = column_start(column, stretch->first), items = column_start(column, stretch->end) - first;
    size_t padding = count_padding(view, stretch, items), places = size_add(items, padding), size = 0;
    if (tensor->source == SOURCE_MASK) {
        size = size_mul(places, binary || !element_is_integer(tensor->element) ? number_size(tensor, binary, 1) : 2);
    } else {
        if (column->element == ELEMENT_STRING)
            size = texts_size(column->strings + first * inner, items * inner, binary);
        else
            size = items * inner * number_size(tensor, binary, stretch->part->summaries[tensor->output].ceiling);
        if (padding > 0)
            size = size_add(size, size_mul(padding, inner * pad_size(tensor, column, binary)));
    }
    bool is_lod = tensor_is_lod(view, tensor);
    if (nested && (is_lod || inner > 1))
        size = size_add(size, size_mul(places, strlen("[]")));
    return nested && tensor->sequence && !is_lod ? size_add(size, rows * strlen("[],")) : size;
}

size_t stretch_size(const struct view *view, const struct stretch *stretch) {
    if (stretch->notation != NOTATION_LINES)
        return tensor_size(view, stretch);
    size_t size = 0, framing = strlen("{\n");
    for (size_t i = 0; i < view->tensors.count; i++) {
        struct stretch one = {NOTATION_NESTED, &view->tensors.data[i], stretch->part, stretch->first, stretch->end};
        size = size_add(size, tensor_size(view, &one));
        framing += string_size(span_of(one.tensor->name)) + 1;
    }
    return size_add(size, framing * (stretch->end - stretch->first));
}
