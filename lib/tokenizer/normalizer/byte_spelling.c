/* The ByteLevel normalizer: spells each byte in GPT-2's alphabet. */
#include "lib/tokenizer/normalizer/builders.h"
#include "lib/unicode/byte_alphabet.h"

static bool apply(const struct normalizer *self, struct workspace *workspace, struct text *text) {
    (void)self;
    struct rewriter rewriter = rewrite_start(workspace, text);
    for (size_t at = 0; at < text->size; at++)
        rewrite_char(&rewriter, byte_to_alphabet((uint8_t)text->data[at]), text_origin(text, at));
    return rewrite_finish(&rewriter, text);
}

const struct normalizer *byte_spelling_build(const struct normalizer_spec *spec, struct arena *arena,
                                             struct error *err) {
    static const struct normalizer stage = {apply};
    (void)spec, (void)arena, (void)err;
    return &stage;
}
