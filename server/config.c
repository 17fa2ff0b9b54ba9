#include "server/config.h"

#include "server/hub/hub.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>

enum { CONFIG_VERSION = 1, MAX_NAME_SIZE = 128 };

static const char *const CONFIG_KEYS[] = {"pipelines", "tokenizers", "vocabularies", "version", "$schema", NULL};
#define FORMAT_KEYS "tokensets", "pattern", "special_tokens"
static const char *const TOKENIZER_KEYS[] = {"source", "options", FORMAT_KEYS, NULL};
static const char *const PIPELINE_KEYS[] = {"model",      "options",   "inputs",  "steps",       "outputs",
                                            "parameters", "predictor", "planner", "fingerprint", NULL};

struct config_reader {
    struct arena *arena;
    struct config *config;
    const char *file;
};

/* A template that renders a missing value as null must not, say, unpin a fingerprint. */
static bool check_keys(json_t *object, const char *const *known, struct error *err) {
    if (!json_check_fields(object, known, err))
        return false;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value) {
        if (json_is_null(value))
            return fail(err, ERROR_INVALID_FILE, "%s: is null; give it a value, or leave it out", key);
    }
    return true;
}

static bool check_pipeline_name(const struct config *config, const char *name, struct error *err) {
    size_t size = 0;
    while (isalnum((unsigned char)name[size]) || name[size] == '_' ||
           (size > 0 && name[size] && strchr(".-", name[size])))
        size++;
    if (size == 0 || size > MAX_NAME_SIZE || name[size])
        return fail(err, ERROR_INVALID_FILE,
                    "\"%s\" cannot name a pipeline: use up to %d letters, digits, '_', '.' and '-'", name,
                    MAX_NAME_SIZE);
    for (size_t i = 0; i < config->pipelines.count; i++)
        if (strcmp(config->pipelines.data[i].name, name) == 0)
            return fail(err, ERROR_INVALID_FILE, "two pipelines are named \"%s\"", name);
    return true;
}

static bool read_location(const struct config_reader *reader, const char *key, struct asset_source *source,
                          struct error *err) {
    if (!json_expect(source->settings, JSON_OBJECT, err) || !json_require(source->settings, key, err) ||
        !json_get_string(source->settings, key, &source->written, err))
        return false;
    if (!source->written[0])
        return fail(err, ERROR_INVALID_FILE, "%s: is empty", key);
    const char *slash = strrchr(reader->file, '/');
    int folder_size = slash && source->written[0] != '/' ? (int)(slash + 1 - reader->file) : 0;
    source->path = arena_printf(reader->arena, err, "%.*s%s", folder_size, reader->file, source->written);
    return source->path != NULL;
}

static bool read_tokenizer(struct config_reader *reader, const char *name, const char *place, json_t *settings,
                           struct error *err) {
    struct asset_source source = {name, place, .settings = settings};
    return check_keys(settings, TOKENIZER_KEYS, err) && read_location(reader, "source", &source, err) &&
           vector_push(reader->arena, &reader->config->tokenizers, err, source);
}

static bool read_vocabulary(struct config_reader *reader, const char *name, const char *place, json_t *settings,
                            struct error *err) {
    struct asset_source source = {name, place, .settings = settings};
    return read_location(reader, "file", &source, err) &&
           vector_push(reader->arena, &reader->config->vocabularies, err, source);
}

/* The name of a configured tokenizer stands for it; anything else is a MODEL. */
static bool read_model(const struct config_reader *reader, struct pipeline_config *pipeline, struct error *err) {
    struct asset_source *model = arena_alloc(reader->arena, 1, sizeof *model, err);
    if (!model)
        return false;
    *model = (struct asset_source){.place = pipeline->place, .settings = pipeline->settings};
    if (!read_location(reader, "model", model, err))
        return false;
    pipeline->model = model;
    for (size_t i = 0; i < reader->config->tokenizers.count; i++)
        if (strcmp(reader->config->tokenizers.data[i].name, model->written) == 0)
            pipeline->model = &reader->config->tokenizers.data[i];
    if (pipeline->model != model && json_object_get(pipeline->settings, "options"))
        return fail(err, ERROR_INVALID_FILE, "options: put them in tokenizers.%s, which is its model", model->written);
    return true;
}

static bool read_pipeline(struct config_reader *reader, const char *name, const char *place, json_t *settings,
                          struct error *err) {
    struct pipeline_config pipeline = {name, place, .settings = settings};
    if (!check_pipeline_name(reader->config, name, err) || !check_keys(settings, PIPELINE_KEYS, err) ||
        !json_get_string(settings, "fingerprint", &pipeline.fingerprint, err))
        return false;
    bool has_model = json_object_get(settings, "model");
    if (!has_model && !json_object_get(settings, "steps"))
        return fail(err, ERROR_INVALID_FILE, "needs a \"model\", \"steps\", or both");
    if (!has_model && json_object_get(settings, "options"))
        return fail(err, ERROR_INVALID_FILE, "options: they are for a \"model\", and there is none");
    return (!has_model || read_model(reader, &pipeline, err)) &&
           vector_push(reader->arena, &reader->config->pipelines, err, pipeline);
}

typedef bool read_member(struct config_reader *reader, const char *name, const char *place, json_t *settings,
                         struct error *err);

static bool read_section(struct config_reader *reader, const json_t *document, const char *section, read_member *read,
                         struct error *err) {
    json_t *members = NULL, *settings;
    if (!json_get(document, section, JSON_OBJECT, &members, err))
        return false;
    const char *name;
    json_object_foreach(members, name, settings) {
        const char *place = arena_printf(reader->arena, err, "%s: %s.%s", reader->file, section, name);
        if (!place || !read(reader, name, place, settings, err))
            return fail_in(err, "%s.%s", section, name);
    }
    return true;
}

