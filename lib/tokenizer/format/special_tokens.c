/* The added and special tokens of the side files. The order of adding decides the ids of new tokens: first the numbered
 * ones, then those with a role, then the rest. What tokenizer.json says about a token stands. */
#include "lib/tokenizer/format/side_files.h"

#include <stdlib.h>

#define EXTRA "extra_special_tokens"
#define ADDITIONAL "additional_special_tokens"

typedef VECTOR(struct added_token) token_list;

/* A file that has added_tokens_decoder takes the place of the two older ones. */
static json_t *numbered_tokens(const struct side_files *side) {
    return json_object_get(side->documents[SIDE_TOKENIZER_CONFIG], "added_tokens_decoder");
}

static enum side_file file_that_sets(const struct side_files *side, const char *key) {
    return !numbered_tokens(side) && json_object_get(side->documents[SIDE_SPECIAL_TOKENS], key) ? SIDE_SPECIAL_TOKENS
                                                                                                : SIDE_TOKENIZER_CONFIG;
}

static bool parse_special(struct draft *draft, enum side_file file, const char *key, const json_t *value,
                          struct added_token *token) {
    *token = (struct added_token){.special = true};
    if (!draft_parse_token(draft, value, token)) {
        error_prefix(draft->err, "%s", key);
        return fail_in_file(draft, draft->side->paths[file]);
    }
    token->special = true;
    return true;
}

/* Leaves the text NULL if no token has the role. */
static bool find_role(struct draft *draft, enum token_role role, struct added_token *token) {
    const struct side_files *side = draft->side;
    const char *key = TOKEN_ROLE_NAMES[role], *fallback = side->family ? side->family->tokens[role] : NULL;
    enum side_file file = file_that_sets(side, key);
    const json_t *value = json_object_get(side->documents[file], key);
    *token = (struct added_token){.id = NO_ID, .special = true};
    if (!value && fallback && draft->result.role_ids[role] == NO_ID &&
        (side->class_decides || draft_find(draft, span_of(fallback)) != NO_ID))
        token->text = span_of(fallback);
    if (!json_is_absent(value) && !parse_special(draft, file, key, value, token))
        return false;
    token->lstrip |=
        role == ROLE_MASK && !json_is_object(value) && side->family && side->family->recipe == RECIPE_MPNET;
    return true;
}

/* `tokens` is an array or an object of them. */
static bool list_extras(struct draft *draft, enum side_file file, const char *key, token_list *specials) {
    json_t *tokens = json_object_get(draft->side->documents[file], key), *value;
    struct added_token token;
    const char *name;
    size_t index;
    json_array_foreach(tokens, index, value) {
        if (!parse_special(draft, file, key, value, &token) || !draft_push(draft, specials, token))
            return false;
    }
    json_object_foreach(tokens, name, value) {
        if (!parse_special(draft, file, name, value, &token) || !draft_push(draft, specials, token))
            return false;
    }
    return true;
}

/* Lists one token for each role, and then the other special ones. */
static bool list_specials(struct draft *draft, token_list *specials) {
    struct added_token token;
    for (int role = 0; role < ROLE_COUNT; role++)
        if (!find_role(draft, role, &token) || !draft_push(draft, specials, token))
            return false;
    const char *key;
    json_t *value;
    json_object_foreach(draft->side->documents[SIDE_TOKENIZER_CONFIG], key, value) {
        if (json_is_string(value) && span_ends_with(span_of(key), SPAN("_token")) &&
            name_index(span_of(key), TOKEN_ROLE_NAMES) < 0 &&
            !(parse_special(draft, SIDE_TOKENIZER_CONFIG, key, value, &token) && draft_push(draft, specials, token)))
            return false;
    }
    return list_extras(draft, file_that_sets(draft->side, EXTRA), EXTRA, specials) &&
           list_extras(draft, SIDE_TOKENIZER_CONFIG, ADDITIONAL, specials);
}

