/* The request headers that matter here, read in one pass. */
#pragma once

#include "lib/base/error.h"
#include "lib/base/span.h"

#include <microhttpd.h>

/* Each is NULL if absent, and lasts as long as the request. */
struct headers {
    const char *accept, *api_key, *authorization, *content_encoding, *content_length, *expect, *json_size, *request_id,
        *transfer_encoding;
};

/* Fails if a proxy could disagree with us about where the body ends. A chunked body has a `body_size` of 0. */
MUST_USE bool headers_read(struct MHD_Connection *mhd, struct headers *headers, size_t *body_size, struct error *err);

/* Whether they bear `key`. The time taken depends on nothing but the length of what they bear. */
bool headers_bear_key(const struct headers *headers, struct span key);
