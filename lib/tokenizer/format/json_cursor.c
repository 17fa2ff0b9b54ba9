#include "lib/tokenizer/format/json_cursor.h"

#include "lib/base/size.h"

enum { MODEL_DEPTH = 2 };

size_t json_string_end(struct span text, size_t start) {
    size_t at = start + 1;
    while (at < text.size && text.data[at] != '"')
        at += text.data[at] == '\\' ? 2 : 1;
    return size_min(at, text.size);
}

struct span take_string(struct cursor *cursor) {
    skip_space(cursor);
    size_t start = cursor->at, end = peek(cursor) == '"' ? json_string_end(cursor->text, start) : cursor->text.size;
    if (end == cursor->text.size)
        return (struct span){0};
    cursor->at = end + 1;
    return span_slice(cursor->text, start, cursor->at);
}

struct span unquote(struct draft *draft, struct span string) {
    if (memchr(string.data, '\\', string.size))
        return json_span(json_parse(draft->arena, string, 0, draft->err));
    return span_slice(string, 1, string.size - 1);
}

bool find_model_array(struct cursor *cursor, struct span quoted_key) {
    for (long depth = 0; cursor->at < cursor->text.size;) {
        char c = peek(cursor);
        if (c != '"') {
            depth += (c == '{' || c == '[') - (c == '}' || c == ']');
            cursor->at++;
            continue;
        }
        struct span string = take_string(cursor);
        if (!string.data)
            return false;
        if (depth == MODEL_DEPTH && span_equal(string, quoted_key) && take_mark(cursor, ':'))
            return take_mark(cursor, '[');
    }
    return false;
}

bool cut_out(struct draft *draft, struct span *text, size_t start, size_t end) {
    byte_vector rest = {0};
    if (!bytes_append(draft->arena, &rest, span_slice(*text, 0, start), draft->err) ||
        !bytes_append(draft->arena, &rest, span_slice(*text, end, text->size + 1), draft->err))
        return false;
    *text = (struct span){rest.data, rest.count - 1};
    return true;
}
