/* Reads the long arrays of tokenizer.json's `model` straight from the text, where jansson would take most of a load.
 * The text is followed by NUL. */
#pragma once

#include "lib/tokenizer/format/draft.h"

struct cursor {
    struct span text;
    size_t at;
};

static inline char peek(const struct cursor *cursor) {
    return cursor->text.data[cursor->at];
}

static inline bool take(struct cursor *cursor, char wanted) {
    bool found = peek(cursor) == wanted;
    cursor->at += found;
    return found;
}

static inline void skip_space(struct cursor *cursor) {
    while (peek(cursor) == ' ' || peek(cursor) == '\n' || peek(cursor) == '\r' || peek(cursor) == '\t')
        cursor->at++;
}

static inline bool take_mark(struct cursor *cursor, char wanted) {
    skip_space(cursor);
    return take(cursor, wanted);
}

/* The offset of the quote that closes the string at `start`, or the text's size. */
size_t json_string_end(struct span text, size_t start);

/* A string with its quotes, or NULL data. */
struct span take_string(struct cursor *cursor);

/* What such a string says, or NULL data. */
MUST_USE struct span unquote(struct draft *draft, struct span string);

/* Moves past the opening bracket, if the model's `quoted_key` is an array. */
bool find_model_array(struct cursor *cursor, struct span quoted_key);

/* Makes `text` a copy without the bytes from `start` to `end`. */
MUST_USE bool cut_out(struct draft *draft, struct span *text, size_t start, size_t end);
