#include "server/hub/hub.h"

#include "lib/tokenizer/load.h"
#include "server/hub/cache.h"
#include "server/hub/transfer.h"
#include "server/log.h"

#include <ctype.h>

enum { MAX_ID_SIZE = 200 };

struct fetch {
    struct arena *arena;
    const char *id, *revision;
    struct hub_cache cache;
    const char *first_unknown; /* A file of which the cache knows nothing. */

    struct hub_client *client;
    const json_t *siblings; /* The hub's list of the commit's files. */
    bool failed;
    struct error *err;
};

/* Counts the parts between slashes, or gives 0 if one of them is not a plain name. */
static size_t count_parts(struct span text) {
    size_t parts = 1;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        bool at_edge = i == 0 || i + 1 == text.size || text.data[i - 1] == '/' || text.data[i + 1] == '/';
        bool is_joiner = byte == '.' || byte == '-' || byte == '/';
        if (is_joiner ? at_edge || text.data[i - 1] == text.data[i] : !isalnum(byte) && byte != '_')
            return 0;
        parts += byte == '/';
    }
    return text.size ? parts : 0;
}

bool hub_is_id(const char *model) {
    const char *at = strchrnul(model, '@');
    size_t parts = count_parts((struct span){model, (size_t)(at - model)});
    return strlen(model) <= MAX_ID_SIZE && (parts == 1 || parts == 2) && (!*at || count_parts(span_of(at + 1)) > 0);
}

static bool cache_holds(const char *name, void *context) {
    struct fetch *fetch = context;
    enum cached state = hub_cache_find(&fetch->cache, name);
    if (state == CACHED_UNKNOWN && !fetch->first_unknown)
        fetch->first_unknown = name;
    return state == CACHED_PRESENT;
}

/* Records each absence, so that the next start need not ask. */
static bool commit_holds(const char *name, void *context) {
    struct fetch *fetch = context;
    for (size_t i = 0; i < json_array_size(fetch->siblings); i++)
        if (span_is(json_span(json_object_get(json_array_get(fetch->siblings, i), "rfilename")), name))
            return true;
    fetch->failed = fetch->failed || !hub_cache_add_absence(&fetch->cache, name, fetch->err);
    return false;
}

static bool is_offline(void) {
    const char *value = hub_setting("HF_HUB_OFFLINE");
    return value &&
           (!strcmp(value, "1") || !strcasecmp(value, "true") || !strcasecmp(value, "yes") || !strcasecmp(value, "on"));
}

/* From HF_TOKEN, else from where `hf auth login` keeps it. NULL if there is none. */
static bool read_token(struct arena *arena, const char **token, struct error *err) {
    struct span text = {hub_setting("HF_TOKEN")};
    if (!text.data) {
        const char *path = hub_home_path("HF_TOKEN_PATH", "token", arena, err);
        if (!path || !file_read_optional(NULL, arena, path, &text, err)) {
            *token = NULL; /* Public models need none. */
            return err->code != ERROR_OUT_OF_MEMORY;
        }
    }
    text.size = text.data ? strcspn(text.data, " \r\n") : 0;
    *token = text.size ? arena_copy(arena, text, err) : NULL;
    return *token || !text.size;
}

static bool connect_to_hub(struct fetch *fetch, struct error *err) {
    struct span base = span_of(hub_setting("HF_ENDPOINT") ? hub_setting("HF_ENDPOINT") : "https://huggingface.co");
    base.size -= span_ends_with(base, SPAN("/"));
    const char *endpoint = arena_copy(fetch->arena, base, err), *token;
    if (!endpoint || !read_token(fetch->arena, &token, err))
        return false;
    fetch->client = hub_client_open(endpoint, token, fetch->arena, err);
    return fetch->client != NULL;
}

/* A commit that the cache has begun is completed, rather than left for a newer one. */
static const char *listing_path(const struct fetch *fetch, struct error *err) {
    char escaped[3 * MAX_ID_SIZE + 1], *end = escaped;
    for (const char *at = fetch->cache.commit[0] ? fetch->cache.commit : fetch->revision; *at; at++)
        end = *at == '/' ? mempcpy(end, "%2F", 3) : mempcpy(end, at, 1);
    return arena_printf(fetch->arena, err, "/api/models/%s/revision/%.*s", fetch->id, (int)(end - escaped), escaped);
}

