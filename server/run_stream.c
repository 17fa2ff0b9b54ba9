/* The input is cut into batches of lines, which lie in a ring. A worker reads one and answers it, and then writes every
 * batch that is due, unless another is doing that. So nobody waits for a slower worker until the ring is full. */
#include "server/run_stream.h"

#include "server/answer.h"

#include <ctype.h>
#include <errno.h>
#include <malloc.h>
#include <unistd.h>
#include <uv.h>

enum { BATCH_BYTES = 128 << 10, BATCHES_A_WORKER = 3, WORD_CACHE_BYTES = 32 << 20, KEPT_HEAP_BYTES = 32 << 20 };

struct batch {
    struct memory memory; /* Its own, since nothing is limited and a shared count would be contended. */
    struct arena arena;
    struct request request;
    const struct reply *reply; /* NULL at the end of the input, and on failure. */
    struct error err;
    bool done;
};

struct stream {
    struct stream_plan plan;
    struct memory cache_budget;
    struct batch *ring;
    size_t ring_size;

    uv_mutex_t read_lock;
    size_t batches_read;

    uv_mutex_t lock; /* Guards the rest, and each batch's `done`. */
    uv_cond_t batch_freed;
    size_t batches_written;
    bool writing, stopped;
    struct error failure;
};

/* `{"`, or `[{` for an array of records. Broken JSON counts too, so that it is refused rather than taken for text. */
static bool starts_like_json(struct lines lines) {
    char marks[2] = {0};
    for (size_t at = 0, count = 0; at < lines.size && count < sizeof marks; at++)
        if (!isspace((unsigned char)lines.data[at]))
            marks[count++] = lines.data[at];
    return (marks[0] == '{' && marks[1] == '"') || (marks[0] == '[' && marks[1] == '{');
}

static struct batch *claim_batch(struct stream *stream) {
    uv_mutex_lock(&stream->lock);
    while (!stream->stopped && stream->batches_read - stream->batches_written == stream->ring_size)
        uv_cond_wait(&stream->batch_freed, &stream->lock);
    bool stopped = stream->stopped;
    uv_mutex_unlock(&stream->lock);
    return stopped ? NULL : &stream->ring[stream->batches_read++ % stream->ring_size];
}

/* NULL once the stream has stopped. */
static struct batch *read_batch(struct stream *stream) {
    struct stream_plan *plan = &stream->plan;
    uv_mutex_lock(&stream->read_lock);
    struct batch *batch = claim_batch(stream);
    if (batch) {
        struct lines lines;
        batch->arena.memory = &batch->memory;
        bool was_read = line_reader_next(plan->reader, BATCH_BYTES, &batch->arena, &lines, &batch->err);
        if (plan->detects_json && stream->batches_read == 1 && starts_like_json(lines))
            plan->request.protocol = PROTOCOL_JSON_LINES;
        batch->request = plan->request;
        batch->request.body = lines.data;
        batch->request.body_size = was_read ? lines.size : 0;
        batch->request.lines_before = lines.before;
    }
    uv_mutex_unlock(&stream->read_lock);
    return batch;
}

static void answer_batch(const struct stream_plan *plan, struct batch *batch, struct word_caches *caches) {
    struct error err;
    bool has_lines = batch->request.body_size > 0;
    batch->reply = has_lines ? answer(&batch->request, caches, &batch->arena, &err) : NULL;
    if (!has_lines || batch->reply)
        return;
    bool was_guess = plan->detects_json && batch->request.protocol == PROTOCOL_JSON_LINES;
    error_set(&batch->err, ERROR_INVALID_INPUT, "%s: %s%s", plan->reader->name, err.message,
              was_guess && err.code == ERROR_MALFORMED_JSON ? " (if this is not JSON Lines, give --format lines)" : "");
}

static bool write_reply(const struct reply *reply, struct error *err) {
    for (size_t i = 0; i < reply->piece_count; i++) {
        for (struct span rest = reply->pieces[i]; rest.size > 0;) {
            ssize_t written = TEMP_FAILURE_RETRY(write(STDOUT_FILENO, rest.data, rest.size));
            if (written < 0)
                return errno != EPIPE && fail(err, ERROR_SYSTEM, "standard output: %s", strerror(errno));
            rest = span_slice(rest, (size_t)written, rest.size);
        }
    }
    return true;
}

static void finish_batch(struct stream *stream, struct batch *finished) {
    uv_mutex_lock(&stream->lock);
    finished->done = true;
    while (!stream->writing && !stream->stopped) {
        struct batch *due = &stream->ring[stream->batches_written % stream->ring_size];
        if (!due->done)
            break;
        stream->writing = true;
        uv_mutex_unlock(&stream->lock);
        bool written = due->reply && write_reply(due->reply, &due->err);
        arena_release(&due->arena);
        uv_mutex_lock(&stream->lock);
        stream->writing = due->done = false;
        stream->batches_written++;
        if (!written) {
            stream->failure = due->err;
            stream->stopped = true;
            stream->plan.reader->abandoned = true;
        }
        uv_cond_broadcast(&stream->batch_freed);
    }
    uv_mutex_unlock(&stream->lock);
}

static void work(void *context) {
    struct stream *stream = context;
    struct word_caches caches = {.budget = &stream->cache_budget};
    for (struct batch *batch; (batch = read_batch(stream));) {
        answer_batch(&stream->plan, batch, &caches);
        finish_batch(stream, batch);
    }
    word_caches_release(&caches);
}

bool run_stream(const struct stream_plan *plan, struct arena *arena, struct error *err) {
    struct stream stream = {*plan, .cache_budget.limit = plan->workers * WORD_CACHE_BYTES,
                            .ring_size = plan->workers * BATCHES_A_WORKER};
    stream.ring = arena_zalloc(arena, stream.ring_size, sizeof *stream.ring, err);
    uv_thread_t *threads = stream.ring ? arena_alloc(arena, plan->workers, sizeof *threads, err) : NULL;
    if (!threads)
        return false;
    /* Every batch needs the memory that the last one freed; returning it to the system costs a fault a page. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    uv_mutex_init(&stream.read_lock);
    uv_mutex_init(&stream.lock);
    uv_cond_init(&stream.batch_freed);

    size_t started = 0;
    while (started + 1 < plan->workers && uv_thread_create(&threads[started], work, &stream) == 0)
        started++;
    work(&stream);
    while (started > 0)
        uv_thread_join(&threads[--started]);

    for (size_t i = 0; i < stream.ring_size; i++)
        arena_release(&stream.ring[i].arena);
    uv_cond_destroy(&stream.batch_freed);
    uv_mutex_destroy(&stream.lock);
    uv_mutex_destroy(&stream.read_lock);
    *err = stream.failure;
    return err->code == ERROR_NONE;
}
