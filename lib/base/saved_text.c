#include "lib/base/saved_text.h"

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