static bool list_commit(struct fetch *fetch, struct error *err) {
    const char *path = listing_path(fetch, err);
    struct span body;
    if (!path || !hub_get(fetch->client, path, SIZE_MAX, &body, err))
        return false;
    const json_t *listing = json_parse(fetch->arena, body, JSON_DECODE_INT_AS_REAL, err);
    if (!listing)
        return fail_in(err, "the hub's answer to %s", path);
    struct span commit = json_span(json_object_get(listing, "sha"));
    fetch->siblings = json_object_get(listing, "siblings");
    if (!is_commit(commit) || !json_is_array(fetch->siblings))
        return fail(err, ERROR_SYSTEM, "the hub's answer to %s lacks the commit or its files", path);
    if (fetch->cache.commit[0] && !span_is(commit, fetch->cache.commit))
        return fail(err, ERROR_SYSTEM, "the hub answered %s with another commit, %s", path, commit.data);
    memcpy(fetch->cache.commit, commit.data, commit.size);
    return true;
}

static bool download_file(struct fetch *fetch, const char *name, struct error *err) {
    const char *path = arena_printf(fetch->arena, err, "/%s/resolve/%s/%s", fetch->id, fetch->cache.commit, name);
    struct remote_file file;
    if (!path || !hub_head(fetch->client, path, &file, err))
        return false;
    if (!hub_cache_has_blob(&fetch->cache, file.etag)) {
        struct span content;
        log_info("downloading %s of %s", name, fetch->id);
        if (!hub_get(fetch->client, path, file.size, &content, err) ||
            !hub_cache_add_blob(&fetch->cache, file.etag, content, err))
            return false;
    }
    return hub_cache_add_link(&fetch->cache, name, file.etag, err);
}

static bool download(struct fetch *fetch, struct error *err) {
    bool knew_commit = fetch->cache.commit[0];
    if (!connect_to_hub(fetch, err) || !list_commit(fetch, err))
        return false;
    const char *names[FOLDER_FILES_MAX];
    size_t count = tokenizer_folder_files(commit_holds, fetch, names);
    if (fetch->failed)
        return false;
    if (count == 0)
        return fail(err, ERROR_NOT_FOUND, "the repository has no tokenizer files at commit %s", fetch->cache.commit);
    for (size_t i = 0; i < count; i++)
        if (hub_cache_find(&fetch->cache, names[i]) != CACHED_PRESENT && !download_file(fetch, names[i], err))
            return false;
    return knew_commit || hub_cache_add_ref(&fetch->cache, fetch->revision, err);
}

/* A file that was never asked for may still exist, and taking it for absent could change the ids. */
static bool refuse_offline(const struct fetch *fetch, struct error *err) {
    if (!fetch->cache.commit[0] || !fetch->first_unknown)
        return fail(err, ERROR_NOT_FOUND, "HF_HUB_OFFLINE is set, and %s has no tokenizer for revision %s",
                    fetch->cache.folder, fetch->revision);
    const char *snapshot = hub_cache_snapshot(&fetch->cache, err);
    return snapshot && fail(err, ERROR_NOT_FOUND,
                            "HF_HUB_OFFLINE is set, and the cache neither has %s nor knows it to be absent; run "
                            "`tokserve check %s` online once, or name the folder %s to use the files that it has",
                            fetch->first_unknown, fetch->id, snapshot);
}

static bool complete_cache(struct fetch *fetch, const char *model, const char *commit, struct error *err) {
    const char *at = strchrnul(model, '@');
    fetch->id = arena_copy(fetch->arena, (struct span){model, (size_t)(at - model)}, err);
    fetch->revision = commit ? commit : *at ? at + 1 : "main";
    if (!fetch->id || !hub_cache_open(&fetch->cache, fetch->id, fetch->revision, fetch->arena, err))
        return false;
    const char *names[FOLDER_FILES_MAX];
    if (tokenizer_folder_files(cache_holds, fetch, names) > 0 && !fetch->first_unknown)
        return true;
    return is_offline() ? refuse_offline(fetch, err) : download(fetch, err);
}

bool hub_fetch(const char *model, const char *commit, struct arena *arena, struct hub_model *result,
               struct error *err) {
    struct arena scratch = {.memory = arena->memory};
    struct fetch fetch = {.arena = &scratch, .err = err};
    *result = (struct hub_model){0};
    const char *snapshot = complete_cache(&fetch, model, commit, err) ? hub_cache_snapshot(&fetch.cache, err) : NULL;
    result->folder = snapshot ? arena_copy(arena, span_of(snapshot), err) : NULL;
    result->commit = result->folder ? arena_copy(arena, span_of(fetch.cache.commit), err) : NULL;
    arena_release(&scratch);
    return result->commit != NULL;
}
