#include "lib/pipeline/parameters.h"

#include "lib/base/json.h"

const struct parameters PARAMETER_DEFAULTS = {
    .max_length = PARAMETER_UNSET,
    .pad_to_multiple_of = PARAMETER_UNSET,
    .pad_id = PARAMETER_UNSET,
    .add_special_tokens = true,
};

enum form { FORM_FLAG, FORM_NUMBER, FORM_LENGTHS, FORM_CHOICE };

/* One way to write a choice. The first for each value is how it is described. */
struct spelling {
    int value;
    int kind; /* Of a `struct setting`. */
    bool flag;
    const char *name;
};

// clang-format off
#define NAMED(name, value) {value, SETTING_STRING, false, name}
#define FLAG(flag, value) {value, SETTING_BOOL, flag, #flag}
#define NONE(value) {value, SETTING_NULL, false, "null"}
#define CHOICES(...) FORM_CHOICE, .spellings = (const struct spelling[]){__VA_ARGS__, {0}}
#define FIELD(name) {#name, sizeof #name - 1}, offsetof(struct parameters, name)
// clang-format on

static const struct spelling OFFSET_UNITS[] = {
    NAMED("char", OFFSET_CHAR), NAMED("byte", OFFSET_BYTE), NAMED("utf16", OFFSET_UTF16), {0}};

static const struct parameter {
    struct span name;
    size_t offset;
    enum form form;
    const struct spelling *spellings;
    int32_t minimum;
    bool nullable, models_only;
} PARAMETERS[] = {
    {FIELD(padding),
     CHOICES(NAMED("longest", PADDING_LONGEST), NAMED("max_length", PADDING_MAX_LENGTH), FLAG(true, PADDING_LONGEST),
             FLAG(false, PADDING_NONE), NAMED("do_not_pad", PADDING_NONE))},
    {FIELD(max_length), FORM_NUMBER, .minimum = 1, .nullable = true},
    {FIELD(pad_to_multiple_of), FORM_NUMBER, .minimum = 1, .nullable = true},
    {FIELD(pad_to_lengths), FORM_LENGTHS},
    {FIELD(padding_side), CHOICES(NAMED("right", SIDE_RIGHT), NAMED("left", SIDE_LEFT))},
    {FIELD(pad_id), FORM_NUMBER, .nullable = true},
    {FIELD(truncation),
     CHOICES(FLAG(false, TRUNCATION_NONE), NAMED("longest_first", TRUNCATION_LONGEST_FIRST),
             FLAG(true, TRUNCATION_LONGEST_FIRST), NAMED("only_first", TRUNCATION_ONLY_FIRST),
             NAMED("only_second", TRUNCATION_ONLY_SECOND), NAMED("do_not_truncate", TRUNCATION_NONE)),
     .models_only = true},
    {FIELD(truncation_side), CHOICES(NAMED("right", SIDE_RIGHT), NAMED("left", SIDE_LEFT)), .models_only = true},
    {FIELD(stride), FORM_NUMBER, .models_only = true},
    {FIELD(return_overflowing_tokens), FORM_FLAG, .models_only = true},
    {FIELD(add_special_tokens), FORM_FLAG, .models_only = true},
    {FIELD(is_split_into_words), FORM_FLAG, .models_only = true},
    {FIELD(split_special_tokens), CHOICES(FLAG(true, CHOICE_YES), FLAG(false, CHOICE_NO), NONE(CHOICE_DEFAULT))},
    {FIELD(offset_unit), FORM_CHOICE, OFFSET_UNITS, .models_only = true},
    {FIELD(layout), CHOICES(NAMED("rows", LAYOUT_ROWS), NAMED("lod", LAYOUT_LOD))},
    {FIELD(dtype), CHOICES(NAMED("int64", DTYPE_INT64), NAMED("int32", DTYPE_INT32))},
    {FIELD(reply_as), CHOICES(NAMED("oip", REPLY_AS_OIP), NAMED("tfserving", REPLY_AS_TFSERVING),
                              NAMED("paddle", REPLY_AS_PADDLE), NONE(REPLY_AS_USUAL))},
};

_Static_assert(sizeof(enum padding) == sizeof(int32_t), "choices are read and written as int32_t");

static bool applies(const struct parameter *parameter, const struct parameters *parameters) {
    return parameters->for_model || !parameter->models_only;
}

