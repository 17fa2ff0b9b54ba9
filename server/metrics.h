/* Counts of requests, by pipeline. Each event loop writes a tally of its own, so counting takes no lock and no shared
 * cache line; any thread may read them all. */
#pragma once

#include "proto/exchange.h"

/* As nginx does, for a client that left before its reply. */
enum { STATUS_CLIENT_GONE = 499 };

enum { TALLY_CHAINS = 256 };

struct tally {
    struct arena arena;
    struct series *_Atomic chains[TALLY_CHAINS]; /* By the hash of the name. They only grow, so readers need no lock. */
};

struct observation {
    const char *pipeline; /* "" if the request named none that exists. */
    unsigned status;
    uint64_t duration, wait; /* In nanoseconds: from the first line to the last byte, and for its turn. */
    struct reply_counts counts;
};

void tally_record(struct tally *tally, const struct observation *observation);

/* Writes Prometheus's text format. After a failure it writes nothing more, so only the end needs a check. */
struct exposition {
    struct arena *arena;
    struct error *err;
    bool failed;
    byte_vector text;
    const char *family;
};

void expose_family(struct exposition *out, const char *name, const char *type, const char *help);

/* A sample of the latest family, with one label unless `label` is NULL. */
void expose_sample(struct exposition *out, const char *label, const char *label_value, double value);

/* The families that tallies hold, summed, for each of the `pipelines`. */
void expose_tallies(struct exposition *out, const struct tally *const *tallies, size_t tally_count,
                    const char *const *pipelines, size_t pipeline_count);
