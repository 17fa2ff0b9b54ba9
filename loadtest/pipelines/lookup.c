/* Times the lookup op alone, on batches that are in memory as Keras's are: bench-lookup VOCABULARY BATCHES ROWS.
 * A batch is its two-letter tokens end to end. Each row gets the mask behind it, and the first batch is not timed. */
#include "lib/base/json.h"
#include "lib/pipeline/pipeline.h"
#include "lib/vocab/vocabulary.h"
#include "loadtest/tools/clock.h"
#include "loadtest/tools/records.h"

#include <stdio.h>
#include <stdlib.h>

enum { TOKEN_SIZE = 2 };

static const struct pipeline *load_pipeline(const char *path, struct arena *arena, struct error *err) {
    const json_t *masked = json_parse(arena, SPAN("{\"mask_token\": \"\"}"), 0, err);
    const json_t *settings =
        json_parse(arena, SPAN("{\"inputs\": {\"text\": \"string[]\"}, \"steps\": \"lookup('pairs')\"}"), 0, err);
    struct named_vocabulary pairs = {"pairs",
                                     masked && settings ? vocabulary_load(masked, path, NULL, arena, err) : NULL};
    struct pipeline_description description = {"lookup", settings, .vocabularies = &pairs, .vocabulary_count = 1};
    return pairs.vocabulary ? pipeline_build(&description, arena, err) : NULL;
}

static bool make_column(struct span batch, size_t rows, struct column *column, struct arena *arena, struct error *err) {
    size_t length = batch.size / TOKEN_SIZE / rows + 1;
    size_t *offsets = arena_zalloc(arena, rows + 1, sizeof *offsets, err);
    struct span *tokens = offsets ? arena_alloc(arena, rows * length, sizeof *tokens, err) : NULL;
    *column = (struct column){.rows = rows, .offsets = offsets, .width = 1, .strings = tokens};
    for (size_t row = 0; tokens && row < rows; row++) {
        for (size_t i = 1; i < length; i++, batch.data += TOKEN_SIZE)
            *tokens++ = (struct span){batch.data, TOKEN_SIZE};
        *tokens++ = (struct span){batch.data, 0};
        offsets[row + 1] = offsets[row] + length;
    }
    return tokens;
}

static bool run_batches(const struct pipeline *pipeline, const struct column *columns, size_t count,
                        struct memory *memory, struct error *err) {
    bool ran = true;
    for (size_t i = 0; ran && i < count; i++) {
        struct arena arena = {.memory = memory};
        struct run run = {.arena = &arena, .parameters = pipeline->parameters, .rows = columns[i].rows};
        struct column ids;
        ran = pipeline_run(pipeline, &columns[i], 1, &run, &ids, err) &&
              (run.counts.unknown_tokens == 0 || fail(err, ERROR_INVALID_INPUT, "a token was not found"));
        arena_release(&arena);
    }
    return ran;
}

static bool measure(char **arguments, struct arena *arena, struct error *err) {
    const struct pipeline *pipeline = load_pipeline(arguments[0], arena, err);
    record_list batches = {0};
    if (!pipeline || !records_read(arguments[1], arena, &batches, err))
        return false;
    struct column *columns = arena_alloc(arena, batches.count, sizeof *columns, err);
    for (size_t i = 0; columns && i < batches.count; i++)
        if (!make_column(batches.data[i], strtoul(arguments[2], NULL, 10), &columns[i], arena, err))
            return false;
    if (!columns || !run_batches(pipeline, columns, 1, arena->memory, err))
        return false;
    double started = clock_seconds(CLOCK_MONOTONIC);
    double cpu_started = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    if (!run_batches(pipeline, columns + 1, batches.count - 1, arena->memory, err))
        return false;
    printf("{\"perf_counter\": %.9f, \"process_time\": %.9f}\n", clock_seconds(CLOCK_MONOTONIC) - started,
           clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - cpu_started);
    return true;
}

int main(int argc, char **argv) {
    struct memory memory = {0};
    struct arena arena = {.memory = &memory};
    struct error err;
    bool measured = argc == 4 ? measure(argv + 1, &arena, &err)
                              : fail(&err, ERROR_BAD_REQUEST, "usage: bench-lookup VOCABULARY BATCHES ROWS");
    if (!measured)
        fprintf(stderr, "bench-lookup: %s\n", err.message);
    arena_release(&arena);
    return !measured;
}
