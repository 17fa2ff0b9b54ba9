#include "tests/support/hub.h"

#include "tests/support/command.h"

#include <arpa/inet.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

struct stand_in_hub hub;

static struct host {
    int listener, port;
    pthread_t thread;
} front, storage;

static void respond(int peer, const char *request, int status, const char *headers, const char *body) {
    int fault = hub.faults > 0 && strstr(request, hub.faulty) ? hub.fault : 0;
    hub.faults -= fault != 0;
    if (fault > CUT_WITHOUT_LENGTH) {
        dprintf(peer, "HTTP/1.1 %d Fault\r\nRetry-After: 0\r\nContent-Length: 0\r\nConnection: close\r\n\r\n", fault);
        return;
    }
    dprintf(peer, "HTTP/1.1 %d Stand-in\r\n%sConnection: close\r\nRetry-After: 0\r\n", status, headers);
    if (fault != CUT_WITHOUT_LENGTH)
        dprintf(peer, "Content-Length: %zu\r\n", strlen(body));
    dprintf(peer, "\r\n%.*s", strncmp(request, "HEAD", 4) == 0 ? 0 : (int)strlen(body) - (fault ? 6 : 0), body);
}

static void answer(const struct host *host, int peer, const char *request) {
    bool is_new = strstr(request, NEW_COMMIT) || (strstr(request, "/main") && hub.main_is_new);
    const char *commit = is_new ? NEW_COMMIT : OLD_COMMIT, *etag = hub.etag;
    const char *vocabulary = is_new ? BERT_SPECIAL_TOKENS "world\nhello\n" : BERT_SPECIAL_TOKENS "hello\nworld\n";
    char text[512];
    if (host == &storage) {
        respond(peer, request, 200, "ETag: \"not-the-blob\"\r\n", vocabulary);
    } else if (strstr(request, "/api/models/org/tiny/revision/")) {
        snprintf(text, sizeof text,
                 "{\"sha\": \"%s\", \"siblings\": [{\"rfilename\": \"model.safetensors\"}, "
                 "{\"rfilename\": \"vocab.txt\"}, {\"rfilename\": \"tokenizer_config.json\"}]}",
                 commit);
        respond(peer, request, 200, "", text);
    } else if (strstr(request, "/tokenizer_config.json")) {
        snprintf(text, sizeof text, "ETag: W/\"%s\"\r\n", etag ? etag : "c0ffee");
        respond(peer, request, 200, text, BERT_SETTINGS);
    } else if (strstr(request, "/vocab.txt")) {
        snprintf(text, sizeof text,
                 "Location: http://127.0.0.1:%d/stored/%s\r\nX-Linked-Etag: \"%s\"\r\nX-Linked-Size: %zu\r\n",
                 storage.port, commit, etag ? etag : commit, strlen(vocabulary));
        respond(peer, request, 302, text, "");
    } else {
        respond(peer, request, 404, "", "");
    }
}

static void *serve(void *context) {
    const struct host *host = context;
    for (int peer; (peer = accept4(host->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0; close(peer)) {
        char request[4096] = "";
        for (ssize_t size = 0, got = 1; got > 0 && !strstr(request, "\r\n\r\n"); size += got)
            got = read(peer, request + size, sizeof request - 1 - (size_t)size);
        bool has_token = strstr(request, "Authorization: Bearer secret\r\n");
        *(host == &front ? &hub.requests : &hub.storage_requests) += 1;
        *(host == &front ? &hub.requests_with_token : &hub.storage_requests_with_token) += has_token;
        request[strcspn(request, "\r")] = '\0';
        answer(host, peer, request);
    }
    return NULL;
}

static void start_host(struct host *host) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    host->listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    cr_assert(bind(host->listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(host->listener, 8) == 0);
    cr_assert_eq(getsockname(host->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}), 0);
    host->port = ntohs(address.sin_port);
    cr_assert_eq(pthread_create(&host->thread, NULL, serve, host), 0);
}

static void stop_host(struct host *host) {
    shutdown(host->listener, SHUT_RDWR);
    pthread_join(host->thread, NULL);
    close(host->listener);
}

void hub_start(void) {
    start_host(&storage);
    start_host(&front);
    setenv("HF_ENDPOINT", formatted("http://127.0.0.1:%d/", front.port), true);
    setenv("HF_HOME", scratch_path("cache"), true);
    setenv("no_proxy", "*", true);
    const char *const inherited[] = {"HF_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH"};
    for (size_t i = 0; i < COUNT_OF(inherited); i++)
        unsetenv(inherited[i]);
}

void hub_stop(void) {
    stop_host(&front);
    stop_host(&storage);
    scratch_remove();
}
