#include "server/metrics.h"

#include <stdarg.h>
#include <stdio.h>
#include <xxhash.h>

static const unsigned STATUSES[] = {200, 400, 401, 404, 405, 408, 409, 413, 422, 431, STATUS_CLIENT_GONE, 503, 500};

static const uint64_t BUCKET_MICROSECONDS[] = {25,    50,    100,    250,    500,    1000,    2500,    5000,    10000,
                                               25000, 50000, 100000, 250000, 500000, 1000000, 2500000, 10000000};

/* A series is one array of counters, so that summing series is one loop. A histogram is a count for each bucket, one
 * for the rest, and the sum in nanoseconds. */
enum {
    BUCKETS = COUNT_OF(BUCKET_MICROSECONDS),
    HISTOGRAM_SUM = BUCKETS + 1,

    ROWS = 0,
    TOKENS,
    UNKNOWN_TOKENS,
    TRUNCATED_ROWS,
    PADDING,
    BY_STATUS,
    DURATION = BY_STATUS + COUNT_OF(STATUSES),
    WAIT = DURATION + HISTOGRAM_SUM + 1,
    COUNTERS = WAIT + HISTOGRAM_SUM + 1,
};

static const struct {
    const char *name, *help;
} PLAIN_COUNTERS[] = {
    [ROWS] = {"tokserve_rows_total", "Rows answered."},
    [TOKENS] = {"tokserve_tokens_total", "Tokens answered, without padding."},
    [UNKNOWN_TOKENS] = {"tokserve_unknown_tokens_total", "Tokens that were not in the vocabulary."},
    [TRUNCATED_ROWS] = {"tokserve_truncated_rows_total", "Rows that lost text to truncation."},
    [PADDING] = {"tokserve_padding_tokens_total", "Places that were filled with padding."},
};

struct series {
    struct series *next;
    const char *pipeline;
    _Atomic uint64_t counters[COUNTERS];
};

struct total {
    const char *pipeline; /* Escaped as a label's value. */
    uint64_t counters[COUNTERS];
};

static size_t chain_of(const char *pipeline) {
    return XXH3_64bits(pipeline, strlen(pipeline)) % TALLY_CHAINS;
}

static struct series *find_series(const struct tally *tally, const char *pipeline) {
    struct series *series = tally->chains[chain_of(pipeline)];
    while (series && strcmp(series->pipeline, pipeline) != 0)
        series = series->next;
    return series;
}

static struct series *add_series(struct tally *tally, const char *pipeline) {
    struct error ignored;
    struct series *series = arena_zalloc(&tally->arena, 1, sizeof *series, &ignored);
    if (!series)
        return NULL;
    series->pipeline = arena_copy(&tally->arena, span_of(pipeline), &ignored);
    if (!series->pipeline)
        return NULL;
    size_t chain = chain_of(pipeline);
    series->next = tally->chains[chain];
    tally->chains[chain] = series;
    return series;
}

/* With one writer, a load and a store are enough. */
static void add(_Atomic uint64_t *counter, uint64_t amount) {
    atomic_store_explicit(counter, atomic_load_explicit(counter, memory_order_relaxed) + amount, memory_order_relaxed);
}

static void observe(_Atomic uint64_t *histogram, uint64_t nanoseconds) {
    size_t bucket = 0;
    while (bucket < BUCKETS && nanoseconds > BUCKET_MICROSECONDS[bucket] * 1000)
        bucket++;
    add(&histogram[bucket], 1);
    add(&histogram[HISTOGRAM_SUM], nanoseconds);
}

void tally_record(struct tally *tally, const struct observation *observation) {
    struct series *series = find_series(tally, observation->pipeline);
    if (!series)
        series = add_series(tally, observation->pipeline);
    if (!series)
        return;
    _Atomic uint64_t *counters = series->counters;
    size_t status = 0;
    while (status < COUNT_OF(STATUSES) - 1 && STATUSES[status] != observation->status)
        status++;
    add(&counters[BY_STATUS + status], 1);
    observe(&counters[DURATION], observation->duration);
    observe(&counters[WAIT], observation->wait);
    add(&counters[ROWS], observation->counts.rows);
    add(&counters[TOKENS], observation->counts.tokens);
    add(&counters[UNKNOWN_TOKENS], observation->counts.unknown_tokens);
    add(&counters[TRUNCATED_ROWS], observation->counts.truncated_rows);
    add(&counters[PADDING], observation->counts.padding);
}

