/* HTTP requests to the hub, with redirects and bounded retries. */
#pragma once

#include "lib/base/vector.h"

struct hub_client;

enum { ETAG_SIZE = 65 };

/* A file as a HEAD request describes it. */
struct remote_file {
    char etag[ETAG_SIZE]; /* Hexadecimal digits: the name of its blob. */
    size_t size;          /* SIZE_MAX if the hub does not say. */
};

/* The client lives in `arena`, and so does all that it receives. `token` may be NULL; it goes to `endpoint` alone. */
MUST_USE struct hub_client *hub_client_open(const char *endpoint, const char *token, struct arena *arena,
                                            struct error *err);

/* Paths start with a slash. */
MUST_USE bool hub_head(struct hub_client *client, const char *path, struct remote_file *file, struct error *err);

/* A body that is not `size` bytes long counts as cut. SIZE_MAX accepts any. The body lasts until the next request. */
MUST_USE bool hub_get(struct hub_client *client, const char *path, size_t size, struct span *body, struct error *err);
