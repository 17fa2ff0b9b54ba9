/* Times the engine in process, as requests use it: an arena and an encoder a call, and the thread's word caches kept.
 * The first quarter of the rows warms it, and the rest is timed. TOKSERVE_CPU chooses the primitives. */
#include "lib/tokenizer/load.h"
#include "loadtest/tools/clock.h"
#include "loadtest/tools/records.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS_PER_CALL = 32, WORD_CACHE_BUDGET = 256 << 20 };

static const char USAGE[] =
    "usage: bench-encode [--offsets] [--ids FILE] [--rounds N] MODEL ROWS\n"
    "  --cpus      only list the values of TOKSERVE_CPU that this machine runs\n"
    "  --offsets   also make offsets, in characters, and word ids\n"
    "  --ids FILE  write the ids of each row there, as a record of int32\n"
    "  --rounds N  do it all N times, each from empty word caches, to give a profiler more samples\n";

struct job {
    const struct tokenizer *tokenizer;
    struct encode_options options;
    struct memory *memory;
    struct word_caches caches;
    record_list rows;
    FILE *ids;
};

static bool write_ids(FILE *file, const struct tokens *tokens, const size_t *start, struct error *err) {
    uint32_t size = (uint32_t)((start[1] - start[0]) * sizeof(int32_t));
    if (!fwrite(&size, sizeof size, 1, file) || (size && !fwrite(tokens->ids.data + *start, size, 1, file)))
        return fail(err, ERROR_SYSTEM, "writing ids: %s", strerror(errno));
    return true;
}

static bool encode_call(struct job *job, size_t first, size_t end, struct error *err) {
    struct arena arena = {.memory = job->memory};
    struct tokens tokens = {0};
    size_t starts[ROWS_PER_CALL + 1] = {0}, rows = end - first;
    struct encoder *encoder = encoder_open(job->tokenizer, &job->options, &job->caches, &arena, err);
    bool ok = encoder != NULL;
    for (size_t row = 0; ok && row < rows; row++) {
        ok = encoder_run_row(encoder, job->rows.data[first + row], &tokens, &starts[row], err);
        starts[row + 1] = tokens.ids.count;
    }
    ok = ok && encoder_catch_up(encoder, &starts[rows], err);
    for (size_t row = 0; ok && job->ids && row < rows; row++)
        ok = write_ids(job->ids, &tokens, &starts[row], err);
    arena_release(&arena);
    return ok;
}

static bool encode_rows(struct job *job, size_t start, size_t end, struct error *err) {
    for (size_t row = start; row < end; row += ROWS_PER_CALL)
        if (!encode_call(job, row, row + ROWS_PER_CALL < end ? row + ROWS_PER_CALL : end, err))
            return false;
    return true;
}

static bool time_round(struct job *job, const char *cpu_name, struct error *err) {
    size_t warm = job->rows.count / 4, bytes = 0;
    for (size_t row = warm; row < job->rows.count; row++)
        bytes += job->rows.data[row].size;

    bool ok = encode_rows(job, 0, warm, err);
    double started = clock_seconds(CLOCK_PROCESS_CPUTIME_ID);
    ok = ok && encode_rows(job, warm, job->rows.count, err);
    double seconds = clock_seconds(CLOCK_PROCESS_CPUTIME_ID) - started;
    if (ok)
        printf("{\"cpu\": \"%s\", \"mb_per_second\": %.2f, \"cache_bytes\": %zu}\n", cpu_name,
               (double)bytes / 1e6 / seconds, (size_t)job->caches.budget->used);
    word_caches_release(&job->caches);
    return ok;
}

static bool run(struct job *job, const char *model, const char *rows, long rounds, struct arena *arena,
                struct error *err) {
    const struct cpu *cpu = cpu_select(getenv("TOKSERVE_CPU"), err);
    const struct loaded_tokenizer *loaded = cpu ? tokenizer_load(model, NULL, cpu, NULL, arena, err) : NULL;
    if (!loaded || !records_read(rows, arena, &job->rows, err))
        return false;
    job->tokenizer = loaded->tokenizer;
    job->options.split_special_tokens = loaded->split_special_tokens;
    for (long round = 0; round < rounds; round++)
        if (!time_round(job, cpu->name, err))
            return false;
    return true;
}

static int list_cpus(void) {
    for (size_t i = 0; cpu_at(i); i++)
        puts(cpu_at(i)->name);
    return 0;
}

int main(int argc, char **argv) {
    static const struct option FLAGS[] = {{"offsets", no_argument, NULL, 'o'},
                                          {"ids", required_argument, NULL, 'i'},
                                          {"rounds", required_argument, NULL, 'r'},
                                          {"cpus", no_argument, NULL, 'c'},
                                          {0}};
    struct memory memory = {0}, cache_budget = {.limit = WORD_CACHE_BUDGET};
    struct job job = {.memory = &memory, .caches = {.budget = &cache_budget}};
    const char *ids_path = NULL;
    long rounds = 1;
    int flag;
    while ((flag = getopt_long(argc, argv, "", FLAGS, NULL)) != -1 && flag != '?') {
        if (flag == 'c')
            return list_cpus();
        if (flag == 'o')
            job.options.spans = job.options.words = true;
        else if (flag == 'i')
            ids_path = optarg;
        else
            rounds = strtol(optarg, NULL, 10);
    }
    if (flag == '?' || argc - optind != 2) {
        fputs(USAGE, stderr);
        return 2;
    }

    struct arena arena = {.memory = &memory};
    struct error err;
    job.ids = ids_path ? fopen(ids_path, "wb") : NULL;
    bool ok = ids_path && !job.ids ? fail(&err, ERROR_SYSTEM, "%s: %s", ids_path, strerror(errno))
                                   : run(&job, argv[optind], argv[optind + 1], rounds, &arena, &err);
    if (job.ids && fclose(job.ids) && ok)
        ok = fail(&err, ERROR_SYSTEM, "%s: %s", ids_path, strerror(errno));
    if (!ok)
        fprintf(stderr, "bench-encode: %s\n", err.message);
    arena_release(&arena);
    return !ok;
}
