#include "server/assets.h"

#include "lib/tokenizer/load.h"
#include "lib/vocab/vocabulary.h"
#include "server/hub/hub.h"

struct recipe {
    const struct asset_source *source;
    bool is_tokenizer;
    const char *location, *commit;
    struct load_options options;
    struct digest digest;
};

static void release_asset(void *object) {
    struct asset *asset = object;
    if (atomic_fetch_sub(&asset->references, 1) == 1)
        arena_release(&asset->arena);
}

static bool hold(struct asset_loader *loader, struct asset *asset, struct error *err) {
    atomic_fetch_add(&asset->references, 1);
    return arena_defer(loader->arena, release_asset, asset, err) &&
           vector_push(loader->arena, loader->loaded, err, asset);
}

static bool same_digest(struct digest a, struct digest b) {
    return a.high == b.high && a.low == b.low;
}

static struct asset *find_asset(const asset_list *assets, struct digest recipe) {
    for (size_t i = 0; i < assets->count; i++)
        if (same_digest(assets->data[i]->recipe, recipe))
            return assets->data[i];
    return NULL;
}

/* Compares content, since a ConfigMap's swap gives every file a new inode and a copy may keep the old time. */
static bool check_files(struct asset_loader *loader, const struct asset *asset, bool *unchanged, struct error *err) {
    *unchanged = true;
    for (size_t i = 0; *unchanged && i < asset->files.records.count; i++) {
        const struct file_record *before = &asset->files.records.data[i];
        struct arena content_arena = {.memory = loader->scratch->memory};
        struct span content;
        bool was_read = file_read_optional(loader->consulted, &content_arena, before->path, &content, err);
        arena_release(&content_arena);
        if (!was_read)
            return false;
        const struct file_record *now = &loader->consulted->records.data[loader->consulted->records.count - 1];
        *unchanged = now->present == before->present && same_digest(now->digest, before->digest);
    }
    return true;
}

static bool note_files(struct file_log *log, const struct file_log *files, struct error *err) {
    for (size_t i = 0; i < files->records.count; i++) {
        struct file_record record = files->records.data[i];
        record.path = arena_copy(log->arena, span_of(record.path), err);
        if (!record.path || !vector_push(log->arena, &log->records, err, record))
            return false;
    }
    return true;
}

static bool fill_asset(struct asset_loader *loader, const struct recipe *recipe, struct asset *asset,
                       struct error *err) {
    struct arena *arena = &asset->arena;
    asset->written = arena_copy(arena, span_of(recipe->source->written), err);
    asset->commit = recipe->commit ? arena_copy(arena, span_of(recipe->commit), err) : NULL;
    if (!asset->written || (recipe->commit && !asset->commit))
        return false;
    if (recipe->is_tokenizer)
        asset->tokenizer = tokenizer_load(recipe->location, &recipe->options, loader->cpu, &asset->files, arena, err);
    else
        asset->vocabulary = vocabulary_load(recipe->source->settings, recipe->location, &asset->files, arena, err);

    /* A broken file has to be watched too, for its repair. */
    bool loaded = asset->tokenizer || asset->vocabulary;
    return note_files(loader->consulted, &asset->files, loaded ? err : &(struct error){0}) && loaded;
}

static const struct asset *load_asset(struct asset_loader *loader, const struct recipe *recipe, struct error *err) {
    struct asset *asset = find_asset(loader->loaded, recipe->digest);
    if (asset)
        return asset;

    bool unchanged = false;
    asset = find_asset(&loader->previous, recipe->digest);
    if (asset && !check_files(loader, asset, &unchanged, err))
        return NULL;
    if (unchanged)
        return hold(loader, asset, err) ? asset : NULL;

    struct arena arena = {.memory = loader->arena->memory};
    asset = arena_alloc(&arena, 1, sizeof *asset, err);
    if (!asset)
        return NULL;
    *asset = (struct asset){.files.arena = &asset->arena, .recipe = recipe->digest, .arena = arena};
    return hold(loader, asset, err) && fill_asset(loader, recipe, asset, err) ? asset : NULL;
}

