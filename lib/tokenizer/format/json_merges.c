#include "lib/tokenizer/format/json_merges.h"

#include "lib/tokenizer/format/json_cursor.h"
#include "lib/tokenizer/format/merges.h"

/* "left right" fills only the first. */
static bool take_merge(struct cursor *cursor, struct span strings[2]) {
    bool is_pair = take_mark(cursor, '[');
    strings[0] = take_string(cursor);
    strings[1] = is_pair && take_mark(cursor, ',') ? take_string(cursor) : (struct span){0};
    return strings[0].data && (!is_pair || (strings[1].data && take_mark(cursor, ']')));
}

/* Leaves the cursor on the closing bracket, or returns false at the first item that is no merge. */
static bool skip_merges(struct cursor *cursor, size_t *count) {
    struct span strings[2];
    for (skip_space(cursor); peek(cursor) != ']'; skip_space(cursor), ++*count)
        if ((*count > 0 && !take(cursor, ',')) || !take_merge(cursor, strings))
            return false;
    return true;
}

bool json_merges_set_aside(struct draft *draft, struct span *text) {
    struct cursor cursor = {*text};
    if (!find_model_array(&cursor, SPAN("\"merges\"")))
        return true;
    size_t start = cursor.at;
    if (!skip_merges(&cursor, &draft->merge_count))
        return true; /* jansson names a fault of syntax, and `json_merges_add` any other. */
    draft->merges_text = span_slice(*text, start, text->size);
    return cut_out(draft, text, start, cursor.at);
}

static bool add_merge(struct draft *draft, const struct span strings[2]) {
    struct span left = unquote(draft, strings[0]);
    if (!left.data || !strings[1].data)
        return left.data && merges_add_line(draft, left);
    struct span right = unquote(draft, strings[1]);
    return right.data && merges_add(draft, left, right);
}

bool json_merges_add(struct draft *draft, const json_t *left_over) {
    if (json_array_size(left_over) > 0 && draft->merges_text.data)
        return fail(draft->err, ERROR_INVALID_FILE, "expected one \"merges\"");
    if (json_array_size(left_over) > 0)
        return fail(draft->err, ERROR_INVALID_FILE, "merges[%zu]: expected a string or an array of two",
                    draft->merge_count);
    struct cursor cursor = {draft->merges_text};
    struct span strings[2];
    if (!vector_reserve(draft->arena, &draft->spec.model.merges, draft->merge_count, draft->err))
        return false;
    for (size_t i = 0; cursor.text.data && i < draft->merge_count; i++, take_mark(&cursor, ','))
        if (take_merge(&cursor, strings) && !add_merge(draft, strings))
            return fail_in(draft->err, "merges[%zu]", i);
    return true;
}
