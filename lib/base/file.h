/* Reads and writes whole files, and keeps a record of those read for descriptions and reloads. */
#pragma once

#include "lib/base/hash.h"
#include "lib/base/vector.h"

/* Enough of `stat` to notice a change. All zeros for a file that is absent. */
struct file_stamp {
    uint64_t device, inode, size, changed_ns;
};

struct file_record {
    const char *path;
    bool present; /* An optional file that appears later is a change too. */
    struct file_stamp stamp;
    struct digest digest;
};

struct file_log {
    struct arena *arena;
    VECTOR(struct file_record) records;
};

struct file_stamp file_stamp(const char *path);

/* Reads into `arena`, with a NUL behind. Fails if the file changes meanwhile. `log` may be NULL. */
MUST_USE bool file_read(struct file_log *log, struct arena *arena, const char *path, struct span *content,
                        struct error *err);

/* The same, but an absent file gives NULL in `content->data`. */
MUST_USE bool file_read_optional(struct file_log *log, struct arena *arena, const char *path, struct span *content,
                                 struct error *err);

/* Writes a file, or replaces one, so that a reader or a crash finds either all of it or none. */
MUST_USE bool file_replace(const char *path, struct span content, struct error *err);
