#include "server/hub/transfer.h"

#include "lib/base/size.h"
#include "server/log.h"
#include "server/version.h"

#include <curl/curl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <uv.h>

enum {
    MAX_ATTEMPTS = 5,
    MAX_REDIRECTS = 10,
    MAX_BODY = 512 << 20,
    FIRST_DELAY_MS = 250,
    MAX_DELAY_MS = 30000,
    CONNECT_SECONDS = 10,
    STALL_SECONDS = 30,
    PROGRESS_SECONDS = 2,
};

/* libcurl and the libraries behind it add 4 MiB and 3 ms to every start, so it is loaded only for a download. */
#define CURL_FUNCTIONS(X)                                                                                              \
    X(easy_init) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_header) X(easy_cleanup) X(easy_strerror)
#define CURL_MEMBER(name) __typeof__(curl_##name) *(name);
#define CURL_SYMBOL(name) {"curl_" #name, (void **)&client->name},

struct hub_client {
    CURL_FUNCTIONS(CURL_MEMBER)
    CURL *handle;
    struct arena *arena;
    const char *endpoint, *token;
    char detail[CURL_ERROR_SIZE];

    /* The request in progress. */
    const char *path;
    size_t size;
    byte_vector body;
    struct error *err;
    time_t last_progress;
};

enum outcome { DONE, REDIRECTED, WORTH_RETRYING, FAILED };

static bool load_libcurl(struct hub_client *client, struct error *err) {
    void *library = dlopen("libcurl.so.4", RTLD_NOW);
    if (!library)
        return fail(err, ERROR_SYSTEM, "downloads need libcurl: %s", dlerror());
    const struct {
        const char *name;
        void **address;
    } symbols[] = {CURL_FUNCTIONS(CURL_SYMBOL)};
    for (size_t i = 0; i < COUNT_OF(symbols); i++) {
        *symbols[i].address = dlsym(library, symbols[i].name);
        if (!*symbols[i].address)
            return fail(err, ERROR_SYSTEM, "downloads need libcurl 7.85 or later: %s", dlerror());
    }
    client->handle = client->easy_init();
    if (!client->handle)
        return fail(err, ERROR_SYSTEM, "libcurl could not start");
    return arena_defer(client->arena, client->easy_cleanup, client->handle, err);
}

static size_t receive(char *data, size_t size, size_t count, void *context) {
    struct hub_client *client = context;
    struct span bytes = {data, size * count};
    if (client->body.count + bytes.size > MAX_BODY)
        return fail(client->err, ERROR_TOO_LARGE, "larger than %d MiB", MAX_BODY >> 20);
    if (!bytes_append(client->arena, &client->body, bytes, client->err))
        return 0;
    if (client->size != SIZE_MAX && time(NULL) >= client->last_progress + PROGRESS_SECONDS) {
        client->last_progress = time(NULL);
        log_info("downloading %s: %zu%%", strrchr(client->path, '/') + 1,
                 100 * client->body.count / size_max(client->size, 1));
    }
    return bytes.size;
}

static long stall_seconds(void) {
    const char *setting = getenv("HF_HUB_DOWNLOAD_TIMEOUT");
    long seconds = setting ? strtol(setting, NULL, 10) : 0;
    return seconds > 0 ? seconds : STALL_SECONDS;
}

struct hub_client *hub_client_open(const char *endpoint, const char *token, struct arena *arena, struct error *err) {
    struct hub_client *client = arena_alloc(arena, 1, sizeof *client, err);
    if (!client)
        return NULL;
    *client = (struct hub_client){.arena = arena, .endpoint = endpoint, .token = token};
    if (!load_libcurl(client, err))
        return NULL;
    CURL *handle = client->handle;
    client->easy_setopt(handle, CURLOPT_USERAGENT, "tokserve/" TOKSERVE_VERSION);
    client->easy_setopt(handle, CURLOPT_PROTOCOLS_STR, strncmp(endpoint, "https:", 6) == 0 ? "https" : "http,https");
    client->easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    client->easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    client->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    client->easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1024L);
    client->easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, stall_seconds());
    client->easy_setopt(handle, CURLOPT_ERRORBUFFER, client->detail);
    client->easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    client->easy_setopt(handle, CURLOPT_WRITEDATA, client);
    if (getenv("SSL_CERT_FILE"))
        client->easy_setopt(handle, CURLOPT_CAINFO, getenv("SSL_CERT_FILE"));
    return client;
}

/* Of the latest response, or NULL. */
static const char *header(const struct hub_client *client, const char *name) {
    struct curl_header *found;
    return client->easy_header(client->handle, name, 0, CURLH_HEADER, -1, &found) == CURLHE_OK ? found->value : NULL;
}

