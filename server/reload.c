/* Changes are found by polling `stat`, which follows links and so sees a ConfigMap's swap, and works on network file
 * systems, where notifications do not. */
#include "server/reload.h"

#include "server/clock.h"
#include "server/log.h"

#include <malloc.h>
#include <uv.h>

enum { POLL_NS = 500 * 1000 * 1000, SETTLE_POLLS = 3, RETRY_POLLS = 20 };

/* The files that one load consulted, with their stamps as last seen. */
struct watch {
    struct arena arena;
    struct file_log log;
};

struct reloader {
    const struct registry_options *options;
    struct memory *memory;
    uv_thread_t thread;

    /* The thread's own. */
    struct watch serving, attempted;
    unsigned polls_left; /* Until the next load; 0 if none is due. */

    uv_mutex_t lock; /* Guards the rest. Only the thread changes `current`. */
    uv_cond_t wake;
    const struct registry *current;
    struct reload_status status;
    bool requested, stopping;
};

static void forget(struct watch *watch) {
    arena_release(&watch->arena);
    watch->log = (struct file_log){.arena = &watch->arena};
}

/* Whether any file differs from the last look. */
static bool look(struct watch *watch) {
    bool changed = false;
    for (size_t i = 0; i < watch->log.records.count; i++) {
        struct file_record *record = &watch->log.records.data[i];
        struct file_stamp now = file_stamp(record->path);
        changed |= memcmp(&now, &record->stamp, sizeof now) != 0;
        record->stamp = now;
    }
    return changed;
}

static const struct registry *load(struct reloader *reloader, struct error *err) {
    forget(&reloader->attempted);
    struct registry_load request = {reloader->options, reloader->memory, reloader->current, &reloader->attempted.log};
    const struct registry *registry = registry_load(&request, err);
    if (registry) {
        forget(&reloader->serving);
        reloader->serving.arena = reloader->attempted.arena;
        reloader->serving.log.records = reloader->attempted.log.records;
        reloader->attempted.arena = (struct arena){.memory = reloader->memory};
        forget(&reloader->attempted);
    }
    return registry;
}

static void reload(struct reloader *reloader) {
    struct error err = {0};
    const struct registry *old = reloader->current, *fresh = load(reloader, &err);

    uv_mutex_lock(&reloader->lock);
    reloader->current = fresh ? fresh : old;
    reloader->status.successes += fresh != NULL;
    reloader->status.failures += fresh == NULL;
    reloader->status.last_error = fresh ? (struct error){0} : err;
    uv_mutex_unlock(&reloader->lock);

    /* A shortage, or trouble at the hub, passes without any file changing. */
    bool may_pass = err.code == ERROR_OUT_OF_MEMORY || err.code == ERROR_SYSTEM;
    reloader->polls_left = !fresh && may_pass ? RETRY_POLLS : 0;
    if (!fresh) {
        log_error("reload failed, so the old pipelines keep serving: %s", err.message);
        return;
    }
    log_info("reloaded %zu pipeline%s", fresh->entry_count, fresh->entry_count == 1 ? "" : "s");
    registry_release(old);
    malloc_trim(0);
}

static bool has_settled(struct reloader *reloader) {
    bool serving_changed = look(&reloader->serving), attempted_changed = look(&reloader->attempted);
    if (serving_changed || attempted_changed) {
        reloader->polls_left = SETTLE_POLLS;
        return false;
    }
    return reloader->polls_left > 0 && --reloader->polls_left == 0;
}

static void watch_files(void *context) {
    struct reloader *reloader = context;
    for (;;) {
        uv_mutex_lock(&reloader->lock);
        if (!reloader->requested && !reloader->stopping)
            uv_cond_timedwait(&reloader->wake, &reloader->lock, POLL_NS);
        bool requested = reloader->requested, stopping = reloader->stopping;
        reloader->requested = false;
        uv_mutex_unlock(&reloader->lock);
        if (stopping)
            return;
        if (has_settled(reloader) || requested)
            reload(reloader);
    }
}

static void free_reloader(struct reloader *reloader) {
    registry_release(reloader->current);
    forget(&reloader->serving);
    forget(&reloader->attempted);
    uv_cond_destroy(&reloader->wake);
    uv_mutex_destroy(&reloader->lock);
    memory_free(reloader);
}

struct reloader *reloader_start(const struct registry_options *options, struct memory *memory, struct error *err) {
    struct reloader *reloader = memory_alloc(memory, sizeof *reloader, err);
    if (!reloader)
        return NULL;
    *reloader = (struct reloader){options, memory, .serving.arena.memory = memory, .attempted.arena.memory = memory};
    uv_mutex_init(&reloader->lock);
    uv_cond_init(&reloader->wake);
    reloader->current = load(reloader, err);
    int failure = reloader->current ? uv_thread_create(&reloader->thread, watch_files, reloader) : 0;
    if (reloader->current && !failure)
        return reloader;
    if (failure)
        error_set(err, ERROR_SYSTEM, "cannot start a thread: %s", uv_strerror(failure));
    free_reloader(reloader);
    return NULL;
}

static void raise_flag(struct reloader *reloader, bool *flag) {
    uv_mutex_lock(&reloader->lock);
    *flag = true;
    uv_cond_signal(&reloader->wake);
    uv_mutex_unlock(&reloader->lock);
}

bool reloader_stop(struct reloader *reloader, unsigned seconds) {
    raise_flag(reloader, &reloader->stopping);
    if (!join_within(reloader->thread, seconds))
        return false;
    free_reloader(reloader);
    return true;
}

const struct registry *reloader_acquire(struct reloader *reloader) {
    uv_mutex_lock(&reloader->lock);
    const struct registry *registry = reloader->current;
    registry_retain(registry);
    uv_mutex_unlock(&reloader->lock);
    return registry;
}

void reloader_request(struct reloader *reloader) {
    raise_flag(reloader, &reloader->requested);
}

struct reload_status reloader_status(struct reloader *reloader) {
    uv_mutex_lock(&reloader->lock);
    struct reload_status status = reloader->status;
    uv_mutex_unlock(&reloader->lock);
    return status;
}
