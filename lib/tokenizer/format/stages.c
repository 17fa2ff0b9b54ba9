#include "lib/tokenizer/format/stages.h"

static bool add_normalizer_if(struct draft *draft, bool wanted, enum normalizer_kind kind) {
    return !wanted || draft_push(draft, &draft->spec.normalizers, (struct normalizer_spec){.kind = kind});
}

bool stages_add_bert_normalizer(struct draft *draft, struct bert_settings settings) {
    bool lowercase = draft_override(draft, OVERRIDE_LOWER_CASE, settings.lowercase);
    bool strips = json_is_boolean(settings.strip_accents) ? json_is_true(settings.strip_accents) : lowercase;
    strips = draft_override(draft, OVERRIDE_STRIP_ACCENTS, strips);
    return add_normalizer_if(draft, settings.clean_text, NORMALIZER_BERT_CLEAN) &&
           add_normalizer_if(draft, settings.pads_ideographs, NORMALIZER_BERT_IDEOGRAPHS) &&
           add_normalizer_if(draft, strips, NORMALIZER_NFD) &&
           add_normalizer_if(draft, strips, NORMALIZER_BERT_ACCENTS) &&
           add_normalizer_if(draft, lowercase, NORMALIZER_LOWERCASE);
}

bool stages_add_byte_level(struct draft *draft, bool add_prefix_space, bool use_regex) {
    bool prepends = draft_override(draft, OVERRIDE_PREFIX_SPACE, add_prefix_space);
    struct pretokenizer_spec spec = {
        .kind = PRETOKENIZER_BYTE_LEVEL, .prepend = prepends ? PREPEND_ALWAYS : PREPEND_NEVER, .split = use_regex};
    return draft_push(draft, &draft->spec.pretokenizers, spec);
}

bool stages_are_byte_level(const struct draft *draft) {
    for (size_t i = 0; i < draft->spec.pretokenizers.count; i++)
        if (draft->spec.pretokenizers.data[i].kind == PRETOKENIZER_BYTE_LEVEL)
            return true;
    return false;
}

bool stages_add_decoder(struct draft *draft, enum decoder_kind kind, struct span text) {
    return draft_push(draft, &draft->decoders, (struct decoder_spec){.kind = kind, .text = text});
}

static bool lay_out(struct draft *draft, template_items *items, const char *layout, struct template_item opening,
                    struct template_item closing) {
    for (int32_t type_id = 0; *layout; layout++) {
        if (*layout == '|') {
            type_id = 1;
            continue;
        }
        struct template_item item = {.source = *layout == 'A' ? TEMPLATE_FIRST : TEMPLATE_SECOND,
                                     .types_every_window = *layout == 'b'};
        if (*layout == '<' || *layout == '>')
            item = *layout == '<' ? opening : closing;
        item.type_id = type_id;
        if (!draft_push(draft, items, item))
            return false;
    }
    return true;
}

bool stages_set_templates(struct draft *draft, const char *single, const char *pair, struct template_item opening,
                          struct template_item closing) {
    return lay_out(draft, &draft->result.templates.single, single, opening, closing) &&
           lay_out(draft, &draft->result.templates.pair, pair, opening, closing);
}