static enum outcome judge_status(const struct hub_client *client, long status, struct error *err) {
    if (status == 200)
        return DONE;
    if (status >= 300 && status < 400)
        return REDIRECTED;
    /* The hub hides which repositories exist, so a mistyped id is a 401 too. */
    if (status == 401 || status == 403)
        error_set(err, ERROR_NOT_FOUND, "the hub answered %ld: check the id; a private or gated model needs %s", status,
                  client->token ? "an HF_TOKEN that may read it" : "HF_TOKEN");
    else if (status == 404)
        error_set(err, ERROR_NOT_FOUND, "the hub answered 404: check the id and the revision");
    else
        error_set(err, ERROR_SYSTEM, "the hub answered %ld", status);
    return status == 408 || status == 429 || status >= 500 ? WORTH_RETRYING : FAILED;
}

static enum outcome request_once(struct hub_client *client, const char *url, struct error *err) {
    size_t origin_size = strlen(client->endpoint);
    bool at_hub = strncmp(url, client->endpoint, origin_size) == 0 && url[origin_size] == '/';
    client->easy_setopt(client->handle, CURLOPT_XOAUTH2_BEARER, at_hub ? client->token : NULL);
    client->easy_setopt(client->handle, CURLOPT_URL, url);
    client->body.count = 0;
    client->err = err;
    client->last_progress = time(NULL);
    CURLcode code = client->easy_perform(client->handle);
    if (code == CURLE_WRITE_ERROR)
        return FAILED;
    if (code != CURLE_OK) {
        error_set(err, ERROR_SYSTEM, "%s", client->detail[0] ? client->detail : client->easy_strerror(code));
        bool lasting =
            code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_URL_MALFORMAT || code == CURLE_PEER_FAILED_VERIFICATION;
        return lasting ? FAILED : WORTH_RETRYING;
    }
    long status = 0;
    client->easy_getinfo(client->handle, CURLINFO_RESPONSE_CODE, &status);
    return judge_status(client, status, err);
}

/* A redirect to a file's storage already describes the file, so HEAD stops there. */
static enum outcome follow_redirects(struct hub_client *client, const char *url, bool head, struct error *err) {
    for (int hop = 0; url && hop <= MAX_REDIRECTS; hop++) {
        enum outcome outcome = request_once(client, url, err);
        if (outcome == DONE && client->size != SIZE_MAX && client->body.count != client->size) {
            error_set(err, ERROR_SYSTEM, "got %zu bytes of %zu", client->body.count, client->size);
            return WORTH_RETRYING;
        }
        if (outcome != REDIRECTED)
            return outcome;
        if (head && header(client, "X-Linked-Etag") && header(client, "X-Linked-Size"))
            return DONE;
        client->easy_getinfo(client->handle, CURLINFO_REDIRECT_URL, &url);
    }
    error_set(err, ERROR_SYSTEM, "the hub's redirects lead nowhere");
    return FAILED;
}

static unsigned retry_delay_ms(const struct hub_client *client, int attempt) {
    const char *asked = header(client, "Retry-After");
    char *end = NULL;
    size_t seconds = asked ? strtoul(asked, &end, 10) : 0;
    return end != asked ? (unsigned)size_min(size_mul(seconds, 1000), MAX_DELAY_MS)
                        : (unsigned)FIRST_DELAY_MS << (attempt - 1);
}

static bool request(struct hub_client *client, const char *path, bool head, size_t size, struct error *err) {
    const char *url = arena_printf(client->arena, err, "%s%s", client->endpoint, path);
    if (!url)
        return false;
    client->path = path;
    client->size = size;
    client->easy_setopt(client->handle, head ? CURLOPT_NOBODY : CURLOPT_HTTPGET, 1L);
    for (int attempt = 1;; attempt++) {
        enum outcome outcome = follow_redirects(client, url, head, err);
        if (outcome != WORTH_RETRYING || attempt == MAX_ATTEMPTS)
            return outcome == DONE || fail_in(err, "%s", url);
        unsigned delay = retry_delay_ms(client, attempt);
        log_warning("%s: %s; trying again in %.2g s", url, err->message, delay / 1e3);
        uv_sleep(delay);
    }
}

bool hub_head(struct hub_client *client, const char *path, struct remote_file *file, struct error *err) {
    if (!request(client, path, true, SIZE_MAX, err))
        return false;
    const char *size = header(client, header(client, "X-Linked-Size") ? "X-Linked-Size" : "Content-Length");
    file->size = size ? strtoull(size, NULL, 10) : SIZE_MAX;

    /* The tag becomes a file's name, so only a hash will do. */
    const char *etag = header(client, header(client, "X-Linked-Etag") ? "X-Linked-Etag" : "ETag");
    etag = etag ? etag + strspn(etag, "W/\"") : "";
    size_t digits = strspn(etag, "0123456789abcdef");
    if (digits == 0 || digits >= ETAG_SIZE || digits != strcspn(etag, "\""))
        return fail(err, ERROR_SYSTEM, "%s%s: the hub sent no hash as its ETag", client->endpoint, path);
    snprintf(file->etag, sizeof file->etag, "%.*s", (int)digits, etag);
    return true;
}

bool hub_get(struct hub_client *client, const char *path, size_t size, struct span *body, struct error *err) {
    if (!request(client, path, false, size, err))
        return false;
    *body = bytes_span(&client->body);
    return true;
}
