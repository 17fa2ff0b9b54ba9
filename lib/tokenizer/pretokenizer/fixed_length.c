/* FixedLength: cuts after every so many characters. */
#include "lib/tokenizer/pretokenizer/general.h"

struct fixed_length {
    struct pretokenizer stage;
    size_t length;
};

static bool apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                  const struct words *words, struct words *parts) {
    size_t length = ((const struct fixed_length *)self)->length;
    for (size_t i = 0; i < words->starts.count; i++) {
        for (size_t start = words->starts.data[i], end = start; start < words->ends.data[i]; start = end) {
            for (size_t count = 0; count < length && end < words->ends.data[i]; count++)
                end += utf8_length(text->data[end]);
            if (!words_add(workspace, parts, start, end))
                return false;
        }
    }
    return true;
}

const struct pretokenizer *fixed_length_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                              struct error *err) {
    if (spec->length == 0) {
        error_set(err, ERROR_INVALID_FILE, "FixedLength: length must be positive");
        return NULL;
    }
    struct fixed_length *self = arena_alloc(arena, 1, sizeof *self, err);
    if (!self)
        return NULL;
    *self = (struct fixed_length){{apply, .local = true}, spec->length};
    return &self->stage;
}
