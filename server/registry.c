#include "server/registry.h"

#include "lib/pipeline/pipeline.h"
#include "server/assets.h"

#include <malloc.h>

struct owned_registry {
    struct registry registry;
    const char **names; /* Of the entries, and then NULL. */
    asset_list assets;
    struct arena arena;
    atomic_size_t references;
};

struct build {
    const struct registry_options *options;
    struct owned_registry *owned;
    struct asset_loader loader;
    struct config config;
    VECTOR(struct named_tokenizer) tokenizers;
    VECTOR(struct named_vocabulary) vocabularies;
};

static struct owned_registry *owner_of(const struct registry *registry) {
    return (struct owned_registry *)registry;
}

/* A loader's message may start with the path that is also the place. */
static bool fail_at(struct error *err, const char *place) {
    return span_starts_with(span_of(err->message), span_of(place)) ? false : fail_in(err, "%s", place);
}

static bool load_named_assets(struct build *build, struct error *err) {
    struct arena *scratch = build->loader.scratch;
    for (size_t i = 0; i < build->config.tokenizers.count; i++) {
        const struct asset_source *source = &build->config.tokenizers.data[i];
        const struct asset *asset = load_tokenizer_asset(&build->loader, source, err);
        if (!asset ||
            !vector_push(scratch, &build->tokenizers, err, (struct named_tokenizer){source->name, asset->tokenizer}))
            return fail_at(err, source->place);
    }
    for (size_t i = 0; i < build->config.vocabularies.count; i++) {
        const struct asset_source *source = &build->config.vocabularies.data[i];
        const struct asset *asset = load_vocabulary_asset(&build->loader, source, err);
        if (!asset || !vector_push(scratch, &build->vocabularies, err,
                                   (struct named_vocabulary){source->name, asset->vocabulary}))
            return fail_at(err, source->place);
    }
    return true;
}

static bool list_files(struct owned_registry *owned, struct registry_entry *entry, struct error *err) {
    VECTOR(struct file_record) files = {0};
    for (size_t i = 0; i < owned->assets.count; i++) {
        const struct asset *asset = owned->assets.data[i];
        bool is_used =
            pipeline_uses(entry->pipeline, asset->tokenizer ? (const void *)asset->tokenizer : asset->vocabulary);
        for (size_t j = 0; is_used && j < asset->files.records.count; j++)
            if (asset->files.records.data[j].present &&
                !vector_push(&owned->arena, &files, err, asset->files.records.data[j]))
                return false;
    }
    entry->files = files.data;
    entry->file_count = files.count;
    return true;
}

static bool build_entry(struct build *build, const struct pipeline_config *config, struct registry_entry *entry,
                        struct error *err) {
    const struct asset *model = config->model ? load_tokenizer_asset(&build->loader, config->model, err) : NULL;
    if ((config->model && !model) ||
        (build->options->no_planner && !assign_json(config->settings, "planner=false", build->loader.scratch, err)))
        return false;
    struct pipeline_description description = {
        .name = config->name,
        .settings = config->settings,
        .model = model ? model->tokenizer : NULL,
        .tokenizers = build->tokenizers.data,
        .tokenizer_count = build->tokenizers.count,
        .vocabularies = build->vocabularies.data,
        .vocabulary_count = build->vocabularies.count,
    };
    const struct pipeline *pipeline = pipeline_build(&description, &build->owned->arena, err);
    if (!pipeline)
        return false;
    if (config->fingerprint && strcmp(config->fingerprint, pipeline->fingerprint) != 0)
        return fail(err, ERROR_FINGERPRINT_MISMATCH, "the fingerprint is %s, but %s is pinned", pipeline->fingerprint,
                    config->fingerprint);
    *entry =
        (struct registry_entry){pipeline->name, pipeline, model ? model->written : NULL, model ? model->commit : NULL};
    return list_files(build->owned, entry, err);
}

