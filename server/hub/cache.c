#include "server/hub/cache.h"

#include "lib/base/file.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

const char *hub_setting(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* A variable set by a service manager or a .env file may still start with a tilde. */
static const char *join_expanded(const char *base, const char *middle, const char *name, struct arena *arena,
                                 struct error *err) {
    const char *home = hub_setting("HOME");
    bool at_home = base[0] == '~' && base[1] == '/';
    if (at_home && !home) {
        error_set(err, ERROR_SYSTEM, "there is no place for the hub cache: set HF_HOME or HOME");
        return NULL;
    }
    return arena_printf(arena, err, "%s%s%s%s", at_home ? home : "", base + at_home, middle, name);
}

const char *hub_home_path(const char *variable, const char *name, struct arena *arena, struct error *err) {
    if (hub_setting(variable))
        return join_expanded(hub_setting(variable), "", "", arena, err);
    if (hub_setting("HF_HOME"))
        return join_expanded(hub_setting("HF_HOME"), "/", name, arena, err);
    const char *caches = hub_setting("XDG_CACHE_HOME");
    return join_expanded(caches ? caches : "~/.cache", "/huggingface/", name, arena, err);
}

bool is_commit(struct span text) {
    return text.size == COMMIT_SIZE - 1 && strspn(text.data, "0123456789abcdef") >= text.size;
}

static bool read_commit(struct hub_cache *cache, const char *revision, struct error *err) {
    struct span commit = span_of(revision);
    if (!is_commit(commit)) {
        const char *path = arena_printf(cache->arena, err, "%s/refs/%s", cache->folder, revision);
        if (!path || !file_read_optional(NULL, cache->arena, path, &commit, err))
            return false;
        commit.size = commit.data ? strcspn(commit.data, "\r\n") : 0;
    }
    if (is_commit(commit))
        memcpy(cache->commit, commit.data, commit.size);
    return true;
}

/* The listing only saves a question to the hub, so one that makes no sense counts as none. */
static bool read_tree(struct hub_cache *cache, struct error *err) {
    const char *path = arena_printf(cache->arena, err, "%s/trees/%s.json", cache->folder, cache->commit);
    struct span text;
    if (!path || !file_read_optional(NULL, cache->arena, path, &text, err))
        return false;
    const json_t *tree = text.data ? json_parse(cache->arena, text, 0, err) : NULL;
    if (json_integer_value(json_object_get(tree, "format_version")) == 1)
        cache->tree = json_object_get(tree, "files");
    return tree || !text.data || err->code == ERROR_MALFORMED_JSON;
}

bool hub_cache_open(struct hub_cache *cache, const char *id, const char *revision, struct arena *arena,
                    struct error *err) {
    const char *root = hub_home_path("HF_HUB_CACHE", "hub", arena, err);
    if (!root)
        return false;
    const char *slash = strchrnul(id, '/');
    *cache = (struct hub_cache){.arena = arena};
    cache->folder = arena_printf(arena, err, "%s/models--%.*s%s%s", root, (int)(slash - id), id, *slash ? "--" : "",
                                 *slash ? slash + 1 : "");
    return cache->folder && read_commit(cache, revision, err) && (!cache->commit[0] || read_tree(cache, err));
}

static PRINTF_LIKE(1) bool exists(const char *format, ...) {
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    return size < PATH_MAX && access(path, F_OK) == 0;
}

enum cached hub_cache_find(const struct hub_cache *cache, const char *name) {
    if (!cache->commit[0])
        return CACHED_UNKNOWN;
    if (exists("%s/snapshots/%s/%s", cache->folder, cache->commit, name))
        return CACHED_PRESENT;
    bool unlisted = json_is_object(cache->tree) && !json_object_get(cache->tree, name);
    return unlisted || exists("%s/.no_exist/%s/%s", cache->folder, cache->commit, name) ? CACHED_ABSENT
                                                                                        : CACHED_UNKNOWN;
}

const char *hub_cache_snapshot(const struct hub_cache *cache, struct error *err) {
    return arena_printf(cache->arena, err, "%s/snapshots/%s", cache->folder, cache->commit);
}

bool hub_cache_has_blob(const struct hub_cache *cache, const char *etag) {
    return exists("%s/blobs/%s", cache->folder, etag);
}

static bool make_parents(char *path, struct error *err) {
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return fail(err, ERROR_SYSTEM, "cannot make %s: %s; set HF_HOME to a writable folder", path,
                        strerror(errno));
    }
    return true;
}

static bool add_file(char *path, struct span content, struct error *err) {
    return path && make_parents(path, err) && file_replace(path, content, err);
}

bool hub_cache_add_blob(const struct hub_cache *cache, const char *etag, struct span content, struct error *err) {
    return add_file(arena_printf(cache->arena, err, "%s/blobs/%s", cache->folder, etag), content, err);
}

bool hub_cache_add_link(const struct hub_cache *cache, const char *name, const char *etag, struct error *err) {
    char *path = arena_printf(cache->arena, err, "%s/snapshots/%s/%s", cache->folder, cache->commit, name);
    const char *target = path ? arena_printf(cache->arena, err, "../../blobs/%s", etag) : NULL;
    if (!target || !make_parents(path, err))
        return false;
    return symlink(target, path) == 0 || errno == EEXIST || fail(err, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
}

bool hub_cache_add_absence(const struct hub_cache *cache, const char *name, struct error *err) {
    char *path = arena_printf(cache->arena, err, "%s/.no_exist/%s/%s", cache->folder, cache->commit, name);
    return add_file(path, SPAN(""), err);
}

bool hub_cache_add_ref(const struct hub_cache *cache, const char *revision, struct error *err) {
    return add_file(arena_printf(cache->arena, err, "%s/refs/%s", cache->folder, revision), span_of(cache->commit),
                    err);
}
