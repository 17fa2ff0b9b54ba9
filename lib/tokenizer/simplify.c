#include "lib/tokenizer/simplify.h"

#include "lib/base/utf8.h"
#include "lib/tokenizer/pretokenizer/patterns.h"
#include "lib/unicode/byte_alphabet.h"

/* ByteLevel is up to three stages, of which the first two exist already. */
static bool expand_pretokenizers(const struct tokenizer_spec *spec, struct tokenizer_spec *simple, struct arena *arena,
                                 struct error *err) {
    static const struct pretokenizer_spec PREFIX = {PRETOKENIZER_METASPACE, .replacement = ' ', .replaced = ' ',
                                                    .prepend = PREPEND_ALWAYS};
    const struct pretokenizer_spec pattern = {
        PRETOKENIZER_SPLIT, {PATTERN_ONIGURUMA, SPAN(GPT2_PATTERN)}, SPLIT_ISOLATED};
    memset(&simple->pretokenizers, 0, sizeof simple->pretokenizers);
    if (!vector_reserve(arena, &simple->pretokenizers, 3 * spec->pretokenizers.count, err))
        return false;
    struct pretokenizer_spec *out = simple->pretokenizers.data;
    for (size_t i = 0; i < spec->pretokenizers.count; i++) {
        struct pretokenizer_spec stage = spec->pretokenizers.data[i];
        if (stage.kind == PRETOKENIZER_BYTE_LEVEL && stage.prepend == PREPEND_ALWAYS)
            *out++ = PREFIX;
        if (stage.kind == PRETOKENIZER_BYTE_LEVEL && stage.split)
            *out++ = pattern;
        stage.replaced = ' ';
        *out++ = stage;
    }
    simple->pretokenizers.count = (size_t)(out - simple->pretokenizers.data);
    return true;
}

/* Writes a piece as it must be spelled for text that a stage has not rewritten, and returns its size: never more than
 * before, and 0 if no such text can match it. */
typedef size_t (*respeller)(struct span text, uint32_t marker, char *out);

static size_t alphabet_as_bytes(struct span text, uint32_t marker, char *out) {
    (void)marker;
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        int byte = alphabet_to_byte(utf8_next(text.data, &at));
        if (byte < 0)
            return 0;
        out[size++] = (char)byte;
    }
    return size;
}

static size_t marker_as_space(struct span text, uint32_t marker, char *out) {
    size_t size = 0;
    for (size_t at = 0; at < text.size;) {
        uint32_t code_point = utf8_next(text.data, &at);
        if (code_point == ' ')
            return 0;
        size += utf8_encode(code_point == marker ? ' ' : code_point, out + size);
    }
    return size;
}

static bool respell_pieces(struct model_spec *model, respeller respell, uint32_t marker, struct arena *arena,
                           struct error *err) {
    size_t size = 0;
    for (size_t i = 0; i < model->pieces.count; i++)
        size += model->pieces.data[i].text.size;
    struct piece *pieces = arena_alloc(arena, model->pieces.count, sizeof *pieces, err);
    char *out = pieces ? arena_alloc(arena, size, 1, err) : NULL;
    if (!out)
        return false;
    for (size_t i = 0; i < model->pieces.count; i++) {
        pieces[i] = model->pieces.data[i];
        pieces[i].text = (struct span){out, pieces[i].hidden ? 0 : respell(pieces[i].text, marker, out)};
        out += pieces[i].text.size;
    }
    model->pieces.data = pieces;
    return true;
}

static bool has_affixes(const struct model_spec *model) {
    return model->subword_prefix.size || model->word_suffix.size;
}

/* A space can stand for the marker if the marker is never unknown, and no character is dropped: then its size in bytes
 * shows nowhere. */
static bool space_can_be_marker(const struct tokenizer_spec *spec, uint32_t marker) {
    const struct model_spec *model = &spec->model;
    if (marker == ' ' || (model->kind != MODEL_UNIGRAM && model->kind != MODEL_BPE) || model->raw_bytes ||
        has_affixes(model) || model->unknown_id == NO_ID)
        return false;
    for (size_t i = 0; model->kind == MODEL_BPE && model->byte_fallback && i < COUNT_OF(model->byte_ids); i++)
        if (model->byte_ids[i] == NO_ID)
            return false;
    char bytes[UTF8_MAX];
    struct span text = {bytes, utf8_encode(marker, bytes)};
    for (size_t i = 0; i < spec->added_tokens.count; i++)
        if (span_equal(spec->added_tokens.data[i].text, text))
            return false;
    for (size_t i = 0; i < model->pieces.count; i++)
        if (span_equal(model->pieces.data[i].text, text))
            return !model->pieces.data[i].hidden && model->pieces.data[i].id != model->unknown_id;
    return false;
}

/* Respelling the vocabulary once spares the last stage from respelling all text. */
static bool fold_last_stage(struct tokenizer_spec *spec, struct arena *arena, struct error *err) {
    if (!spec->pretokenizers.count)
        return true;
    struct pretokenizer_spec *last = &spec->pretokenizers.data[spec->pretokenizers.count - 1];
    struct model_spec *model = &spec->model;
    if (last->kind == PRETOKENIZER_BYTE_LEVEL && model->kind == MODEL_BPE && !model->raw_bytes && !has_affixes(model) &&
        !model->byte_fallback) {
        spec->pretokenizers.count--;
        model->raw_bytes = model->was_alphabet = true;
        return respell_pieces(model, alphabet_as_bytes, 0, arena, err);
    }
    if (last->kind == PRETOKENIZER_METASPACE && space_can_be_marker(spec, last->replacement)) {
        last->replaced = last->replacement;
        last->replacement = ' ';
        return respell_pieces(model, marker_as_space, last->replaced, arena, err);
    }
    return true;
}

/* BERT puts spaces around ideographs only to cut there, so its pre-tokenizer can cut there itself, provided that
 * nothing between the two would notice. */
static bool fold_ideographs(struct tokenizer_spec *spec, struct arena *arena, struct error *err) {
    if (!spec->pretokenizers.count || spec->pretokenizers.data[0].kind != PRETOKENIZER_BERT)
        return true;
    for (size_t i = 0; i < spec->added_tokens.count; i++)
        if (spec->added_tokens.data[i].normalized)
            return true;
    const struct normalizer_spec *stages = spec->normalizers.data;
    size_t after = spec->normalizers.count;
    while (after > 0 &&
           (stages[after - 1].kind == NORMALIZER_NFD || stages[after - 1].kind == NORMALIZER_BERT_ACCENTS ||
            stages[after - 1].kind == NORMALIZER_LOWERCASE))
        after--;
    if (after == 0 || stages[after - 1].kind != NORMALIZER_BERT_IDEOGRAPHS)
        return true;
    struct normalizer_spec *rest = arena_alloc(arena, --spec->normalizers.count, sizeof *rest, err);
    if (!rest)
        return false;
    for (size_t i = 0; i < spec->normalizers.count; i++)
        rest[i] = stages[i + (i + 1 >= after)];
    spec->normalizers.data = rest;
    spec->pretokenizers.data[0].isolates_ideographs = true;
    return true;
}

bool spec_simplify(const struct tokenizer_spec *spec, struct tokenizer_spec *simple, struct arena *arena,
                   struct error *err) {
    *simple = *spec;
    return expand_pretokenizers(spec, simple, arena, err) && fold_last_stage(simple, arena, err) &&
           fold_ideographs(simple, arena, err);
}
