#include "lib/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct file_stamp stamp_of(const struct stat *status) {
    uint64_t changed_ns = (uint64_t)status->st_mtim.tv_sec * 1000000000U + (uint64_t)status->st_mtim.tv_nsec;
    return (struct file_stamp){status->st_dev, status->st_ino, (uint64_t)status->st_size, changed_ns};
}

struct file_stamp file_stamp(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? stamp_of(&status) : (struct file_stamp){0};
}

static bool read_all(int descriptor, struct arena *arena, struct span *content, struct file_stamp *stamp,
                     struct error *err) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return fail(err, ERROR_SYSTEM, "%s", strerror(errno));
    *stamp = stamp_of(&status);
    byte_vector bytes = {0};
    for (ssize_t got = 1; got != 0; bytes.count += (size_t)got) {
        if (!vector_reserve(arena, &bytes, bytes.count ? 1 : stamp->size + 1, err))
            return false;
        got = TEMP_FAILURE_RETRY(read(descriptor, bytes.data + bytes.count, bytes.capacity - bytes.count - 1));
        if (got < 0)
            return fail(err, ERROR_SYSTEM, "%s", strerror(errno));
    }
    bytes.data[bytes.count] = '\0';
    *content = bytes_span(&bytes);
    if (S_ISREG(status.st_mode) && fstat(descriptor, &status) == 0 &&
        (stamp_of(&status).changed_ns != stamp->changed_ns || bytes.count != stamp->size))
        return fail(err, ERROR_INVALID_FILE, "the file changed while it was being read");
    return true;
}

static bool remember(struct file_log *log, struct file_record record, struct span content, struct error *err) {
    digest_add(&record.digest, content);
    record.path = arena_copy(log->arena, span_of(record.path), err);
    return record.path && vector_push(log->arena, &log->records, err, record);
}

bool file_read_optional(struct file_log *log, struct arena *arena, const char *path, struct span *content,
                        struct error *err) {
    *content = (struct span){0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 && errno != ENOENT)
        return fail(err, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    struct file_record record = {.path = path, .present = descriptor >= 0};
    if (record.present) {
        bool complete = read_all(descriptor, arena, content, &record.stamp, err);
        close(descriptor);
        if (!complete && log)
            remember(log, record, SPAN(""), &(struct error){0}); /* So that its next change is noticed. */
        if (!complete)
            return fail_in(err, "%s", path);
    }
    return !log || remember(log, record, *content, err);
}

bool file_read(struct file_log *log, struct arena *arena, const char *path, struct span *content, struct error *err) {
    if (!file_read_optional(log, arena, path, content, err))
        return false;
    return content->data || fail(err, ERROR_NOT_FOUND, "%s: no such file", path);
}

bool file_replace(const char *path, struct span content, struct error *err) {
    char draft[PATH_MAX + 32];
    snprintf(draft, sizeof draft, "%s.%016" PRIx64 ".incomplete", path, random_seed());
    FILE *file = fopen(draft, "wxe");
    if (!file)
        return fail(err, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    bool written = (content.size == 0 || fwrite(content.data, content.size, 1, file) == 1) && fflush(file) == 0 &&
                   fsync(fileno(file)) == 0;
    if (fclose(file) == 0 && written && rename(draft, path) == 0)
        return true;
    error_set(err, ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    unlink(draft);
    return false;
}