/* Nothing and an empty object mean the same. */
static bool digest_json(struct digest *digest, const json_t *value, struct arena *arena, struct error *err) {
    if (value)
        return json_digest(arena, value, digest, err);
    digest_add(digest, SPAN("{}"));
    return true;
}

static bool has_file_suffix(const char *model) {
    static const char *const SUFFIXES[] = {".json", ".txt", ".model", ".spm", ".tiktoken", ".bpe"};
    for (size_t i = 0; i < COUNT_OF(SUFFIXES); i++)
        if (span_ends_with(span_of(model), span_of(SUFFIXES[i])))
            return true;
    return false;
}

/* A MODEL keeps its meaning across reloads: a folder that vanishes is no hub id, and a commit stays in force. */
static bool locate_model(const struct asset_loader *loader, struct recipe *recipe, struct error *err) {
    const char *written = recipe->source->written;
    recipe->location = tokenizer_is_built_in(written) ? written : recipe->source->path;
    if (tokenizer_is_built_in(written))
        return true;

    struct file_record local = {.path = recipe->source->path, .stamp = file_stamp(recipe->source->path)};
    bool exists = local.stamp.inode != 0;
    bool from_hub = !exists && hub_is_id(written) && !has_file_suffix(written);
    for (size_t i = 0; i < loader->previous.count; i++) {
        const struct asset *before = loader->previous.data[i];
        if (before->tokenizer && strcmp(before->written, written) == 0) {
            recipe->commit = before->commit;
            from_hub = before->commit != NULL;
        }
    }
    if (!from_hub)
        return exists || (note_files(loader->consulted, &(struct file_log){.records = {&local, 1}}, err) &&
                          fail(err, ERROR_NOT_FOUND, "%s: no such file or folder", local.path));

    struct hub_model fetched;
    if (!hub_fetch(written, recipe->commit, loader->scratch, &fetched, err))
        return false;
    recipe->location = fetched.folder;
    recipe->commit = fetched.commit;
    return true;
}

static bool read_load_options(struct recipe *recipe, struct arena *scratch, struct error *err) {
    const json_t *settings = recipe->source->settings;
    json_t *options = NULL, *tokensets = NULL, *special_tokens = NULL;
    const char *pattern = NULL;
    if (!json_get(settings, "options", JSON_OBJECT, &options, err) ||
        !json_get(settings, "tokensets", JSON_ARRAY, &tokensets, err) ||
        !json_get(settings, "special_tokens", JSON_OBJECT, &special_tokens, err) ||
        !json_get_string(settings, "pattern", &pattern, err))
        return false;
    recipe->options = (struct load_options){options, tokensets, pattern, special_tokens};
    digest_add(&recipe->digest, span_of(pattern ? pattern : ""));
    return digest_json(&recipe->digest, options, scratch, err) &&
           digest_json(&recipe->digest, tokensets, scratch, err) &&
           digest_json(&recipe->digest, special_tokens, scratch, err);
}

const struct asset *load_tokenizer_asset(struct asset_loader *loader, const struct asset_source *source,
                                         struct error *err) {
    struct recipe recipe = {source, .is_tokenizer = true};
    if (!read_load_options(&recipe, loader->scratch, err) || !locate_model(loader, &recipe, err))
        return NULL;
    digest_add(&recipe.digest, span_of(source->written));
    digest_add(&recipe.digest, span_of(recipe.location));
    return load_asset(loader, &recipe, err);
}

const struct asset *load_vocabulary_asset(struct asset_loader *loader, const struct asset_source *source,
                                          struct error *err) {
    struct recipe recipe = {source, .location = source->path};
    digest_add(&recipe.digest, span_of(recipe.location));
    return digest_json(&recipe.digest, source->settings, loader->scratch, err) ? load_asset(loader, &recipe, err)
                                                                               : NULL;
}
