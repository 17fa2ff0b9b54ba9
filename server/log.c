#include "server/log.h"

#include "lib/base/json.h"
#include "lib/base/utf8.h"
#include "server/clock.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { LINE_SIZE = 4096, BUFFER_SIZE = 128 * 1024 };

/* Callers fill one buffer while the writer empties the other. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    pthread_t writer;
    bool running;
    enum log_format format;
    size_t filling, size, dropped;
} journal = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static char buffers[2][BUFFER_SIZE];

static void write_all(const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(STDERR_FILENO, bytes, size);
        if (written < 0 && errno == EINTR)
            continue;
        if (written < 0)
            return;
        bytes += written;
        size -= (size_t)written;
    }
}

static void *run_writer(void *unused) {
    pthread_mutex_lock(&journal.lock);
    while (journal.running || journal.size > 0) {
        if (journal.size == 0) {
            pthread_cond_wait(&journal.changed, &journal.lock);
            continue;
        }
        struct span lines = {buffers[journal.filling], journal.size};
        journal.filling ^= 1;
        journal.size = 0;
        pthread_mutex_unlock(&journal.lock);
        write_all(lines.data, lines.size);
        pthread_mutex_lock(&journal.lock);
    }
    pthread_mutex_unlock(&journal.lock);
    return unused;
}

static void submit(const char *line, size_t size) {
    pthread_mutex_lock(&journal.lock);
    if (!journal.running) {
        write_all(line, size);
    } else if (size > BUFFER_SIZE - journal.size) {
        journal.dropped++;
    } else {
        memcpy(buffers[journal.filling] + journal.size, line, size);
        journal.size += size;
        pthread_cond_signal(&journal.changed);
    }
    pthread_mutex_unlock(&journal.lock);
}

const char *printable(const char *text, char copy[PRINTABLE_SIZE]) {
    size_t size = strnlen(text, PRINTABLE_SIZE - 1);
    for (size_t i = 0; i < size; i++)
        copy[i] = (char)((unsigned char)text[i] < ' ' || text[i] == 0x7F ? '?' : text[i]);
    for (size_t at = 0; (at += utf8_valid_prefix((struct span){copy + at, size - at})) < size;)
        copy[at] = '?';
    copy[size] = '\0';
    return copy;
}

static json_t *field_value(const struct log_field *field) {
    char copy[PRINTABLE_SIZE];
    if (field->text)
        return json_string(printable(field->text, copy));
    json_int_t whole = (json_int_t)field->number;
    return (double)whole == field->number ? json_integer(whole) : json_real(field->number);
}

static void format_time(char *text, size_t size) {
    struct timespec now;
    struct tm parts;
    clock_gettime(CLOCK_REALTIME, &now);
    size_t length = strftime(text, size, "%FT%T", gmtime_r(&now.tv_sec, &parts));
    snprintf(text + length, size - length, ".%03dZ", (int)(now.tv_nsec / 1000000));
}

/* In either format, jansson quotes the fields. A line that is too long gives LINE_SIZE or more, and a failure 0. */
static size_t format_line(char line[LINE_SIZE], const char *level, const char *message, const struct log_field *fields,
                          size_t count) {
    const size_t flags = JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9);
    char time[32];
    char copy[PRINTABLE_SIZE];
    format_time(time, sizeof time);
    if (journal.format == LOG_JSON) {
        json_t *object = json_pack("{ss ss ss}", "time", time, "level", level, "message", printable(message, copy));
        for (size_t i = 0; i < count; i++)
            json_object_set_new(object, fields[i].name, field_value(&fields[i]));
        return json_dumpb(object, line, LINE_SIZE, flags);
    }
    size_t size = (size_t)snprintf(line, LINE_SIZE, "%s %s %s", time, level, printable(message, copy));
    for (size_t i = 0; i < count && size < LINE_SIZE; i++) {
        size += (size_t)snprintf(line + size, LINE_SIZE - size, " %s=", fields[i].name);
        if (size < LINE_SIZE)
            size += json_dumpb(field_value(&fields[i]), line + size, LINE_SIZE - size, flags);
    }
    return size;
}

static void emit(const char *level, const char *message, const struct log_field *fields, size_t count) {
    char line[LINE_SIZE];
    struct arena arena = {.memory = &(struct memory){0}};
    struct json_scope scope;
    struct error ignored;
    json_begin(&scope, &arena);
    size_t size = format_line(line, level, message, fields, count);
    bool is_whole = json_end(&scope, &ignored) && size > 0 && size < LINE_SIZE;
    arena_release(&arena);
    if (!is_whole) {
        pthread_mutex_lock(&journal.lock);
        journal.dropped++;
        pthread_mutex_unlock(&journal.lock);
        return;
    }
    line[size] = '\n';
    submit(line, size + 1);
}

#define DEFINE_LEVEL(level)                                                                                            \
    void log_##level(const char *format, ...) {                                                                        \
        char message[PRINTABLE_SIZE];                                                                                  \
        va_list arguments;                                                                                             \
        va_start(arguments, format);                                                                                   \
        vsnprintf(message, sizeof message, format, arguments);                                                         \
        va_end(arguments);                                                                                             \
        emit(#level, message, NULL, 0);                                                                                \
    }

DEFINE_LEVEL(info)
DEFINE_LEVEL(warning)
DEFINE_LEVEL(error)

void log_fields(const char *message, const struct log_field *fields, size_t count) {
    emit("info", message, fields, count);
}

void log_set_format(enum log_format format) {
    journal.format = format;
}

enum log_format log_get_format(void) {
    return journal.format;
}

bool log_start(struct error *err) {
    pthread_mutex_lock(&journal.lock);
    int failure = pthread_create(&journal.writer, NULL, run_writer, NULL);
    journal.running = !failure;
    pthread_mutex_unlock(&journal.lock);
    return !failure || fail(err, ERROR_SYSTEM, "cannot start the log's thread: %s", strerror(failure));
}

void log_stop(void) {
    pthread_mutex_lock(&journal.lock);
    bool was_running = journal.running;
    journal.running = false;
    pthread_cond_signal(&journal.changed);
    pthread_mutex_unlock(&journal.lock);
    if (was_running)
        join_within(journal.writer, 1); /* A reader that has stalled must not keep the process alive. */
}

size_t log_dropped_lines(void) {
    pthread_mutex_lock(&journal.lock);
    size_t dropped = journal.dropped;
    pthread_mutex_unlock(&journal.lock);
    return dropped;
}
