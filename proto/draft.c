#include "proto/draft.h"

#include "lib/base/size.h"
#include "proto/scalars.h"

enum { PIECE_SIZE = 2 << 20, USUAL_TEXT_SIZE = 512 };

static char *reserve(struct reply_draft *draft, size_t size) {
    size_t room = draft->text.capacity ? size + PRINT_SLACK : size + USUAL_TEXT_SIZE;
    draft->failed = draft->failed || !vector_reserve(draft->arena, &draft->text, room, draft->err);
    return draft->failed ? NULL : draft->text.data + draft->text.count;
}

void draft_bytes(struct reply_draft *draft, struct span bytes) {
    char *out = reserve(draft, bytes.size);
    if (out)
        draft->text.count += (size_t)(put_bytes(out, bytes) - out);
}

void draft_string(struct reply_draft *draft, struct span string) {
    enum { SHORT = 64, ESCAPE_MAX = 6 };
    char *out = reserve(draft, string.size < SHORT ? ESCAPE_MAX * string.size + 2 : string_size(string));
    if (out)
        draft->text.count += (size_t)(put_string(out, string) - out);
}

void draft_integer(struct reply_draft *draft, size_t value) {
    char *out = reserve(draft, INTEGER_SIZE_MAX);
    if (out)
        draft->text.count += (size_t)(put_integer(out, (int64_t)value) - out);
}

/* Before it is cut into pieces, so that a huge reply is refused at once. */
static bool admit(struct reply_draft *draft, size_t size) {
    size_t total = size_add(size_add(draft->size, size), draft->text.count);
    size_t limit = draft->limit ? draft->limit : (size_t)1 << 40;
    if (!draft->failed && total > limit) {
        error_set(draft->err, ERROR_TOO_LARGE,
                  "the reply needs room for %zu bytes or more, and the limit (--max-output) is %zu. Send fewer rows, "
                  "or ask for "
                  "less padding or fewer outputs",
                  total, limit);
        draft->failed = true;
    }
    return !draft->failed;
}

static void add_segment(struct reply_draft *draft, const struct stretch *stretch, size_t size) {
    size_t index = draft->segments.count;
    size_t text_size = draft->text.count - (index ? draft->segments.data[index - 1].text_end : 0);
    bool is_full = index == 0 || draft->pieces.data[draft->pieces.count - 1].size >= PIECE_SIZE;
    if ((is_full && !vector_push(draft->arena, &draft->pieces, draft->err, (struct draft_piece){index})) ||
        !vector_push(draft->arena, &draft->segments, draft->err, (struct segment){draft->text.count, *stretch})) {
        draft->failed = true;
        return;
    }
    struct draft_piece *piece = &draft->pieces.data[draft->pieces.count - 1];
    piece->end = index + 1;
    piece->size += text_size + size;
    draft->size += size;
}

static struct stretch whole_part(const struct reply_draft *draft, const struct tensor *tensor, enum notation notation,
                                 size_t index) {
    const struct part *part = &draft->parts[index];
    size_t output = (tensor ? tensor : draft->view->tensors.data)->output;
    return (struct stretch){notation, tensor, part, 0, part->columns[output].rows};
}

static void add_stretch(struct reply_draft *draft, struct stretch stretch) {
    size_t size = stretch_size(draft->view, &stretch), rows = stretch.end;
    if (size == 0 || !admit(draft, size))
        return;
    if (size <= PIECE_SIZE) {
        add_segment(draft, &stretch, size);
        return;
    }
    size_t step = rows / (size / PIECE_SIZE + 1) + 1;
    for (; stretch.first < rows && !draft->failed; stretch.first = stretch.end) {
        stretch.end = size_min(stretch.first + step, rows);
        size = stretch_size(draft->view, &stretch);
        if (size > 0)
            add_segment(draft, &stretch, size);
    }
}

void draft_tensor(struct reply_draft *draft, const struct tensor *tensor, enum notation notation) {
    bool is_array = notation == NOTATION_NESTED || notation == NOTATION_FLAT;
    size_t segments_before = draft->segments.count;
    if (is_array)
        draft_literal(draft, "[");
    for (size_t i = 0; i < draft->part_count && !draft->failed; i++)
        add_stretch(draft, whole_part(draft, tensor, notation, i));
    if (is_array && draft->segments.count > segments_before)
        draft->segments.data[draft->segments.count - 1].ends_array = true;
    if (is_array)
        draft_literal(draft, "]");
}

size_t draft_tensor_size(const struct reply_draft *draft, const struct tensor *tensor, enum notation notation) {
    size_t size = 0;
    for (size_t i = 0; i < draft->part_count; i++) {
        struct stretch stretch = whole_part(draft, tensor, notation, i);
        size = size_add(size, stretch_size(draft->view, &stretch));
    }
    return size;
}

bool draft_finish(struct reply_draft *draft) {
    if (!reserve(draft, 0) || !admit(draft, 0))
        return false;
    add_segment(draft, &(struct stretch){0}, 0);
    draft->size += draft->text.count;
    /* One block, because a large one gets huge pages. */
    size_t room = draft->size + draft->pieces.count * PRINT_SLACK;
    char *buffer = draft->failed ? NULL : arena_alloc(draft->arena, room, 1, draft->err);
    for (size_t i = 0; buffer && i < draft->pieces.count; i++) {
        draft->pieces.data[i].buffer = buffer;
        buffer += draft->pieces.data[i].size + PRINT_SLACK;
    }
    return buffer;
}

struct span draft_print(const struct reply_draft *draft, size_t piece) {
    const struct draft_piece *plan = &draft->pieces.data[piece];
    char *out = plan->buffer;
    for (size_t i = plan->first; i < plan->end; i++) {
        const struct segment *segment = &draft->segments.data[i];
        out = put_bytes(out, span_slice(bytes_span(&draft->text), i ? segment[-1].text_end : 0, segment->text_end));
        if (segment->stretch.part)
            out = stretch_print(draft->view, &segment->stretch, out) - segment->ends_array;
    }
    return (struct span){plan->buffer, (size_t)(out - plan->buffer)};
}
