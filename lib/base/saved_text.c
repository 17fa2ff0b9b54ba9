#include "lib/base/saved_text.h"

#include "lib/base/utf8.h"

bool check_saved_text(struct span text, enum error_code code, struct error *err) {
    if (span_starts_with(text, SPAN("\xFF\xFE")) || span_starts_with(text, SPAN("\xFE\xFF")))
        return fail(err, code, "the text is UTF-16; save it as UTF-8");
    if (span_starts_with(text, SPAN("version https://git-lfs.github.com/spec/")))
        return fail(err, code, "this is a Git LFS pointer and not the file itself; run `git lfs pull`");
    return true;
}

bool check_saved_lines(struct span text, enum error_code code, struct error *err) {
    if (!check_saved_text(text, code, err))
        return false;
    if (text.size > 0 && !memchr(text.data, '\n', text.size) && memchr(text.data, '\r', text.size - 1))
        return fail(err, code, "the lines end in CR alone; save them with LF or CRLF");
    return true;
}

bool check_file_of_lines(struct span text, struct error *err) {
    if (!check_saved_lines(text, ERROR_INVALID_FILE, err))
        return false;
    size_t valid = utf8_valid_prefix(text);
    return valid == text.size || fail(err, ERROR_INVALID_FILE, "line %zu: is not UTF-8; save the file in that encoding",
                                      1 + count_newlines(span_slice(text, 0, valid)));
}

bool next_line(struct span *text, struct span *line) {
    if (text->size == 0)
        return false;
    const char *end = memchr(text->data, '\n', text->size);
    *line = end ? span_slice(*text, 0, (size_t)(end - text->data)) : *text;
    *text = span_slice(*text, line->size + (end != NULL), text->size);
    line->size -= span_ends_with(*line, SPAN("\r"));
    return true;
}

size_t count_newlines(struct span text) {
    size_t count = 0;
    for (const char *at = text.data, *end = at + text.size; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}