static bool is_within(int64_t number, int32_t minimum) {
    return number >= minimum && number <= INT32_MAX;
}

static bool set_flag(bool *field, const struct setting *value, struct error *err) {
    if (value->kind != SETTING_BOOL)
        return fail(err, ERROR_INVALID_PARAMETER, "expected true or false");
    *field = value->integer;
    return true;
}

static bool set_number(int32_t *field, const struct parameter *parameter, const struct setting *value,
                       struct error *err) {
    if (value->kind == SETTING_NULL && parameter->nullable)
        *field = PARAMETER_UNSET;
    else if (value->kind == SETTING_INTEGER && is_within(value->integer, parameter->minimum))
        *field = (int32_t)value->integer;
    else
        return fail(err, ERROR_INVALID_PARAMETER, "expected an integer from %d to %d%s", parameter->minimum, INT32_MAX,
                    parameter->nullable ? ", or null" : "");
    return true;
}

static bool set_lengths(struct length_list *field, const struct setting *value, struct error *err) {
    *field = (struct length_list){0};
    if (value->kind == SETTING_NULL)
        return true;
    bool valid = value->kind == SETTING_LIST && value->count > 0 && value->count <= MAX_PAD_LENGTHS;
    for (size_t i = 0; valid && i < value->count; i++) {
        valid = is_within(value->items[i], 1);
        field->values[field->count++] = (int32_t)value->items[i];
    }
    return valid || fail(err, ERROR_INVALID_PARAMETER, "expected an array of 1 to %d positive integers, or null",
                         MAX_PAD_LENGTHS);
}

static bool spells(const struct spelling *spelling, const struct setting *value) {
    if (spelling->kind != (int)value->kind)
        return false;
    if (value->kind == SETTING_BOOL)
        return spelling->flag == value->integer;
    return value->kind == SETTING_NULL || span_is(value->string, spelling->name);
}

static bool set_choice(int32_t *field, const struct spelling *spellings, const struct setting *value,
                       struct error *err) {
    for (const struct spelling *spelling = spellings; spelling->name; spelling++) {
        if (spells(spelling, value)) {
            *field = spelling->value;
            return true;
        }
    }
    error_set(err, ERROR_INVALID_PARAMETER, "expected");
    for (const struct spelling *spelling = spellings; spelling->name; spelling++)
        error_add_choice(err, spelling->name, spelling->kind == SETTING_STRING, spelling == spellings,
                         !spelling[1].name);
    return false;
}

static bool set_field(struct parameters *parameters, const struct parameter *parameter, const struct setting *value,
                      struct error *err) {
    void *field = (char *)parameters + parameter->offset;
    if (!applies(parameter, parameters))
        return fail(err, ERROR_INVALID_PARAMETER, "only a pipeline with a model has this parameter");
    switch (parameter->form) {
    case FORM_FLAG:
        return set_flag(field, value, err);
    case FORM_NUMBER:
        return set_number(field, parameter, value, err);
    case FORM_LENGTHS:
        return set_lengths(field, value, err);
    default:
        return set_choice(field, parameter->spellings, value, err);
    }
}

bool parameters_set(struct parameters *parameters, struct span name, const struct setting *value, struct error *err) {
    for (const struct parameter *parameter = PARAMETERS; parameter < PARAMETERS + COUNT_OF(PARAMETERS); parameter++)
        if (span_equal(name, parameter->name))
            return set_field(parameters, parameter, value, err) || fail_in(err, "%s", parameter->name.data);
    if (span_starts_with(name, SPAN("return_")) && !span_starts_with(name, SPAN("return_over")))
        return fail(err, ERROR_UNKNOWN_FIELD,
                    "unknown parameter \"%.*s\"; choose what is returned with \"outputs\", such as [\"default\", "
                    "\"offset_mapping\"]",
                    SPAN_ARGS(name));
    const char *names[COUNT_OF(PARAMETERS) + 1] = {0};
    for (size_t i = 0; i < COUNT_OF(PARAMETERS); i++)
        names[i] = PARAMETERS[i].name.data;
    return fail_unknown(err, "parameter", name, names);
}

