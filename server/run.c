/* `tokserve run`. Each worker reads a run of lines, turns it into a reply, and writes that when its turn comes. */
#include "lib/pipeline/pipeline.h"
#include "server/answer.h"
#include "server/commands.h"
#include "server/config.h"
#include "server/line_reader.h"
#include "server/machine.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>
#include <uv.h>

enum { RUN_BYTES = 64 << 10, WORD_CACHE_BYTES = 32 << 20, KEPT_HEAP_BYTES = 32 << 20 };

struct run_options {
    struct registry_options load;
    text_list operands, parameters, outputs;
    const char *format, *file;
    size_t workers;
};

struct stream {
    struct request request; /* All but the body. */
    struct memory cache_budget;

    uv_mutex_t read_lock;
    struct line_reader reader;
    bool knows_format;
    size_t runs_read;

    uv_mutex_t write_lock;
    uv_cond_t turn_passed;
    size_t runs_written;
    bool stopped;
    struct error failure; /* The earliest in the input. */
};

static bool starts_with_json_object(struct lines lines, struct arena *arena) {
    const char *newline = memchr(lines.data, '\n', lines.size);
    struct span first = {lines.data, newline ? (size_t)(newline - lines.data) : lines.size};
    return span_starts_with(first, SPAN("{")) && json_parse(arena, first, JSON_DECODE_INT_AS_REAL, &(struct error){0});
}

/* Returns whether there is a body to run. Whatever happens, `turn` has to be taken. */
static bool read_request(struct stream *stream, struct arena *arena, struct request *request, size_t *turn,
                         struct error *err) {
    struct lines lines;
    uv_mutex_lock(&stream->read_lock);
    bool has_lines = line_reader_next(&stream->reader, RUN_BYTES, arena, &lines, err) && lines.size > 0;
    if (has_lines && !stream->knows_format && starts_with_json_object(lines, arena))
        stream->request.protocol = PROTOCOL_JSON_LINES;
    stream->knows_format = true;
    *request = stream->request;
    *turn = stream->runs_read++;
    uv_mutex_unlock(&stream->read_lock);
    request->body = lines.data;
    request->body_size = lines.size;
    request->lines_before = lines.before;
    return has_lines;
}

/* A reader that has had enough, such as `head`, ends the run without an error. */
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

/* No reply means the end of the input, or a failure. Returns whether to go on. */
static bool take_turn(struct stream *stream, size_t turn, const struct reply *reply, struct error *err) {
    uv_mutex_lock(&stream->write_lock);
    while (stream->runs_written != turn)
        uv_cond_wait(&stream->turn_passed, &stream->write_lock);
    if (!stream->stopped && !(reply && write_reply(reply, err))) {
        stream->stopped = true;
        stream->reader.abandoned = true;
        stream->failure = *err;
    }
    bool goes_on = !stream->stopped;
    stream->runs_written++;
    uv_cond_broadcast(&stream->turn_passed);
    uv_mutex_unlock(&stream->write_lock);
    return goes_on;
}

static void work(void *context) {
    struct stream *stream = context;
    struct memory memory = {0}; /* An account each, since a shared counter would be contended and nothing is limited. */
    struct word_caches caches = {.budget = &stream->cache_budget};
    for (bool goes_on = true; goes_on;) {
        struct arena arena = {.memory = &memory};
        struct error err = {0};
        struct request request;
        size_t turn;
        const struct reply *reply = NULL;
        if (read_request(stream, &arena, &request, &turn, &err) && !(reply = answer(&request, &caches, &arena, &err)))
            error_set(&err, ERROR_INVALID_INPUT, "%s: %s", stream->reader.name, err.message);
        if (reply)
            err.code = ERROR_NONE;
        goes_on = take_turn(stream, turn, reply, &err);
        arena_release(&arena);
    }
    word_caches_release(&caches);
}

static bool run_workers(struct stream *stream, size_t workers, struct arena *arena, struct error *err) {
    uv_thread_t *threads = arena_alloc(arena, workers, sizeof *threads, err);
    if (!threads)
        return false;
    /* Every run needs the memory that the last one freed; returning it to the system costs a page fault a page. */
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP_BYTES);
    stream->cache_budget.limit = workers * WORD_CACHE_BYTES;
    uv_mutex_init(&stream->read_lock);
    uv_mutex_init(&stream->write_lock);
    uv_cond_init(&stream->turn_passed);
    size_t started = 0;
    while (started + 1 < workers && uv_thread_create(&threads[started], work, stream) == 0)
        started++;
    work(stream);
    while (started > 0)
        uv_thread_join(&threads[--started]);
    uv_cond_destroy(&stream->turn_passed);
    uv_mutex_destroy(&stream->write_lock);
    uv_mutex_destroy(&stream->read_lock);
    *err = stream->failure;
    return err->code == ERROR_NONE;
}

static void append_names(json_t *array, const char *names) {
    for (size_t size; *names; names += size + (names[size] == ',')) {
        size = strcspn(names, ",");
        json_array_append_new(array, json_stringn_nocheck(names, size));
    }
}

