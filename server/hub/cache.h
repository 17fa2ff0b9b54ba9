/* One model's folder in the Hugging Face cache, laid out as huggingface_hub does it:
 *
 *     models--ORG--NAME/refs/REVISION            the commit that a branch or tag stood for
 *                       blobs/ETAG               a file's content
 *                       snapshots/COMMIT/FILE    a link to its blob
 *                       .no_exist/COMMIT/FILE    says that the commit has no such file
 *                       trees/COMMIT.json        all of the commit's files; we read it but do not write it
 *
 * Every entry appears whole or not at all, so processes share a cache without locks. */
#pragma once

#include "lib/base/json.h"

enum { COMMIT_SIZE = 41 };

struct hub_cache {
    struct arena *arena;
    const char *folder;
    char commit[COMMIT_SIZE]; /* Empty until it is known. */
    const json_t *tree;       /* The files of `commit`, as keys, or NULL. */
};

enum cached { CACHED_PRESENT, CACHED_ABSENT, CACHED_UNKNOWN };

/* A variable's value, or NULL if it is unset or empty. */
const char *hub_setting(const char *name);

/* `name` in HF_HOME, or wherever `variable` says. */
MUST_USE const char *hub_home_path(const char *variable, const char *name, struct arena *arena, struct error *err);

bool is_commit(struct span text);

/* Finds the model's folder and, if the cache knows it, the commit of `revision`. Writes nothing. */
MUST_USE bool hub_cache_open(struct hub_cache *cache, const char *id, const char *revision, struct arena *arena,
                             struct error *err);

enum cached hub_cache_find(const struct hub_cache *cache, const char *name);
MUST_USE const char *hub_cache_snapshot(const struct hub_cache *cache, struct error *err);
bool hub_cache_has_blob(const struct hub_cache *cache, const char *etag);

MUST_USE bool hub_cache_add_blob(const struct hub_cache *cache, const char *etag, struct span content,
                                 struct error *err);
MUST_USE bool hub_cache_add_link(const struct hub_cache *cache, const char *name, const char *etag, struct error *err);
MUST_USE bool hub_cache_add_absence(const struct hub_cache *cache, const char *name, struct error *err);
MUST_USE bool hub_cache_add_ref(const struct hub_cache *cache, const char *revision, struct error *err);
