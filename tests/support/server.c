#include "tests/support/server.h"

#include "lib/base/json.h"
#include "lib/base/vector.h"

#include <criterion/criterion.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Only a failing test waits this long. */
enum { PATIENCE_MS = 60000, POLL_MS = 5, MAX_ARGUMENTS = 64 };

/* Criterion gives each test a process, so nothing here is ever freed. */
static struct memory memory;
static struct arena arena = {.memory = &memory};

static void *allocate(size_t size) {
    struct error err;
    void *data = arena_zalloc(&arena, size, 1, &err);
    cr_assert(data, "%s", err.message);
    return data;
}

const char *repeated(const char *first, const char *middle, size_t count, const char *last) {
    char *text = allocate(strlen(first) + strlen(middle) * count + strlen(last) + 1);
    char *end = stpcpy(text, first);
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, middle);
    stpcpy(end, last);
    return text;
}

void pause_ms(unsigned milliseconds) {
    usleep(milliseconds * 1000);
}

static struct test_server *spawn(const char *const *first, const char *const *rest) {
    const char *binary = getenv("TOKSERVE_BINARY");
    cr_assert(binary, "TOKSERVE_BINARY is not set; use make test");
    const char *command[MAX_ARGUMENTS] = {binary};
    size_t count = 1;
    for (; *first; first++)
        command[count++] = *first;
    for (; *rest && count < MAX_ARGUMENTS - 1; rest++)
        command[count++] = *rest;

    struct test_server *server = allocate(sizeof *server);
    server->output = memfd_create("output", MFD_CLOEXEC);
    cr_assert(server->output >= 0 && fcntl(server->output, F_SETFL, O_APPEND) == 0);
    server->pid = fork();
    cr_assert(server->pid >= 0);
    if (server->pid == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        dup2(server->output, STDOUT_FILENO);
        dup2(server->output, STDERR_FILENO);
        execv(binary, (char *const *)command);
        _exit(127);
    }
    return server;
}

struct test_server *server_spawn(const char *const *arguments) {
    return spawn((const char *const[]){NULL}, arguments);
}

struct test_server *server_start(const char *const *arguments) {
    static const char PREFIX[] = "listening on http://";
    struct test_server *server = spawn((const char *const[]){"serve", "--listen", "127.0.0.1:0", NULL}, arguments);
    const char *address = server_await_output(server, PREFIX) + strlen(PREFIX);
    struct error err;
    cr_assert(address_parse(formatted("%.*s", (int)strcspn(address, "\"\n"), address), &server->address, &err), "%s",
              err.message);
    return server;
}

const char *server_output(const struct test_server *server) {
    struct stat status;
    cr_assert(fstat(server->output, &status) == 0);
    char *text = allocate((size_t)status.st_size + 1);
    cr_assert(pread(server->output, text, (size_t)status.st_size, 0) == status.st_size);
    return text;
}

static bool has_exited(const struct test_server *server) {
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)server->pid, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
}

const char *server_await_output(const struct test_server *server, const char *text) {
    for (unsigned waited = 0;; waited += POLL_MS) {
        bool is_over = has_exited(server) || waited > PATIENCE_MS;
        const char *output = server_output(server);
        const char *found = strstr(output, text);
        if (found)
            return found;
        cr_assert(!is_over, "the server never said \"%s\":\n%s", text, output);
        pause_ms(POLL_MS);
    }
}