static PRINTF_LIKE(2) void print(struct exposition *out, const char *format, ...) {
    /* Formatting is most of a scrape's time, so a line is formatted again only if it did not fit. */
    for (size_t size = 0; !out->failed;) {
        out->failed = !vector_reserve(out->arena, &out->text, size + 1, out->err);
        if (out->failed)
            return;
        size_t room = out->text.capacity - out->text.count;
        va_list arguments;
        va_start(arguments, format);
        size = (size_t)vsnprintf(out->text.data + out->text.count, room, format, arguments);
        va_end(arguments);
        if (size < room) {
            out->text.count += size;
            return;
        }
    }
}

static const char *escaped(struct exposition *out, const char *value) {
    char *copy = out->failed ? NULL : arena_zalloc(out->arena, strlen(value) + 1, 2, out->err);
    out->failed = !copy;
    for (char *end = copy; copy && *value; value++) {
        if (strchr("\\\"\n", *value))
            *end++ = '\\';
        *end++ = (char)(*value == '\n' ? 'n' : *value);
    }
    return copy ? copy : "";
}

void expose_family(struct exposition *out, const char *name, const char *type, const char *help) {
    out->family = name;
    print(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name, type);
}

void expose_sample(struct exposition *out, const char *label, const char *label_value, double value) {
    if (label)
        print(out, "%s{%s=\"%s\"} %.15g\n", out->family, label, escaped(out, label_value), value);
    else
        print(out, "%s %.15g\n", out->family, value);
}

static void expose_statuses(struct exposition *out, const struct total *total) {
    for (size_t i = 0; i < COUNT_OF(STATUSES); i++)
        if (i == 0 || total->counters[BY_STATUS + i] > 0)
            print(out, "%s{pipeline=\"%s\",status=\"%u\"} %ju\n", out->family, total->pipeline, STATUSES[i],
                  (uintmax_t)total->counters[BY_STATUS + i]);
}

static void expose_histogram(struct exposition *out, const char *pipeline, const uint64_t *histogram) {
    uintmax_t count = 0;
    for (size_t i = 0; i < BUCKETS; i++) {
        count += histogram[i];
        print(out, "%s_bucket{pipeline=\"%s\",le=\"%g\"} %ju\n", out->family, pipeline,
              (double)BUCKET_MICROSECONDS[i] / 1e6, count);
    }
    count += histogram[BUCKETS];
    print(out, "%s_bucket{pipeline=\"%s\",le=\"+Inf\"} %ju\n", out->family, pipeline, count);
    print(out, "%s_sum{pipeline=\"%s\"} %.9f\n", out->family, pipeline, (double)histogram[HISTOGRAM_SUM] / 1e9);
    print(out, "%s_count{pipeline=\"%s\"} %ju\n", out->family, pipeline, count);
}

static void expose_totals(struct exposition *out, const struct total *totals, size_t count) {
    expose_family(out, "tokserve_requests_total", "counter", "Requests, by HTTP status; 499 if the client left first.");
    for (size_t i = 0; i < count; i++)
        expose_statuses(out, &totals[i]);
    expose_family(out, "tokserve_request_duration_seconds", "histogram",
                  "From a request's first line to its reply's last byte.");
    for (size_t i = 0; i < count; i++)
        expose_histogram(out, totals[i].pipeline, &totals[i].counters[DURATION]);
    expose_family(out, "tokserve_queue_duration_seconds", "histogram", "How long requests waited for their turn.");
    for (size_t i = 0; i < count; i++)
        expose_histogram(out, totals[i].pipeline, &totals[i].counters[WAIT]);
    for (size_t counter = 0; counter < COUNT_OF(PLAIN_COUNTERS); counter++) {
        expose_family(out, PLAIN_COUNTERS[counter].name, "counter", PLAIN_COUNTERS[counter].help);
        for (size_t i = 0; i < count; i++)
            if (totals[i].pipeline[0])
                print(out, "%s{pipeline=\"%s\"} %ju\n", out->family, totals[i].pipeline,
                      (uintmax_t)totals[i].counters[counter]);
    }
}

void expose_tallies(struct exposition *out, const struct tally *const *tallies, size_t tally_count,
                    const char *const *pipelines, size_t pipeline_count) {
    struct total *totals = out->failed ? NULL : arena_zalloc(out->arena, pipeline_count, sizeof *totals, out->err);
    out->failed = !totals;
    if (!totals)
        return;
    for (size_t i = 0; i < pipeline_count; i++) {
        totals[i].pipeline = escaped(out, pipelines[i]);
        for (size_t t = 0; t < tally_count; t++) {
            const struct series *series = find_series(tallies[t], pipelines[i]);
            for (size_t counter = 0; series && counter < COUNTERS; counter++)
                totals[i].counters[counter] += series->counters[counter];
        }
    }
    expose_totals(out, totals, pipeline_count);
}
