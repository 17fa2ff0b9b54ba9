/* Spells each byte as a character of ByteLevel's alphabet. BPE reads the bytes themselves and does without this. */
#include "lib/tokenizer/pretokenizer/scanners.h"
#include "lib/unicode/byte_alphabet.h"

static bool apply(const struct pretokenizer *self, struct workspace *workspace, struct text *text,
                  const struct words *words, struct words *parts) {
    (void)self;
    struct rewriter rewriter = rewrite_start(workspace, text);
    for (size_t i = 0; i < words->starts.count; i++) {
        size_t start = rewriter.size;
        for (size_t at = words->starts.data[i]; at < words->ends.data[i]; at++)
            rewrite_char(&rewriter, byte_to_alphabet((uint8_t)text->data[at]),
                         text_origin(text, utf8_start(text->data, at)));
        if (!words_add(workspace, parts, start, rewriter.size))
            return false;
    }
    return rewrite_finish(&rewriter, text);
}

const struct pretokenizer *alphabet_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                          struct error *err) {
    static const struct pretokenizer ALPHABET = {apply};
    (void)spec, (void)arena, (void)err;
    return &ALPHABET;
}
