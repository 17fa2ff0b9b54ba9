/* What editors and downloads do to a text file, for every reader to undo or to name. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/span.h"

static inline struct span without_bom(struct span text) {
    return span_starts_with(text, SPAN("\xEF\xBB\xBF")) ? span_slice(text, 3, text.size) : text;
}

/* Refuses UTF-16 and Git LFS pointers, which would pass for other content or fail in a way that hides the cause. */
MUST_USE bool check_saved_text(struct span text, enum error_code code, struct error *err);

/* The same, and lines that end in CR alone. */
MUST_USE bool check_saved_lines(struct span text, enum error_code code, struct error *err);

/* The same for a whole file, which must be UTF-8 too. */
MUST_USE bool check_file_of_lines(struct span text, struct error *err);

/* Takes the first line off `text`, less its LF or CRLF. False if there is none. */
bool next_line(struct span *text, struct span *line);

size_t count_newlines(struct span text);
