#include "lib/tokenizer/pretokenizer/general.h"
#include "lib/tokenizer/pretokenizer/scanners.h"

typedef const struct pretokenizer *(*builder)(const struct pretokenizer_spec *, struct arena *, struct error *);

static const builder BUILDERS[] = {
    [PRETOKENIZER_BERT] = white_space_build,
    [PRETOKENIZER_WHITESPACE] = white_space_build,
    [PRETOKENIZER_WHITESPACE_SPLIT] = white_space_build,
    [PRETOKENIZER_SPLIT] = split_build,
    [PRETOKENIZER_PUNCTUATION] = punctuation_build,
    [PRETOKENIZER_DIGITS] = digits_build,
    [PRETOKENIZER_UNICODE_SCRIPTS] = unicode_scripts_build,
    [PRETOKENIZER_FIXED_LENGTH] = fixed_length_build,
    [PRETOKENIZER_METASPACE] = metaspace_build,
    [PRETOKENIZER_BYTE_LEVEL] = alphabet_build,
};

const struct pretokenizer *pretokenizer_build(const struct pretokenizer_spec *spec, struct arena *arena,
                                              struct error *err) {
    const struct scanner_kind *scanner = known_pattern(spec);
    return scanner ? scanner_build(scanner, arena, err) : BUILDERS[spec->kind](spec, arena, err);
}
