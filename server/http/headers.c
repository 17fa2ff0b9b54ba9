#include "server/http/headers.h"

#include <ctype.h>
#include <stddef.h>
#include <stdlib.h>

enum { MAX_REQUEST_ID = 200 };

#define FIELD(name, member)                                                                                            \
    { name, sizeof(name) - 1, offsetof(struct headers, member) }

static const struct {
    const char *name;
    size_t size, offset;
} FIELDS[] = {
    FIELD("Content-Length", content_length),
    FIELD("Accept", accept),
    FIELD("Authorization", authorization),
    FIELD("Content-Encoding", content_encoding),
    FIELD("Expect", expect),
    FIELD("Inference-Header-Content-Length", json_size),
    FIELD("Transfer-Encoding", transfer_encoding),
    FIELD("X-API-Key", api_key),
    FIELD("X-Request-Id", request_id),
};

struct reading {
    struct headers *headers;
    const char *problem;
};

static enum MHD_Result read_one(void *context, enum MHD_ValueKind kind, const char *name, size_t name_size,
                                const char *value, size_t value_size) {
    (void)kind, (void)value_size;
    struct reading *reading = context;
    struct headers *headers = reading->headers;
    if (name_size > 0 && isspace((unsigned char)name[name_size - 1]))
        reading->problem = "a header's name is followed by a space";
    for (size_t i = 0; i < COUNT_OF(FIELDS); i++) {
        if (FIELDS[i].size != name_size || strcasecmp(FIELDS[i].name, name) != 0)
            continue;
        const char **field = (const char **)((char *)headers + FIELDS[i].offset);
        if (*field && field == &headers->content_length && strcmp(*field, value) != 0)
            reading->problem = "the request has two different Content-Length headers";
        if (*field && field == &headers->transfer_encoding)
            reading->problem = "the request has two Transfer-Encoding headers";
        *field = value;
        break;
    }
    return MHD_YES;
}

static bool is_fit_to_echo(const char *text) {
    size_t size = 0;
    while (isprint((unsigned char)text[size]))
        size++;
    return !text[size] && size > 0 && size <= MAX_REQUEST_ID;
}

bool headers_read(struct MHD_Connection *mhd, struct headers *headers, size_t *body_size, struct error *err) {
    struct reading reading = {headers};
    MHD_get_connection_values_n(mhd, MHD_HEADER_KIND, read_one, &reading);
    if (headers->request_id && !is_fit_to_echo(headers->request_id))
        headers->request_id = NULL;
    if (headers->transfer_encoding && headers->content_length)
        reading.problem = "the request has both Content-Length and Transfer-Encoding";
    else if (headers->transfer_encoding && strcasecmp(headers->transfer_encoding, "chunked") != 0)
        reading.problem = "the only Transfer-Encoding is chunked; to compress, use Content-Encoding";
    *body_size = headers->content_length ? strtoull(headers->content_length, NULL, 10) : 0;
    return !reading.problem || fail(err, ERROR_BAD_REQUEST, "%s", reading.problem);
}

static bool equals_secret(const char *given, struct span secret) {
    size_t size = strlen(given);
    volatile size_t difference = size ^ secret.size;
    for (size_t i = 0; i < size; i++)
        difference |= (unsigned char)(given[i] ^ secret.data[i % secret.size]);
    return difference == 0;
}

bool headers_bear_key(const struct headers *headers, struct span key) {
    static const char SCHEME[] = "Bearer ";
    const char *authorization = headers->authorization;
    if (authorization && strncasecmp(authorization, SCHEME, strlen(SCHEME)) == 0 &&
        equals_secret(authorization + strlen(SCHEME), key))
        return true;
    return headers->api_key && equals_secret(headers->api_key, key);
}
