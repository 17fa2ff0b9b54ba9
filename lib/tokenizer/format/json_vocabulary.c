/* jansson refuses NUL in a key, and a token may hold one. So before parsing, U+0000 and U+0001 in keys become U+0001
 * and the digit 0 or 1, and tokens are changed back as they are added. JSON has only one spelling for each of the two.
 */
#include "lib/tokenizer/format/json_vocabulary.h"

#include "lib/tokenizer/format/json_cursor.h"

#define LOW_ESCAPE SPAN("\\u000")
#define MARK '\x01'

static bool mark_keys(struct draft *draft, struct span *text) {
    byte_vector marked = {0};
    size_t kept = 0;
    for (size_t at = 0; at < text->size; at++) {
        if (text->data[at] != '"')
            continue;
        size_t end = json_string_end(*text, at);
        bool is_key = end < text->size && text->data[end + 1 + strspn(text->data + end + 1, " \t\r\n")] == ':';
        for (; is_key && at < end; at += text->data[at] == '\\' ? 2 : 1) {
            size_t digit = at + LOW_ESCAPE.size;
            if (!span_starts_with(span_slice(*text, at, end), LOW_ESCAPE) ||
                (text->data[digit] != '0' && text->data[digit] != '1'))
                continue;
            if (!bytes_append(draft->arena, &marked, span_slice(*text, kept, digit), draft->err) ||
                !bytes_append(draft->arena, &marked, SPAN("1"), draft->err))
                return false;
            kept = digit;
        }
        at = end;
    }
    if (kept && !bytes_append(draft->arena, &marked, span_slice(*text, kept, text->size), draft->err))
        return false;
    *text = kept ? bytes_span(&marked) : *text;
    return true;
}

static bool unmark(struct draft *draft, struct span *key) {
    if (!memchr(key->data, MARK, key->size))
        return true;
    char *text = arena_alloc(draft->arena, key->size, 1, draft->err);
    size_t size = 0;
    for (size_t at = 0; text && at < key->size; at++)
        text[size++] = (char)(key->data[at] == MARK ? key->data[++at] - '0' : key->data[at]);
    *key = (struct span){text, size};
    return text;
}

bool json_vocabulary_parse(struct draft *draft, struct span text, json_t **document) {
    if (memmem(text.data, text.size, LOW_ESCAPE.data, LOW_ESCAPE.size) && !mark_keys(draft, &text))
        return false;
    *document = json_parse(draft->arena, text, 0, draft->err);
    return *document && json_expect(*document, JSON_OBJECT, draft->err);
}

bool json_vocabulary_add(struct draft *draft, json_t *vocabulary) {
    if (!json_expect(vocabulary, JSON_OBJECT, draft->err) || !draft_reserve_pieces(draft, json_object_size(vocabulary)))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach(vocabulary, key, value) {
        struct span text = span_of(key);
        int64_t id;
        if (!json_as_integer(value, 0, ID_LIMIT - 1, &id, draft->err))
            return fail_in(draft->err, "the id of \"%.*s\"", SPAN_ARGS(text));
        if (!unmark(draft, &text) || !draft_add_piece(draft, (struct piece){.text = text, .id = (int32_t)id}))
            return false;
    }
    return true;
}
