#include "server/settings.h"

#include "lib/base/saved_text.h"
#include "lib/base/size.h"
#include "server/budget.h"
#include "server/machine.h"

#include <ctype.h>
#include <stdlib.h>

enum {
    USUAL_MAX_CONNECTIONS = 4096,
    USUAL_CACHE_LIMIT = 256 << 20,
    /* Descriptors for files, downloads and sockets that are being refused, and those of one event loop. */
    SPARE_DESCRIPTORS = 128,
    LOOP_DESCRIPTORS = 8,
};

static bool parse_flags(struct settings *s, const char **key_file, char **arguments, struct arena *arena,
                        struct error *err) {
    const char *log_format = NULL;
    const struct flag flags[] = {
        REGISTRY_FLAGS(&s->registry),
        {"listen", "ADDRESS", "HOST:PORT or unix:PATH. Port 0 takes a free one.", DEFAULT_ADDRESS,
         .list = &s->addresses},
        {"workers", "N", "Cores to use. Default: the CPU quota, or else the cores up to 8.", .count = &s->workers,
         .minimum = 1},
        {"max-body", "SIZE", "The largest request body, also after inflating.", "256MiB", .bytes = &s->limits.body,
         .minimum = 1},
        {"max-rows", "N", "The most rows in a request.", "1000000", .count = &s->limits.rows, .minimum = 1},
        {"max-depth", "N", "The deepest nesting of JSON.", "64", .count = &s->limits.depth, .minimum = 1},
        {"max-output", "SIZE", "The largest reply.", "1GiB", .bytes = &s->limits.output, .minimum = 1},
        {"max-connections", "N", "Open connections. Default: 4096, or fewer if memory or descriptors are short.",
         .count = &s->max_connections, .minimum = 1},
        {"memory-limit", "SIZE", "Memory for the whole process. Default: the cgroup's limit, or the machine's memory.",
         .bytes = &s->memory_limit, .minimum = 1},
        {"cache-limit", "SIZE", "Memory for all word caches. Default: an eighth of the memory limit, up to 256MiB.",
         .bytes = &s->cache_limit, .minimum = 1},
        {"max-queue", "N", "The most requests that wait for a worker.", "256", .count = &s->max_queue},
        {"queue-timeout", "TIME", "The longest wait for a worker.", "1s", .milliseconds = &s->queue_timeout,
         .minimum = 1},
        {"large-queue-timeout", "TIME", "The same for a request of more than 8MiB.", "30s",
         .milliseconds = &s->large_queue_timeout, .minimum = 1},
        {"read-timeout", "TIME", "Time for a whole request to arrive.", "60s", .milliseconds = &s->read_timeout,
         .minimum = 1},
        {"write-timeout", "TIME", "Time for the client to take a whole reply.", "60s",
         .milliseconds = &s->write_timeout, .minimum = 1},
        {"idle-timeout", "TIME", "How long a connection stays open between requests.", "15m",
         .milliseconds = &s->idle_timeout, .minimum = 1},
        {"max-connection-age", "TIME", "Replies close a connection that is about this old; 0 for never.", "5m",
         .milliseconds = &s->max_connection_age},
        {"drain-delay", "TIME", "How long accepting goes on after SIGTERM.", "0s", .milliseconds = &s->drain_delay},
        {"drain-timeout", "TIME", "How long requests in flight may take after that.", "20s",
         .milliseconds = &s->drain_timeout, .minimum = 1},
        {"log-format", "FORMAT", "text or json.", "text", .text = &log_format},
        {"access-log", NULL, "Log a line for each request.", .on = &s->access_log},
        {"api-key-file", "FILE", "Holds the key that requests must bear. TOKSERVE_API_KEY may hold it instead.",
         .text = key_file},
    };
    const struct syntax syntax = {"serve",
                                  "[[NAME=]MODEL ...] [FLAGS]",
                                  "Serves models and pipelines over HTTP. A MODEL is a folder, a tokenizer file, a "
                                  "Hugging Face id or byt5. SIGHUP reloads, and SIGTERM drains and exits.",
                                  flags,
                                  COUNT_OF(flags),
                                  &s->registry.models};
    if (!flags_parse(&syntax, arguments, arena, err))
        return false;
    s->json_log = strcmp(log_format, "json") == 0;
    return s->json_log || strcmp(log_format, "text") == 0 ||
           fail(err, ERROR_BAD_REQUEST, "--log-format: expected text or json, got \"%s\"", log_format);
}

static struct span trimmed(struct span text) {
    while (text.size > 0 && isspace((unsigned char)text.data[0]))
        text = span_slice(text, 1, text.size);
    while (text.size > 0 && isspace((unsigned char)text.data[text.size - 1]))
        text.size--;
    return text;
}

/* The key itself has no flag, because any user can read a command line. */
static bool read_api_key(struct settings *settings, const char *file, struct arena *arena, struct error *err) {
    const char *variable = getenv("TOKSERVE_API_KEY");
    if (!file && !variable)
        return true;
    struct span key = span_of(variable ? variable : "");
    if (file && !file_read(NULL, arena, file, &key, err))
        return fail_in(err, "--api-key-file");
    key = settings->api_key = trimmed(without_bom(key));
    bool usable = key.size > 0;
    for (size_t i = 0; i < key.size; i++)
        usable = usable && isgraph((unsigned char)key.data[i]);
    return usable || fail(err, ERROR_BAD_REQUEST, "%s: an API key must be one word of printable ASCII",
                          file ? file : "TOKSERVE_API_KEY");
}

static bool fit_connections(struct settings *settings, struct error *err) {
    size_t descriptors = machine_raise_descriptor_limit();
    size_t room = descriptors - size_min(descriptors, SPARE_DESCRIPTORS + LOOP_DESCRIPTORS * settings->workers);
    if (!settings->max_connections) {
        size_t affordable = settings->memory_limit / 8 / CONNECTION_COST;
        settings->max_connections = size_max(1, size_min(size_min(room, affordable), USUAL_MAX_CONNECTIONS));
    }
    return settings->max_connections <= room ||
           fail(err, ERROR_SYSTEM, "--max-connections is %zu, but a limit of %zu open files leaves room for %zu",
                settings->max_connections, descriptors, room);
}

bool settings_read(struct settings *settings, char **arguments, struct arena *arena, struct error *err) {
    const char *key_file = NULL;
    *settings = (struct settings){0};
    if (!parse_flags(settings, &key_file, arguments, arena, err) || !read_api_key(settings, key_file, arena, err))
        return false;
    if (settings->workers > MAX_WORKERS)
        return fail(err, ERROR_BAD_REQUEST, "--workers: must be at most %d", MAX_WORKERS);
    if (!settings->workers)
        settings->workers = size_min(machine_cores(""), MAX_WORKERS);
    if (!settings->memory_limit)
        settings->memory_limit = machine_memory("");
    if (!settings->cache_limit)
        settings->cache_limit = size_min(settings->memory_limit / 8, USUAL_CACHE_LIMIT);
    return fit_connections(settings, err);
}
