#include "lib/pipeline/ops/arguments.h"

#include "lib/pipeline/graph.h"
#include "lib/pipeline/rows.h"
#include "lib/tokenizer/load.h"
#include "lib/vocab/vocabulary.h"

#include <float.h>
#include <math.h>

bool op_read_as(struct op_builder *builder, const char *key, unsigned takes, struct op_column *column,
                struct error *err) {
    if (!op_read(builder, key, column, err))
        return false;
    struct column_type type = column->type;
    const char *expected = NULL;
    if (!(takes & 1U << type.element))
        expected = takes & TAKES_BOOL         ? "booleans"
                   : !(takes & TAKES_INTEGER) ? "strings"
                   : takes & TAKES_STRING     ? "strings or integers"
                                              : "integers";
    else if (!(takes & (type.sequence ? TAKES_SEQUENCE : TAKES_SCALAR)))
        expected = type.sequence ? "one value a row" : "a list in each row";
    else if (type.width > 1 && !(takes & TAKES_WIDE))
        expected = "plain values, not vectors";
    return !expected ||
           fail(err, ERROR_INVALID_PARAMETER, "takes %s, and \"%s\" is %s", expected, key, column_type_name(type).text);
}

bool op_keys(const json_t *arguments, struct op_keys *keys, struct error *err) {
    const char *both = NULL;
    if (!json_get_string(arguments, "key", &both, err))
        return false;
    keys->in = both ? both : "text";
    if (!json_get_string(arguments, "inkey", &keys->in, err))
        return false;
    keys->out = both ? both : keys->in;
    return json_get_string(arguments, "outkey", &keys->out, err);
}

bool op_keys_big_vision(const json_t *arguments, struct op_keys *keys, struct error *err) {
    struct span both = json_span(json_object_get(arguments, "key"));
    if (!op_keys(arguments, keys, err))
        return false;
    if (both.size)
        keys->in = keys->out = both.data;
    return true;
}

bool op_required_key(const json_t *arguments, const char *name, const char **key, struct error *err) {
    return json_require(arguments, name, err) && json_get_string(arguments, name, key, err);
}

bool op_listed_key(const json_t *list, size_t index, const char **key, struct error *err) {
    *key = json_string_value(json_array_get(list, index));
    return *key ||
           fail(err, ERROR_INVALID_PARAMETER, "a key is a string, not %s", json_describe(json_array_get(list, index)));
}

bool op_size(const json_t *arguments, const char *name, size_t *size, struct error *err) {
    int64_t integer = -1;
    if (!json_get_integer(arguments, name, 0, INT32_MAX, &integer, err))
        return false;
    if (integer >= 0)
        *size = (size_t)integer;
    return true;
}

bool op_column_unite(struct op_column *column, struct column_type other) {
    if (column->type.sequence != other.sequence || column->type.width != other.width)
        return false;
    if (column->type.element == ELEMENT_INT32 && other.element == ELEMENT_INT64) {
        column->type.element = ELEMENT_INT64;
        column->pad = (union value){.int64 = column->pad.int32};
    }
    return element_holds(column->type.element, other.element);
}

void *op_config(struct op_builder *builder, size_t size, struct error *err) {
    return arena_zalloc(op_arena(builder), 1, size, err);
}

static size_t literal_count(const json_t *literal) {
    return json_is_array(literal) ? json_array_size(literal) : 1;
}

static const json_t *literal_item(const json_t *literal, size_t index) {
    return json_is_array(literal) ? json_array_get(literal, index) : literal;
}

enum element literal_element(const json_t *literal) {
    const json_t *first = literal_item(literal, 0);
    if (!json_is_number(first))
        return json_is_boolean(first) ? ELEMENT_BOOL : ELEMENT_STRING;
    enum element element = ELEMENT_INT32;
    for (size_t i = 0; i < literal_count(literal); i++) {
        json_int_t integer = json_integer_value(literal_item(literal, i));
        if (json_is_real(literal_item(literal, i)))
            return ELEMENT_FLOAT32;
        if (integer < INT32_MIN || integer > INT32_MAX)
            element = ELEMENT_INT64;
    }
    return element;
}