static bool keep_only(struct config *config, const char *name, struct arena *arena, struct error *err) {
    const char **names = arena_zalloc(arena, config->pipelines.count + 1, sizeof *names, err);
    if (!names)
        return false;
    for (size_t i = 0; i < config->pipelines.count; i++)
        names[i] = config->pipelines.data[i].name;
    int index = name_index(span_of(name), names);
    if (index < 0)
        return fail_unknown(err, "pipeline", span_of(name), names);
    config->pipelines.data[0] = config->pipelines.data[index];
    config->pipelines.count = 1;
    return true;
}

static bool build_entries(struct build *build, struct error *err) {
    struct owned_registry *owned = build->owned;
    size_t count = build->config.pipelines.count;
    struct registry_entry *entries = arena_alloc(&owned->arena, count, sizeof *entries, err);
    owned->names = entries ? arena_zalloc(&owned->arena, count + 1, sizeof *owned->names, err) : NULL;
    if (!owned->names)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!build_entry(build, &build->config.pipelines.data[i], &entries[i], err))
            return fail_at(err, build->config.pipelines.data[i].place);
        owned->names[i] = entries[i].name;
    }
    owned->registry = (struct registry){entries, count, build->loader.cpu};
    return true;
}

/* Files that were read on both sides of a change, such as a ConfigMap's swap, may not belong together. */
static bool check_settled(const struct file_log *log, struct error *err) {
    for (size_t i = 0; i < log->records.count; i++) {
        const struct file_record *record = &log->records.data[i];
        struct file_stamp now = file_stamp(record->path);
        bool is_stream = record->present && record->stamp.size == 0 && now.inode == record->stamp.inode && !now.size;
        if (!is_stream && memcmp(&now, &record->stamp, sizeof now) != 0)
            return fail(err, ERROR_INVALID_FILE, "%s: the file changed during the load", record->path);
    }
    return true;
}

static bool build_registry(struct build *build, struct error *err) {
    const struct registry_options *options = build->options;
    struct asset_loader *loader = &build->loader;
    loader->cpu = cpu_select(options->cpu, err);
    return loader->cpu && config_read(options, loader->consulted, loader->scratch, &build->config, err) &&
           (!options->only || keep_only(&build->config, options->only, loader->scratch, err)) &&
           load_named_assets(build, err) && build_entries(build, err) && check_settled(loader->consulted, err);
}

const struct registry *registry_load(const struct registry_load *load, struct error *err) {
    struct arena arena = {.memory = load->memory}, scratch = arena;
    struct owned_registry *owned = arena_alloc(&arena, 1, sizeof *owned, err);
    if (!owned)
        return NULL;
    *owned = (struct owned_registry){.arena = arena, .references = 1};

    struct file_log own_log = {.arena = &scratch};
    struct build build = {load->options, owned};
    build.loader = (struct asset_loader){
        .arena = &owned->arena,
        .loaded = &owned->assets,
        .previous = load->previous ? owner_of(load->previous)->assets : (asset_list){0},
        .scratch = &scratch,
        .consulted = load->consulted ? load->consulted : &own_log,
    };
    bool built = build_registry(&build, err);
    arena_release(&scratch);
    owned->registry.generation = load->previous ? load->previous->generation + 1 : 0;
    if (!built)
        registry_release(&owned->registry);
    malloc_trim(0); /* Loading needs several times the memory that it keeps. */
    return built ? &owned->registry : NULL;
}

void registry_retain(const struct registry *registry) {
    if (registry)
        atomic_fetch_add_explicit(&owner_of(registry)->references, 1, memory_order_relaxed);
}

void registry_release(const struct registry *registry) {
    if (registry && atomic_fetch_sub_explicit(&owner_of(registry)->references, 1, memory_order_acq_rel) == 1)
        arena_release(&owner_of(registry)->arena);
}

const struct registry_entry *registry_find(const struct registry *registry, struct span name, struct error *err) {
    const char *const *names = owner_of(registry)->names;
    int index = name_index(name, names);
    if (index >= 0)
        return &registry->entries[index];
    error_set_unknown(err, "pipeline", name, names);
    err->code = ERROR_NOT_FOUND;
    return NULL;
}
