#include "lib/vocab/entries.h"

#include "lib/base/saved_text.h"
#include "lib/vocab/decimal.h"

#include <ctype.h>

static const char *const FAIRSEQ_SPECIALS[] = {"<s>", "<pad>", "</s>", "<unk>"};

/* Leaves the first `entries->implied` terms for the caller. Only the first line may be blank: it can be a mask. */
bool read_lines(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                struct error *err) {
    (void)scratch;
    struct span text = without_bom(content);
    while (span_ends_with(text, SPAN("\n")) || span_ends_with(text, SPAN("\r")))
        text.size--;
    if (!check_file_of_lines(text, err))
        return false;
    entries->are_lines = true;
    entries->count = entries->implied + count_newlines(text) + (text.size > 0);
    entries->terms = arena_alloc(arena, entries->count, sizeof *entries->terms, err);
    struct span line;
    for (size_t i = entries->implied; entries->terms && next_line(&text, &line); i++) {
        if (line.size == 0 && i > 0)
            return fail_entry(entries, i, err, "is blank, which would shift the ids after it");
        entries->terms[i] = line;
    }
    return entries->terms;
}

static bool allocate_ids(struct entries *entries, struct arena *arena, struct error *err) {
    entries->ids = arena_alloc(arena, entries->count, sizeof *entries->ids, err);
    return entries->ids;
}

static bool cut_at_tab(struct span line, struct span *left, struct span *right) {
    const char *tab = memchr(line.data, '\t', line.size);
    if (!tab)
        return false;
    *left = (struct span){line.data, (size_t)(tab - line.data)};
    *right = span_slice(line, left->size + 1, line.size);
    return true;
}

bool read_id_token(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                   struct error *err) {
    if (!read_lines(content, entries, arena, scratch, err) || !allocate_ids(entries, arena, err))
        return false;
    for (size_t i = 0; i < entries->count; i++) {
        struct span digits;
        int64_t id;
        if (!cut_at_tab(entries->terms[i], &digits, &entries->terms[i]) || !decimal_parse(digits, &id))
            return fail_entry(entries, i, err, "expected an id, a tab and a token");
        if (id < 0 || id >= INT32_MAX)
            return fail_entry(entries, i, err, "ids go from 0 to %d", INT32_MAX - 1);
        entries->ids[i] = (int32_t)id;
    }
    return true;
}

bool read_from_to(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                  struct error *err) {
    if (!read_lines(content, entries, arena, scratch, err) || !allocate_ids(entries, arena, err) ||
        !(entries->targets = arena_alloc(arena, entries->count, sizeof *entries->targets, err)))
        return false;
    for (size_t i = 0; i < entries->count; i++) {
        struct span *target = &entries->targets[i];
        if (!cut_at_tab(entries->terms[i], &entries->terms[i], target) || entries->terms[i].size == 0 ||
            (target->size > 1 && memchr(target->data, '\t', target->size)))
            return fail_entry(entries, i, err, "expected two fields with a tab between them");
        entries->ids[i] = (int32_t)i;
    }
    return true;
}

/* Removes the line's last space and what follows it, which it returns. */
static struct span take_last_field(struct span *line) {
    const char *space = memrchr(line->data, ' ', line->size);
    struct span field = span_slice(*line, space ? (size_t)(space - line->data) + 1 : line->size, line->size);
    line->size -= field.size + (space != NULL);
    return field;
}

bool read_fairseq(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                  struct error *err) {
    entries->implied = COUNT_OF(FAIRSEQ_SPECIALS);
    if (!read_lines(content, entries, arena, scratch, err) || !allocate_ids(entries, arena, err) ||
        !(entries->overwrites = arena_zalloc(scratch, entries->count, sizeof *entries->overwrites, err)))
        return false;
    for (size_t i = 0; i < entries->count; i++) {
        struct span *line = &entries->terms[i];
        entries->ids[i] = (int32_t)i;
        if (i < entries->implied) {
            *line = span_of(FAIRSEQ_SPECIALS[i]);
            if (!(line->data = arena_copy(arena, *line, err)))
                return false;
            continue;
        }
        while (line->size && isspace((unsigned char)line->data[line->size - 1]))
            line->size--;
        struct span field = take_last_field(line);
        entries->overwrites[i] = span_is(field, "#fairseq:overwrite");
        int64_t count;
        if (!decimal_parse(entries->overwrites[i] ? take_last_field(line) : field, &count))
            return fail_entry(entries, i, err, "expected a symbol, a space and a count");
    }
    return true;
}