static bool read_document(struct config_reader *reader, struct span text, struct error *err) {
    json_t *document = json_parse(reader->arena, text, JSON_REJECT_DUPLICATES, err);
    int64_t version = CONFIG_VERSION;
    if (!document || !json_expect(document, JSON_OBJECT, err) ||
        !json_get_integer(document, "version", 1, INT32_MAX, &version, err))
        return false;
    if (version > CONFIG_VERSION)
        return fail(err, ERROR_UNSUPPORTED, "version: this release reads version %d; upgrade tokserve", CONFIG_VERSION);
    return check_keys(document, CONFIG_KEYS, err) &&
           read_section(reader, document, "tokenizers", read_tokenizer, err) &&
           read_section(reader, document, "vocabularies", read_vocabulary, err) &&
           read_section(reader, document, "pipelines", read_pipeline, err);
}

bool assign_json(json_t *object, const char *assignment, struct arena *arena, struct error *err) {
    const char *equals = strchr(assignment, '=');
    if (!equals)
        return fail(err, ERROR_BAD_REQUEST, "expected KEY=VALUE, got \"%s\"", assignment);
    json_t *value = json_parse(arena, span_of(equals + 1), 0, err);
    if (!value && err->code != ERROR_MALFORMED_JSON)
        return false;
    struct json_scope scope;
    json_begin(&scope, arena);
    int refused =
        json_object_setn(object, assignment, (size_t)(equals - assignment), value ? value : json_string(equals + 1));
    return json_end(&scope, err) && (!refused || fail(err, ERROR_BAD_REQUEST, "\"%s\" is not UTF-8", assignment));
}

/* A tokenizer's settings, as a configuration would hold them. */
static json_t *read_option_flags(const text_list *assignments, struct arena *arena, struct error *err) {
    json_t *settings = json_parse(arena, SPAN("{\"options\": {}}"), 0, err);
    for (size_t i = 0; settings && i < assignments->count; i++) {
        const char *assignment = assignments->data[i];
        struct span key = {assignment, strcspn(assignment, "=")};
        bool is_setting = name_index(key, (const char *const[]){FORMAT_KEYS, NULL}) >= 0;
        if (!assign_json(is_setting ? settings : json_object_get(settings, "options"), assignment, arena, err)) {
            error_prefix(err, "--option");
            return NULL;
        }
    }
    return settings;
}

static const char *default_name(const char *model, struct arena *arena, struct error *err) {
    char resolved[PATH_MAX];
    struct span name = {model, hub_is_id(model) ? strcspn(model, "@") : strlen(model)};
    while (span_ends_with(name, SPAN("/")))
        name.size--;
    if (span_ends_with(name, SPAN(".")) && realpath(model, resolved))
        name = span_of(resolved);
    const char *slash = memrchr(name.data, '/', name.size);
    return arena_copy(arena, slash ? span_slice(name, (size_t)(slash + 1 - name.data), name.size) : name, err);
}

static bool read_model_argument(const struct config_reader *reader, const char *argument, const json_t *settings,
                                struct error *err) {
    size_t name_size = strcspn(argument, "=/");
    bool is_named = argument[name_size] == '=';
    const char *written = is_named ? argument + name_size + 1 : argument;
    if (!written[0])
        return fail(err, ERROR_BAD_REQUEST, "expected [NAME=]MODEL, got \"%s\"", argument);
    struct asset_source *model = arena_alloc(reader->arena, 1, sizeof *model, err);
    struct pipeline_config pipeline = {
        .name = is_named ? arena_copy(reader->arena, (struct span){argument, name_size}, err)
                         : default_name(written, reader->arena, err),
        .place = written,
        .model = model,
        .settings = json_parse(reader->arena, SPAN("{}"), 0, err),
    };
    if (!model || !pipeline.name || !pipeline.settings)
        return false;
    *model = (struct asset_source){.place = written, .written = written, .path = written, .settings = settings};
    if (!check_pipeline_name(reader->config, pipeline.name, err))
        return fail(err, ERROR_BAD_REQUEST, "%s; write NAME=%s", err->message, written);
    return vector_push(reader->arena, &reader->config->pipelines, err, pipeline);
}

bool config_read(const struct registry_options *options, struct file_log *log, struct arena *arena,
                 struct config *config, struct error *err) {
    *config = (struct config){0};
    struct config_reader reader = {arena, config, options->config};
    if (!options->config && options->models.count == 0)
        return fail(err, ERROR_BAD_REQUEST, "name a MODEL, such as bert-base-uncased or byt5, or give --config FILE");
    if (options->model_options.count > 0 && options->models.count == 0)
        return fail(err, ERROR_BAD_REQUEST, "--option is for MODEL arguments; in a configuration, write \"options\"");

    struct span text;
    if (options->config && !file_read(log, arena, options->config, &text, err))
        return false;
    if (options->config && !read_document(&reader, text, err))
        return fail_in(err, "%s", options->config);

    const json_t *settings = read_option_flags(&options->model_options, arena, err);
    if (!settings)
        return false;
    for (size_t i = 0; i < options->models.count; i++)
        if (!read_model_argument(&reader, options->models.data[i], settings, err))
            return false;
    return config->pipelines.count > 0 || fail(err, ERROR_INVALID_FILE, "%s: has no \"pipelines\"", options->config);
}