int server_wait(struct test_server *server) {
    for (unsigned waited = 0; !has_exited(server); waited += POLL_MS) {
        cr_assert(waited < PATIENCE_MS, "the server did not exit:\n%s", server_output(server));
        pause_ms(POLL_MS);
    }
    int status = 0;
    cr_assert(waitpid(server->pid, &status, 0) == server->pid);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void server_stop(struct test_server *server) {
    kill(server->pid, SIGTERM);
    int status = server_wait(server);
    cr_assert_eq(status, 0, "the server exited with %d:\n%s", status, server_output(server));
}

double server_metric(const struct test_server *server, const char *sample) {
    struct http_reply reply = http_get(server, "/metrics");
    cr_assert_eq(reply.status, 200, "%s", reply.body);
    const char *found = strstr(reply.body, formatted("\n%s ", sample));
    return found ? strtod(found + 1 + strlen(sample), NULL) : 0;
}

void server_await_metric(const struct test_server *server, const char *sample, double value) {
    for (unsigned waited = 0; server_metric(server, sample) != value; waited += 4 * POLL_MS) {
        cr_assert(waited < PATIENCE_MS, "%s is %g, not %g", sample, server_metric(server, sample), value);
        pause_ms(4 * POLL_MS);
    }
}

int http_connect(const struct test_server *server) {
    int fd = address_connect(&server->address, PATIENCE_MS);
    cr_assert(fd >= 0, "cannot connect: %s\n%s", strerror(errno), server_output(server));
    return fd;
}

void http_write(int fd, struct span bytes) {
    while (bytes.size > 0) {
        ssize_t sent = send(fd, bytes.data, bytes.size, MSG_NOSIGNAL);
        cr_assert(sent > 0, "cannot send: %s", strerror(errno));
        bytes = span_slice(bytes, (size_t)sent, bytes.size);
    }
}

void http_send(int fd, const char *method, const char *path, const char *headers, struct span body) {
    http_write(fd, span_of(formatted("%s %s HTTP/1.1\r\nHost: test\r\nContent-Length: %zu\r\n%s\r\n", method, path,
                                     body.size, headers)));
    http_write(fd, body);
}

/* Reads a byte at a time, so as to take nothing of what follows. */
static const char *receive_head(int fd) {
    byte_vector head = {0};
    struct error err;
    while (!span_ends_with(bytes_span(&head), SPAN("\r\n\r\n"))) {
        char byte;
        ssize_t size = recv(fd, &byte, 1, 0);
        cr_assert(size >= 0 || errno != EAGAIN, "no reply came");
        if (size <= 0)
            return NULL;
        if (!vector_push(&arena, &head, &err, byte))
            cr_assert_fail("%s", err.message);
    }
    return formatted("%.*s", (int)head.count, head.data);
}

struct http_reply http_receive(int fd) {
    struct http_reply reply = {.head = receive_head(fd)};
    if (!reply.head)
        return (struct http_reply){.head = "", .body = ""};
    reply.status = (unsigned)strtoul(reply.head + strlen("HTTP/1.1 "), NULL, 10);
    const char *length = http_header(reply, "Content-Length");
    reply.size = length ? strtoull(length, NULL, 10) : 0;
    char *body = allocate(reply.size + 1);
    for (size_t at = 0; at < reply.size;) {
        ssize_t size = recv(fd, body + at, reply.size - at, MSG_WAITALL);
        cr_assert(size > 0, "the reply ended after %zu of %zu bytes", at, reply.size);
        at += (size_t)size;
    }
    reply.body = body;
    return reply;
}

struct http_reply http_request(const struct test_server *server, const char *method, const char *path,
                               const char *headers, struct span body) {
    int fd = http_connect(server);
    http_send(fd, method, path, headers, body);
    struct http_reply reply = http_receive(fd);
    close(fd);
    cr_assert(reply.status, "no reply to %s %s:\n%s", method, path, server_output(server));
    return reply;
}

struct http_reply http_get(const struct test_server *server, const char *path) {
    return http_request(server, "GET", path, "", SPAN(""));
}

struct http_reply http_post(const struct test_server *server, const char *path, const char *body) {
    return http_request(server, "POST", path, "", span_of(body));
}

const char *http_header(struct http_reply reply, const char *name) {
    const char *found = strcasestr(reply.head, formatted("\r\n%s: ", name));
    if (!found)
        return NULL;
    found += strlen(name) + strlen("\r\n: ");
    return formatted("%.*s", (int)strcspn(found, "\r"), found);
}

json_t *http_json(struct http_reply reply) {
    struct error err;
    json_t *document = json_parse(&arena, (struct span){reply.body, reply.size}, 0, &err);
    cr_assert(document, "%s in %.500s", err.message, reply.body);
    return document;
}

void http_expect_error(struct http_reply reply, unsigned status, const char *code, const char *words) {
    cr_assert_eq(reply.status, status, "expected %u, got %u: %.500s", status, reply.status, reply.body);
    const json_t *body = http_json(reply);
    const char *message = json_string_value(json_object_get(body, "error"));
    cr_assert(span_is(json_span(json_object_get(body, "code")), code), "expected %s, got %s", code, reply.body);
    cr_assert(message && strstr(message, words), "expected \"%s\" in %s", words, reply.body);
}
