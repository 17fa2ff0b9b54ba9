/* tokenizer.json's `normalizer`. */
#include "lib/base/base64.h"
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/stages.h"

static bool add(struct draft *draft, const struct normalizer_spec *spec) {
    return draft_push(draft, &draft->spec.normalizers, *spec);
}

static bool read_plain(struct draft *draft, const json_t *component, int kind) {
    (void)component;
    return add(draft, &(struct normalizer_spec){.kind = kind});
}

static bool read_bert(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    struct bert_settings settings = {.strip_accents = json_object_get(component, "strip_accents")};
    return need_bool(draft, component, "clean_text", &settings.clean_text) &&
           need_bool(draft, component, "handle_chinese_chars", &settings.pads_ideographs) &&
           need_bool(draft, component, "lowercase", &settings.lowercase) && stages_add_bert_normalizer(draft, settings);
}

static bool read_strip(struct draft *draft, const json_t *component, int kind) {
    struct normalizer_spec spec = {.kind = kind};
    return need_bool(draft, component, "strip_left", &spec.left) &&
           need_bool(draft, component, "strip_right", &spec.right) && add(draft, &spec);
}

static bool read_prepend(struct draft *draft, const json_t *component, int kind) {
    struct normalizer_spec spec = {.kind = kind};
    return need_span(draft, component, "prepend", &spec.content) && add(draft, &spec);
}

static bool read_replace(struct draft *draft, const json_t *component, int kind) {
    struct normalizer_spec spec = {.kind = kind};
    return need_replace(draft, component, &spec) && add(draft, &spec);
}

static bool read_precompiled(struct draft *draft, const json_t *component, int kind) {
    struct normalizer_spec spec = {.kind = kind};
    struct span encoded;
    return need_span(draft, component, "precompiled_charsmap", &encoded) &&
           base64_decode(draft->arena, encoded, &spec.charsmap, draft->err) && add(draft, &spec);
}

static const struct component_kind NORMALIZERS[] = {
    {"BertNormalizer", read_bert},
    {"Lowercase", read_plain, NORMALIZER_LOWERCASE},
    {"NFC", read_plain, NORMALIZER_NFC},
    {"NFD", read_plain, NORMALIZER_NFD},
    {"NFKC", read_plain, NORMALIZER_NFKC},
    {"NFKD", read_plain, NORMALIZER_NFKD},
    {"StripAccents", read_plain, NORMALIZER_STRIP_ACCENTS},
    {"Nmt", read_plain, NORMALIZER_NMT},
    {"ByteLevel", read_plain, NORMALIZER_BYTE_LEVEL},
    {"Strip", read_strip, NORMALIZER_STRIP},
    {"Prepend", read_prepend, NORMALIZER_PREPEND},
    {"Replace", read_replace, NORMALIZER_REPLACE},
    {"Precompiled", read_precompiled, NORMALIZER_PRECOMPILED},
    {0},
};

bool read_normalizers(struct draft *draft, const json_t *document) {
    return read_components(draft, document, "normalizer", "normalizers", NORMALIZERS);
}