static bool copy_term(struct span text, struct span *term, struct arena *arena, struct error *err) {
    *term = (struct span){arena_copy(arena, text, err), text.size};
    return term->data;
}

bool term_from_integer(int64_t value, struct span *term, struct arena *arena, struct error *err) {
    char digits[DECIMAL_MAX];
    return copy_term(decimal_format(value, digits), term, arena, err);
}

bool term_from_json(const json_t *value, struct span *term, struct arena *arena, struct error *err) {
    if (json_is_integer(value))
        return term_from_integer(json_integer_value(value), term, arena, err);
    if (!json_is_string(value))
        return fail(err, ERROR_INVALID_PARAMETER, "expected a string or an integer, got %s", json_describe(value));
    return copy_term(json_span(value), term, arena, err);
}

static bool read_json_list(const json_t *list, struct entries *entries, struct arena *arena, struct error *err) {
    entries->count = json_array_size(list);
    entries->of_integers = json_is_integer(json_array_get(list, 0));
    entries->terms = arena_alloc(arena, entries->count, sizeof *entries->terms, err);
    for (size_t i = 0; entries->terms && i < entries->count; i++) {
        const json_t *term = json_array_get(list, i);
        if (!json_expect(term, entries->of_integers ? JSON_INTEGER : JSON_STRING, err) ||
            !term_from_json(term, &entries->terms[i], arena, err))
            return fail_in_entry(entries, i, err);
    }
    return entries->terms;
}

static bool read_json_object(json_t *object, struct entries *entries, struct arena *arena, struct error *err) {
    entries->count = json_object_size(object);
    entries->terms = arena_alloc(arena, entries->count, sizeof *entries->terms, err);
    if (!entries->terms || !allocate_ids(entries, arena, err))
        return false;
    size_t i = 0;
    const char *term;
    json_t *value;
    json_object_foreach(object, term, value) {
        int64_t id;
        if (!json_as_integer(value, 0, INT32_MAX - 1, &id, err) ||
            !copy_term(span_of(term), &entries->terms[i], arena, err))
            return fail_in(err, "\"%s\"", term);
        entries->ids[i++] = (int32_t)id;
    }
    return true;
}

static bool read_adapted(json_t *document, struct entries *entries, struct arena *arena, struct error *err) {
    int64_t version = 0;
    json_t *terms = NULL;
    if (!json_require(document, "version", err) || !json_get_integer(document, "version", 1, INT32_MAX, &version, err))
        return false;
    if (version > ADAPTED_VERSION)
        return fail(err, ERROR_UNSUPPORTED,
                    "a newer tokserve wrote this file: it has version %d, and this one reads %d", (int)version,
                    ADAPTED_VERSION);
    entries->adapted = document;
    return json_require(document, "terms", err) && json_get(document, "terms", JSON_ARRAY, &terms, err) &&
           read_json_list(terms, entries, arena, err);
}

bool read_json_entries(struct span content, struct entries *entries, struct arena *arena, struct arena *scratch,
                       struct error *err) {
    json_t *document = json_parse(scratch, content, JSON_REJECT_DUPLICATES, err);
    if (!document)
        return false;
    if (json_is_array(document))
        return read_json_list(document, entries, arena, err);
    if (!json_is_object(document))
        return fail(err, ERROR_INVALID_FILE, "expected a list of tokens, or an object from token to id");
    if (span_is(json_span(json_object_get(document, "format")), ADAPTED_FORMAT))
        return read_adapted(document, entries, arena, err);
    return read_json_object(document, entries, arena, err);
}
