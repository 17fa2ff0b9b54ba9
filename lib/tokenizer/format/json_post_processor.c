/* tokenizer.json's `post_processor`, which becomes the templates and the trimming of offsets. */
#include "lib/tokenizer/format/json_component.h"
#include "lib/tokenizer/format/stages.h"

static bool check_only_template(struct draft *draft) {
    return draft->result.templates.single.count == 0 ||
           fail(draft->err, ERROR_UNSUPPORTED, "a Sequence with more than one template is not supported");
}

static bool read_token(struct draft *draft, const json_t *text, const json_t *id, struct template_item *item) {
    int64_t number;
    if (!json_as_integer(id, 0, ID_LIMIT - 1, &number, draft->err))
        return fail_in(draft->err, "a token's id");
    *item = (struct template_item){.source = TEMPLATE_TOKEN, .id = (int32_t)number, .text = json_span(text)};
    return true;
}

static bool read_cls_and_sep(struct draft *draft, const json_t *component, const char *single, const char *pair) {
    json_t *cls, *sep;
    struct template_item opening, closing;
    return check_only_template(draft) && need_array(draft, component, "cls", &cls) &&
           need_array(draft, component, "sep", &sep) &&
           read_token(draft, json_array_get(cls, 0), json_array_get(cls, 1), &opening) &&
           read_token(draft, json_array_get(sep, 0), json_array_get(sep, 1), &closing) &&
           stages_set_templates(draft, single, pair, opening, closing);
}

static bool read_bert(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    return read_cls_and_sep(draft, component, BERT_LAYOUTS);
}

static bool read_trim(struct draft *draft, const json_t *component, int follows_option) {
    bool trims = false;
    struct trim_spec trim = {0};
    if (!need_bool(draft, component, "trim_offsets", &trims) ||
        !need_bool(draft, component, "add_prefix_space", &trim.keeps_first_space))
        return false;
    if (follows_option)
        trim.keeps_first_space = draft_override(draft, OVERRIDE_PREFIX_SPACE, trim.keeps_first_space);
    return !trims || draft_push(draft, &draft->spec.trims, trim);
}

static bool read_roberta(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    return read_cls_and_sep(draft, component, ROBERTA_LAYOUTS) && read_trim(draft, component, true);
}

static bool add_text(struct draft *draft, const json_t *name, int32_t type_id, template_items *items) {
    static const char *const NAMES[] = {"A", "B", NULL};
    int index;
    return json_as_choice(name, NAMES, &index, draft->err) &&
           draft_push(draft, items, (struct template_item){index ? TEMPLATE_SECOND : TEMPLATE_FIRST, type_id});
}

/* `entry` has `ids`, and in version 1.0 also their `tokens`. */
static bool add_tokens(struct draft *draft, const json_t *entry, int32_t type_id, template_items *items) {
    json_t *ids, *texts = json_object_get(entry, "tokens");
    if (!need_array(draft, entry, "ids", &ids))
        return false;
    for (size_t i = 0; i < json_array_size(ids); i++) {
        struct template_item item;
        if (!read_token(draft, json_array_get(texts, i), json_array_get(ids, i), &item))
            return false;
        item.type_id = type_id;
        if (!draft_push(draft, items, item))
            return false;
    }
    return true;
}

/* Version 1.0 wraps a piece in "Sequence" or "SpecialToken", and the latter names an entry of `special_tokens`. */
static bool read_piece(struct draft *draft, const json_t *piece, const json_t *special_tokens, template_items *items) {
    const json_t *text = json_object_get(piece, "Sequence"), *token = json_object_get(piece, "SpecialToken");
    const json_t *fields = text ? text : token ? token : piece;
    int64_t type_id = 0;
    if (!json_get_integer(fields, "type_id", 0, INT32_MAX, &type_id, draft->err))
        return false;
    if (text || json_object_get(piece, "seq"))
        return add_text(draft, json_object_get(fields, text ? "id" : "seq"), (int32_t)type_id, items);
    if (token) {
        struct span name;
        if (!need_span(draft, token, "id", &name))
            return false;
        if (!(fields = json_object_getn(special_tokens, name.data, name.size)))
            return fail(draft->err, ERROR_INVALID_FILE, "\"%.*s\" is not in special_tokens", SPAN_ARGS(name));
    }
    return add_tokens(draft, fields, (int32_t)type_id, items);
}

static bool read_pieces(struct draft *draft, const json_t *component, bool is_pair, template_items *items) {
    const char *key = is_pair ? "pair" : "single";
    json_t *pieces;
    if (!need_array(draft, component, key, &pieces))
        return false;
    for (size_t i = 0; i < json_array_size(pieces); i++)
        if (!read_piece(draft, json_array_get(pieces, i), json_object_get(component, "special_tokens"), items))
            return fail_in(draft->err, "%s[%zu]", key, i);
    size_t uses[TEMPLATE_SECOND + 1] = {0};
    for (size_t i = 0; i < items->count; i++)
        uses[items->data[i].source]++;
    return (uses[TEMPLATE_FIRST] == 1 && uses[TEMPLATE_SECOND] == is_pair) ||
           fail(draft->err, ERROR_UNSUPPORTED, "%s: a template that drops or repeats a text is not supported", key);
}

static bool read_template(struct draft *draft, const json_t *component, int kind) {
    (void)kind;
    return check_only_template(draft) && read_pieces(draft, component, false, &draft->result.templates.single) &&
           read_pieces(draft, component, true, &draft->result.templates.pair);
}

static const struct component_kind POST_PROCESSORS[] = {
    {"TemplateProcessing", read_template},
    {"BertProcessing", read_bert},
    {"RobertaProcessing", read_roberta},
    {"ByteLevel", read_trim},
    {0},
};

bool read_post_processors(struct draft *draft, const json_t *document) {
    return read_components(draft, document, "post_processor", "processors", POST_PROCESSORS);
}