static struct setting setting_of(const json_t *value) {
    if (json_is_null(value))
        return (struct setting){SETTING_NULL};
    if (json_is_boolean(value))
        return (struct setting){SETTING_BOOL, json_is_true(value)};
    if (json_is_integer(value))
        return (struct setting){SETTING_INTEGER, json_integer_value(value)};
    if (json_is_string(value))
        return (struct setting){SETTING_STRING, .string = json_span(value)};
    struct setting list = {json_is_array(value) ? SETTING_LIST : SETTING_OTHER, .count = json_array_size(value)};
    for (size_t i = 0; i < list.count && i < MAX_PAD_LENGTHS; i++)
        list.items[i] = json_integer_value(json_array_get(value, i));
    return list;
}

bool parameters_read(struct parameters *parameters, json_t *object, struct error *err) {
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    const char *name;
    json_t *value;
    json_object_foreach(object, name, value) {
        struct setting setting = setting_of(value);
        if (!parameters_set(parameters, span_of(name), &setting, err))
            return false;
    }
    return true;
}

bool parameters_check(const struct parameters *parameters, struct error *err) {
    bool pads = parameters_pad(parameters);
    bool has_max = parameters->max_length != PARAMETER_UNSET;
    bool has_multiple = parameters->pad_to_multiple_of != PARAMETER_UNSET;
    if (parameters->stride > 0 && !parameters->return_overflowing_tokens)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "stride is the overlap of windows, so it needs \"return_overflowing_tokens\": true");
    if (pads && parameters->padding == PADDING_MAX_LENGTH && !has_max)
        return fail(err, ERROR_INVALID_PARAMETER, "\"padding\": \"max_length\" needs a max_length");
    if (pads && has_multiple && parameters->pad_to_lengths.count > 0)
        return fail(err, ERROR_INVALID_PARAMETER, "set pad_to_multiple_of or pad_to_lengths, not both");
    if (pads && has_multiple && has_max && parameters->truncation != TRUNCATION_NONE &&
        parameters->max_length % parameters->pad_to_multiple_of != 0)
        return fail(err, ERROR_INVALID_PARAMETER,
                    "with truncation, max_length (%d) must be a multiple of pad_to_multiple_of (%d)",
                    parameters->max_length, parameters->pad_to_multiple_of);
    return true;
}

static const struct spelling *spelling_of(const struct spelling *spellings, int32_t value) {
    while (spellings->value != value)
        spellings++;
    return spellings;
}

static json_t *describe_field(const struct parameter *parameter, const void *field) {
    const int32_t *number = field;
    if (parameter->form == FORM_FLAG)
        return json_boolean(*(const bool *)field);
    if (parameter->form == FORM_NUMBER)
        return *number == PARAMETER_UNSET ? json_null() : json_integer(*number);
    if (parameter->form == FORM_CHOICE) {
        const struct spelling *spelling = spelling_of(parameter->spellings, *number);
        if (spelling->kind == SETTING_STRING)
            return json_string(spelling->name);
        return spelling->kind == SETTING_BOOL ? json_boolean(spelling->flag) : json_null();
    }
    const struct length_list *lengths = field;
    json_t *array = lengths->count ? json_array() : json_null();
    for (int32_t i = 0; i < lengths->count; i++)
        json_array_append_new(array, json_integer(lengths->values[i]));
    return array;
}

json_t *parameters_describe(const struct parameters *parameters) {
    json_t *object = json_object();
    for (const struct parameter *parameter = PARAMETERS; parameter < PARAMETERS + COUNT_OF(PARAMETERS); parameter++)
        if (applies(parameter, parameters))
            json_object_set_new(object, parameter->name.data,
                                describe_field(parameter, (const char *)parameters + parameter->offset));
    return object;
}

json_t *parameters_describe_changes(const struct parameters *parameters) {
    json_t *changes = parameters_describe(parameters);
    for (const struct parameter *parameter = PARAMETERS; parameter < PARAMETERS + COUNT_OF(PARAMETERS); parameter++)
        if (json_equal(json_object_get(changes, parameter->name.data),
                       describe_field(parameter, (const char *)&PARAMETER_DEFAULTS + parameter->offset)))
            json_object_del(changes, parameter->name.data);
    return changes;
}

const char *offset_unit_name(enum offset_unit unit) {
    return spelling_of(OFFSET_UNITS, (int32_t)unit)->name;
}