/* The flags, as the `parameters` and `outputs` of a request. */
static bool print_request_options(const struct run_options *options, struct arena *arena, struct span *text,
                                  struct error *err) {
    struct json_scope scope;
    json_begin(&scope, arena);
    json_t *parameters = json_object(), *outputs = options->outputs.count > 0 ? json_array() : NULL;
    for (size_t i = 0; i < options->outputs.count; i++)
        append_names(outputs, options->outputs.data[i]);
    const json_t *request = json_pack("{sOsO*}", "parameters", parameters, "outputs", outputs);
    if (!json_end(&scope, err))
        return false;
    for (size_t i = 0; i < options->parameters.count; i++)
        if (!assign_json(parameters, options->parameters.data[i], arena, err))
            return fail_in(err, "--parameter");
    return json_print(arena, request, JSON_COMPACT, text, err) || fail_in(err, "--outputs");
}

static bool choose_format(const struct run_options *options, struct stream *stream, struct error *err) {
    static const char *const FORMATS[] = {"auto", "lines", "jsonl", NULL};
    if (name_index(span_of(options->format), FORMATS) < 0)
        return fail(err, ERROR_BAD_REQUEST, "--format: expected auto, lines or jsonl, got \"%s\"", options->format);
    struct span name = span_of(stream->reader.name);
    bool is_auto = strcmp(options->format, "auto") == 0;
    bool is_json = is_auto ? span_ends_with(name, SPAN(".jsonl")) || span_ends_with(name, SPAN(".ndjson"))
                           : strcmp(options->format, "jsonl") == 0;
    stream->request.protocol = is_json ? PROTOCOL_JSON_LINES : PROTOCOL_LINES;
    stream->knows_format = !is_auto;
    return true;
}

static bool run_stream(const struct run_options *options, const struct registry *registry, struct arena *arena,
                       struct error *err) {
    if (registry->entry_count > 1)
        return fail(err, ERROR_BAD_REQUEST, "there are %zu pipelines; choose one, as in --pipeline %s",
                    registry->entry_count, registry->entries[0].name);
    struct stream *stream = arena_zalloc(arena, 1, sizeof *stream, err);
    if (!stream)
        return false;
    stream->request = (struct request){.pipeline = registry->entries[0].pipeline, .cpu = registry->cpu};
    if (!line_reader_open(&stream->reader, options->file, arena, err) || !choose_format(options, stream, err) ||
        !print_request_options(options, arena, &stream->request.options, err))
        return false;

    /* A run of no lines finds a wrong flag before any input is waited for. */
    if (!answer(&stream->request, NULL, arena, err))
        return fail(err, ERROR_BAD_REQUEST, "%s", err->message);
    return run_workers(stream, options->workers, arena, err);
}

static bool place_operands(struct run_options *options, struct arena *arena, struct error *err) {
    size_t next = 0;
    bool needs_model = !options->load.config && options->load.models.count == 0;
    if (needs_model && options->operands.count > 0 &&
        !vector_push(arena, &options->load.models, err, options->operands.data[next++]))
        return false;
    if (next < options->operands.count)
        options->file = options->operands.data[next++];
    if (next < options->operands.count)
        return fail(err, ERROR_BAD_REQUEST, "unexpected argument \"%s\": %s", options->operands.data[next],
                    needs_model ? "give one MODEL and one FILE" : "--config or --model already names what to run");
    return true;
}

bool run_command(char **arguments, struct arena *arena, struct error *err) {
    struct run_options options = {.workers = machine_cores("")};
    const struct flag flags[] = {
        {"pipeline", "NAME", "The pipeline to run, if the configuration has several.", .text = &options.load.only},
        {"parameter", "KEY=VALUE", "A request parameter, such as truncation=true.", .list = &options.parameters},
        {"outputs", "NAME,...", "The outputs, such as default,offset_mapping.", .list = &options.outputs},
        {"format", "auto|lines|jsonl", "auto means jsonl for a .jsonl file, or if the first line is a JSON object.",
         "auto", .text = &options.format},
        {"workers", "N", "Threads. Default: the CPU quota, or the cores up to 8.", .count = &options.workers,
         .minimum = 1},
        REGISTRY_FLAGS(&options.load),
    };
    const struct syntax syntax = {
        "run",
        "[MODEL | --config FILE --pipeline NAME] [FILE] [FLAGS]",
        "Reads a row from each line of FILE or standard input, and writes a JSON object of its outputs, in order.",
        flags,
        COUNT_OF(flags),
        &options.operands,
    };
    if (!flags_parse(&syntax, arguments, arena, err) || !place_operands(&options, arena, err))
        return false;
    const struct registry *registry = registry_load(&(struct registry_load){&options.load, arena->memory}, err);
    bool succeeded = registry && run_stream(&options, registry, arena, err);
    registry_release(registry);
    return succeeded;
}
