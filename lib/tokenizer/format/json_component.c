#include "lib/tokenizer/format/json_component.h"

#include "lib/base/utf8.h"

static bool read_component(struct draft *draft, const json_t *component, struct span type,
                           const struct component_kind *kinds) {
    for (; kinds->type; kinds++)
        if (span_is(type, kinds->type))
            return kinds->read(draft, component, kinds->kind) || fail_in(draft->err, "%s", kinds->type);
    return fail(draft->err, ERROR_UNSUPPORTED, "the type \"%.*s\" is not supported", SPAN_ARGS(type));
}

bool read_components(struct draft *draft, const json_t *document, const char *key, const char *members_key,
                     const struct component_kind *kinds) {
    VECTOR(const json_t *) pending = {0};
    const json_t *root = json_object_get(document, key);
    bool ok = json_is_absent(root) || draft_push(draft, &pending, root);
    while (ok && pending.count) {
        const json_t *component = pending.data[--pending.count];
        struct span type = {0};
        json_t *members = NULL;
        ok = json_expect(component, JSON_OBJECT, draft->err) && need_span(draft, component, "type", &type) &&
             (members_key && span_is(type, "Sequence") ? need_array(draft, component, members_key, &members)
                                                       : read_component(draft, component, type, kinds));
        for (size_t i = json_array_size(members); ok && i > 0; i--)
            ok = draft_push(draft, &pending, json_array_get(members, i - 1));
    }
    return ok || fail_in(draft->err, "%s", key);
}

bool need_bool(struct draft *draft, const json_t *component, const char *key, bool *out) {
    return json_require(component, key, draft->err) && json_get_bool(component, key, out, draft->err);
}

bool need_span(struct draft *draft, const json_t *component, const char *key, struct span *out) {
    return json_require(component, key, draft->err) && json_get_span(component, key, out, draft->err);
}

bool need_character(struct draft *draft, const json_t *component, const char *key, struct span *out) {
    return need_span(draft, component, key, out) &&
           (utf8_count(*out) == 1 ||
            fail(draft->err, ERROR_INVALID_FILE, "%s: expected one character, got \"%.*s\"", key, SPAN_ARGS(*out)));
}

bool need_size(struct draft *draft, const json_t *component, const char *key, size_t *out) {
    int64_t value = 0;
    if (!json_require(component, key, draft->err) ||
        !json_get_integer(component, key, 0, INT64_MAX, &value, draft->err))
        return false;
    *out = (size_t)value;
    return true;
}

bool need_array(struct draft *draft, const json_t *component, const char *key, json_t **out) {
    return json_require(component, key, draft->err) && json_get(component, key, JSON_ARRAY, out, draft->err);
}

bool need_pattern(struct draft *draft, const json_t *component, struct pattern_spec *out) {
    static const char *const SYNTAXES[] = {"oniguruma", "fancy_regex", NULL};
    const json_t *pattern = json_object_get(component, "pattern");
    const json_t *literal = json_object_get(pattern, "String"), *regex = json_object_get(pattern, "Regex");
    int syntax = 0;
    if (json_is_object(regex)) {
        if (!json_require(regex, "syntax", draft->err) ||
            !json_get_choice(regex, "syntax", SYNTAXES, &syntax, draft->err))
            return fail_in(draft->err, "pattern");
        regex = json_object_get(regex, "pattern");
    }
    *out = literal ? (struct pattern_spec){PATTERN_LITERAL, json_span(literal)}
                   : (struct pattern_spec){syntax == 0 ? PATTERN_ONIGURUMA : PATTERN_RUST, json_span(regex)};
    return out->text.data || fail(draft->err, ERROR_INVALID_FILE, "pattern: expected a \"String\" or a \"Regex\"");
}

bool need_replace(struct draft *draft, const json_t *component, struct normalizer_spec *out) {
    *out = (struct normalizer_spec){.kind = NORMALIZER_REPLACE};
    return need_pattern(draft, component, &out->pattern) && need_span(draft, component, "content", &out->content);
}

bool need_metaspace(struct draft *draft, const json_t *component, struct span *replacement,
                    enum prepend_scheme *prepend) {
    static const char *const SCHEMES[] = {
        [PREPEND_NEVER] = "never", [PREPEND_FIRST] = "first", [PREPEND_ALWAYS] = "always", NULL};
    const char *key = json_object_get(component, "prepend") ? "prepend" : "prepend_scheme";
    int scheme = PREPEND_ALWAYS;
    if (!need_character(draft, component, "replacement", replacement) ||
        !json_get_choice(component, key, SCHEMES, &scheme, draft->err))
        return false;
    if (json_is_false(json_object_get(component, "add_prefix_space")) && scheme != PREPEND_NEVER)
        return fail(draft->err, ERROR_INVALID_FILE, "add_prefix_space is false, but prepend_scheme is not \"never\"");
    *prepend = (enum prepend_scheme)scheme;
    if (draft_override(draft, OVERRIDE_PREFIX_SPACE, scheme != PREPEND_NEVER) != (scheme != PREPEND_NEVER))
        *prepend = scheme == PREPEND_NEVER ? PREPEND_ALWAYS : PREPEND_NEVER;
    return true;
}
