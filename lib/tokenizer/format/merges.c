#include "lib/tokenizer/format/merges.h"

#include "lib/base/size.h"
#include "lib/base/utf8.h"

/* Deriving a piece's merges takes time in the square of its length. SentencePiece has the same limit. */
enum { DERIVED_PIECE_MAX = 8000 };

bool merges_add(struct draft *draft, struct span left, struct span right) {
    struct model_spec *model = &draft->spec.model;
    struct span rest = span_slice(right, size_min(model->subword_prefix.size, right.size), right.size);
    char *joined = arena_alloc(draft->arena, left.size + rest.size, 1, draft->err);
    if (!joined)
        return false;
    memcpy(mempcpy(joined, left.data, left.size), rest.data, rest.size);
    const struct span texts[] = {left, right, {joined, left.size + rest.size}};
    int32_t ids[COUNT_OF(texts)];
    size_t absent = string_table_find_all(&draft->piece_ids, texts, COUNT_OF(texts), ids);
    for (size_t i = 0; absent && i < COUNT_OF(texts); i++)
        if (ids[i] == NO_ID)
            return fail(draft->err, ERROR_INVALID_FILE, "\"%.*s\" is not in the vocabulary", SPAN_ARGS(texts[i]));
    struct merge merge = {ids[0], ids[1], ids[2], (uint32_t)model->merges.count};
    return draft_push(draft, &model->merges, merge);
}

bool merges_add_line(struct draft *draft, struct span line) {
    if (span_starts_with(line, SPAN("#version")))
        return true;
    const char *space = memchr(line.data, ' ', line.size);
    if (!space || space != memrchr(line.data, ' ', line.size))
        return fail(draft->err, ERROR_INVALID_FILE, "expected two tokens and one space, got \"%.*s\"", SPAN_ARGS(line));
    size_t cut = (size_t)(space - line.data);
    return merges_add(draft, span_slice(line, 0, cut), span_slice(line, cut + 1, line.size));
}

/* SentencePiece joins a character that is no piece like any other, and a merge cannot name such a one. */
static bool can_join(const struct draft *draft, struct span text, int32_t id) {
    return id != NO_ID ||
           (!draft->spec.model.raw_bytes && text.size == utf8_length(text.data[0]) && draft_find(draft, text) == NO_ID);
}

bool merges_derive(struct draft *draft, const struct piece *piece, uint32_t rank) {
    struct span text = piece->text;
    if (text.size > DERIVED_PIECE_MAX)
        return fail(draft->err, ERROR_UNSUPPORTED, "token %d is longer than %d bytes", piece->id, DERIVED_PIECE_MAX);
    for (size_t cut = 1; cut < text.size; cut++) {
        if (!draft->spec.model.raw_bytes && utf8_is_continuation(text.data[cut]))
            continue;
        struct span left = span_slice(text, 0, cut), right = span_slice(text, cut, text.size);
        struct merge merge = {.left = string_table_find(&draft->piece_ids, left), .result = piece->id, .rank = rank};
        if (!can_join(draft, left, merge.left))
            continue;
        merge.right = string_table_find(&draft->piece_ids, right);
        if (!can_join(draft, right, merge.right))
            continue;
        if (merge.left == NO_ID || merge.right == NO_ID || piece->hidden)
            return fail(draft->err, ERROR_UNSUPPORTED, "BPE that merges %s, as in piece %d, is not supported",
                        piece->hidden ? "into an unused piece" : "a character outside its vocabulary", piece->id);
        if (!draft_push(draft, &draft->spec.model.merges, merge))
            return false;
    }
    return true;
}
