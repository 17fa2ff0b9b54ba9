/* What the configuration file and the command line ask for, as one description. The shape is checked here; the settings
 * of steps, parameters, tokenizers and vocabularies are checked by the code that uses them. */
#pragma once

#include "lib/base/json.h"
#include "server/registry.h"

/* A tokenizer or a vocabulary to load. */
struct asset_source {
    const char *name;       /* NULL for a pipeline's own model. */
    const char *place;      /* Where it was asked for, for messages. */
    const char *written;    /* The MODEL or the file. */
    const char *path;       /* The same, as a path from the working folder. */
    const json_t *settings; /* An object. */
};

struct pipeline_config {
    const char *name, *place;
    const struct asset_source *model; /* Or NULL. */
    const char *fingerprint;          /* The pinned one, or NULL. */
    json_t *settings;
};

struct config {
    VECTOR(struct asset_source) tokenizers, vocabularies;
    VECTOR(struct pipeline_config) pipelines;
};

MUST_USE bool config_read(const struct registry_options *options, struct file_log *log, struct arena *arena,
                          struct config *config, struct error *err);

/* Adds KEY=VALUE to `object`. A value that is not JSON is a string. */
MUST_USE bool assign_json(json_t *object, const char *assignment, struct arena *arena, struct error *err);
