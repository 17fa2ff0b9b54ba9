/* UnicodeScripts: cuts where the script changes. Spaces and unassigned characters go with what is before them, and are
 * dropped if nothing is. */
#include "lib/tokenizer/pretokenizer/general.h"

static bool cut_word(struct workspace *workspace, const char *text, size_t start, size_t end, struct words *parts) {
    uint8_t current = 0;
    for (size_t at = start, next = start; at < end; at = next) {
        uint8_t group = unicode_record(utf8_next(text, &next))->script_group;
        if (group == 0 || group == current)
            continue;
        if (current && !words_add(workspace, parts, start, at))
            return false;
        start = at;
        current = group;
    }
    return !current || words_add(workspace, parts, start, end);
}

static bool apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                  const struct words *words, struct words *parts) {
    (void)self;
    for (size_t i = 0; i < words->starts.count; i++)
        if (!cut_word(workspace, text->data, words->starts.data[i], words->ends.data[i], parts))
            return false;
    return true;
}

const struct pretokenizer *unicode_scripts_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                                 struct error *err) {
    static const struct pretokenizer stage = {apply, .local = true};
    (void)spec, (void)arena, (void)err;
    return &stage;
}