bool literal_value(const json_t *literal, enum element element, union value *value, struct error *err) {
    int64_t integer = 0;
    *value = (union value){0};
    switch (element) {
    case ELEMENT_STRING:
        value->string = json_span(literal);
        return json_expect(literal, JSON_STRING, err);
    case ELEMENT_BOOL:
        value->boolean = json_is_true(literal);
        return json_expect(literal, JSON_TRUE, err);
    case ELEMENT_INT32:
        if (!json_as_integer(literal, INT32_MIN, INT32_MAX, &integer, err))
            return false;
        value->int32 = (int32_t)integer;
        return true;
    case ELEMENT_INT64:
        return json_as_integer(literal, INT64_MIN, INT64_MAX, &value->int64, err);
    default:
        if (fabs(json_number_value(literal)) > FLT_MAX)
            return fail(err, ERROR_INVALID_PARAMETER, "%g is too large for float32", json_number_value(literal));
        value->float32 = (float)json_number_value(literal);
        return json_expect(literal, JSON_REAL, err);
    }
}

const struct column *literal_column(struct op_builder *builder, const json_t *literal, struct column_type type,
                                    struct error *err) {
    struct {
        struct column column;
        size_t offsets[2];
    } *row = op_config(builder, sizeof *row, err);
    if (!row)
        return NULL;
    if (!type.sequence && json_is_array(literal)) {
        error_set(err, ERROR_INVALID_PARAMETER, "expected one value, got a list");
        return NULL;
    }
    size_t count = row->offsets[1] = literal_count(literal);
    row->column =
        (struct column){.element = type.element, .rows = 1, .offsets = type.sequence ? row->offsets : NULL, .width = 1};
    if (!(row->column.values = arena_alloc(op_arena(builder), count, element_size(type.element), err)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        union value value;
        if (!literal_value(literal_item(literal, i), type.element, &value, err))
            return NULL;
        items_fill(&row->column, i, value, 1);
    }
    return &row->column;
}

/* `names` are those that the configuration defines. Gives the index of the one in the argument, or -1. */
static int take_name(struct op_builder *builder, const char *argument, const char *what, const char *const *names,
                     struct error *err) {
    struct span name;
    if (!json_require(builder->arguments, argument, err) || !json_get_span(builder->arguments, argument, &name, err))
        return -1;
    int index = name_index(name, names);
    if (index < 0 && names[0])
        error_set_unknown(err, what, name, names);
    else if (index < 0)
        error_set(err, ERROR_UNKNOWN_FIELD, "unknown %s \"%.*s\"; the configuration defines none", what,
                  SPAN_ARGS(name));
    json_object_del(builder->arguments, argument);
    return index;
}

const struct loaded_tokenizer *op_tokenizer(struct op_builder *builder, const char *argument, struct error *err) {
    const struct pipeline_description *description = builder->builder->description;
    const char **names = arena_zalloc(op_arena(builder), description->tokenizer_count + 1, sizeof *names, err);
    for (size_t i = 0; names && i < description->tokenizer_count; i++)
        names[i] = description->tokenizers[i].name;
    int index = names ? take_name(builder, argument, "tokenizer", names, err) : -1;
    const struct loaded_tokenizer *loaded = index < 0 ? NULL : description->tokenizers[index].loaded;
    return loaded && builder_use(builder->builder, loaded, loaded->digest, err) ? loaded : NULL;
}

const struct vocabulary *op_vocabulary(struct op_builder *builder, const char *argument, bool pairs,
                                       struct error *err) {
    const struct pipeline_description *description = builder->builder->description;
    const char **names = arena_zalloc(op_arena(builder), description->vocabulary_count + 1, sizeof *names, err);
    for (size_t i = 0; names && i < description->vocabulary_count; i++)
        names[i] = description->vocabularies[i].name;
    int index = names ? take_name(builder, argument, "vocabulary", names, err) : -1;
    if (index < 0)
        return NULL;
    const struct vocabulary *vocabulary = description->vocabularies[index].vocabulary;
    if (pairs == (vocabulary->targets != NULL))
        return builder_use(builder->builder, vocabulary, vocabulary->digest, err) ? vocabulary : NULL;
    error_set(err, ERROR_INVALID_PARAMETER,
              pairs ? "takes a vocabulary of the from-to format, and \"%s\" is not one"
                    : "\"%s\" is a from-to vocabulary, which has no ids; use it with translate or mentions",
              names[index]);
    return NULL;
}

const struct parameters *op_default_parameters(const struct op_builder *builder) {
    return builder->builder->parameters;
}