static bool has_role(const token_list *specials, struct span text) {
    for (int role = 0; role < ROLE_COUNT; role++)
        if (span_equal(specials->data[role].text, text))
            return true;
    return false;
}

static bool list_numbered(struct draft *draft, json_t *entries, const token_list *specials, token_list *tokens) {
    const char *key;
    json_t *value;
    json_object_foreach(entries, key, value) {
        struct added_token token = {0};
        char *end;
        long id = strtol(key, &end, 10);
        if (*end || end == key || id < 0 || id >= ID_LIMIT)
            return fail(draft->err, ERROR_INVALID_FILE, "added_tokens_decoder: \"%s\" is not an id", key);
        if (!draft_parse_token(draft, value, &token))
            return fail_in(draft->err, "added_tokens_decoder: %s", key);
        token.id = (int32_t)id;
        token.special |= has_role(specials, token.text);
        if (!draft_push(draft, tokens, token))
            return false;
    }
    return true;
}

/* added_tokens.json maps text to id, and a token is special if another file says so. */
static bool list_added(struct draft *draft, json_t *entries, const token_list *specials, token_list *tokens) {
    struct string_table special_texts = {0};
    for (size_t i = 0; i < specials->count; i++) {
        int32_t *index = specials->data[i].text.size
                             ? string_table_place(&special_texts, specials->data[i].text, draft->arena, draft->err)
                             : &(int32_t){0};
        if (!index)
            return false;
        *index = (int32_t)i;
    }
    const char *key;
    json_t *value;
    json_object_foreach(entries, key, value) {
        int64_t id;
        if (!json_as_integer(value, 0, ID_LIMIT - 1, &id, draft->err))
            return fail_in(draft->err, "the id of \"%s\"", key);
        bool special = string_table_find(&special_texts, span_of(key)) >= 0;
        if (!draft_push(draft, tokens,
                        (struct added_token){span_of(key), (int32_t)id, special, .normalized = !special}))
            return false;
    }
    return true;
}

static bool add_missing(struct draft *draft, const token_list *tokens) {
    for (size_t i = 0; i < tokens->count; i++) {
        struct added_token token = tokens->data[i];
        token.id = NO_ID;
        if (token.text.size && string_table_find(&draft->added_indexes, token.text) < 0 &&
            !draft_add_token(draft, token))
            return false;
    }
    return true;
}

bool side_files_add_tokens(struct draft *draft) {
    const struct side_files *side = draft->side;
    token_list specials = {0}, numbered = {0};
    if (!list_specials(draft, &specials))
        return false;
    json_t *entries = numbered_tokens(side);
    if (entries ? !list_numbered(draft, entries, &specials, &numbered)
                : !list_added(draft, side->documents[SIDE_ADDED_TOKENS], &specials, &numbered))
        return fail_in_file(draft, side->paths[entries ? SIDE_TOKENIZER_CONFIG : SIDE_ADDED_TOKENS]);
    /* transformers sees these only now, so they do not make a token of added_tokens.json special. */
    if (!entries && !list_extras(draft, SIDE_SPECIAL_TOKENS, ADDITIONAL, &specials))
        return false;
    if (numbered.count)
        qsort(numbered.data, numbered.count, sizeof *numbered.data, compare_added_ids);
    if (!add_missing(draft, &numbered) || !add_missing(draft, &specials))
        return false;
    for (int role = 0; role < ROLE_COUNT; role++)
        if (specials.data[role].text.size)
            draft->result.role_ids[role] = draft_find(draft, specials.data[role].text);
    return true;
}

bool side_files_need_role(struct draft *draft, const char *path, enum token_role role, struct template_item *item) {
    *item = (struct template_item){.source = TEMPLATE_TOKEN, .id = draft->result.role_ids[role]};
    const char *usual = draft->side->family->tokens[role];
    return item->id != NO_ID || fail(draft->err, ERROR_INVALID_FILE, "%s: the vocabulary has no %s, such as %s", path,
                                     TOKEN_ROLE_NAMES[role], usual ? usual : "<s>");
}
