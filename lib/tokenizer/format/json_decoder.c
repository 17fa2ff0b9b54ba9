/* tokenizer.json's `decoder`. */
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/stages.h"

static bool add(struct draft *draft, const struct decoder_spec *spec) {
    return draft_push(draft, &draft->decoders, *spec);
}

static bool read_plain(struct draft *draft, const json_t *component, int kind) {
    (void)component;
    return add(draft, &(struct decoder_spec){.kind = kind});
}

static bool read_wordpiece(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    return need_span(draft, component, "prefix", &spec.text) && need_bool(draft, component, "cleanup", &spec.cleanup) &&
           add(draft, &spec);
}

static bool read_bpe(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    return need_span(draft, component, "suffix", &spec.text) && add(draft, &spec);
}

static bool read_ctc(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    return need_span(draft, component, "pad_token", &spec.text) &&
           need_span(draft, component, "word_delimiter_token", &spec.delimiter) &&
           need_bool(draft, component, "cleanup", &spec.cleanup) && add(draft, &spec);
}

static bool read_metaspace(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    enum prepend_scheme prepend;
    if (!need_metaspace(draft, component, &spec.text, &prepend))
        return false;
    spec.start = prepend != PREPEND_NEVER;
    return add(draft, &spec);
}

static bool read_strip(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    return need_character(draft, component, "content", &spec.text) &&
           need_size(draft, component, "start", &spec.start) && need_size(draft, component, "stop", &spec.stop) &&
           add(draft, &spec);
}

static bool read_replace(struct draft *draft, const json_t *component, int kind) {
    struct decoder_spec spec = {.kind = kind};
    return need_replace(draft, component, &spec.normalizer) && add(draft, &spec);
}

static const struct component_kind DECODERS[] = {
    {"Fuse", read_plain, DECODER_JOIN},
    {"ByteLevel", read_plain, DECODER_BYTE_LEVEL},
    {"ByteFallback", read_plain, DECODER_BYTE_FALLBACK},
    {"WordPiece", read_wordpiece, DECODER_WORDPIECE},
    {"BPEDecoder", read_bpe, DECODER_BPE},
    {"CTC", read_ctc, DECODER_CTC},
    {"Metaspace", read_metaspace, DECODER_METASPACE},
    {"Strip", read_strip, DECODER_STRIP},
    {"Replace", read_replace, DECODER_NORMALIZE},
    {0},
};

bool read_decoders(struct draft *draft, const json_t *document) {
    if (has_byte_level_model(document))
        return stages_add_decoder(draft, DECODER_BYTE_LEVEL, SPAN(""));
    if (json_is_absent(json_object_get(document, "decoder")))
        return stages_add_decoder(draft, DECODER_JOIN, SPAN(" "));
    return read_components(draft, document, "decoder", "decoders", DECODERS);
}
