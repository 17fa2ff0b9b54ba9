/* How --memory-limit is shared out.
 *
 *     all ─┬─ set aside at start: the program, the allocator's slack, every connection, and each loop's share
 *          ├─ models, loads in progress included
 *          ├─ word caches
 *          ├─ a loop's small requests: they use its share first, so large ones cannot crowd them out
 *          └─ large requests
 *
 * A request has an account of its own, whose limit is what the models leave: passing it is a 413. Finding `all` full
 * is a 503. Nothing ever waits for memory. */
#pragma once

#include "lib/base/memory.h"

#include <stdint.h>

struct settings;

enum {
    /* libmicrohttpd holds a request's headers in this much, and clears it all after every request. */
    CONNECTION_BUFFER_SIZE = 16384,
    CONNECTION_COST = CONNECTION_BUFFER_SIZE + 2048,
};

struct budget {
    struct memory all, models, caches, large;
    size_t set_aside, loop_share;
    size_t models_lowest;        /* Since the last reload: what they hold with no load in progress. */
    atomic_size_t request_limit; /* The most that one request could ever be given. */
    _Atomic uint64_t crowded_until, tidy_at;
    int resident_file;
};

/* Also tunes malloc, so call it before any thread starts. */
MUST_USE bool budget_open(struct budget *budget, const struct settings *settings, struct error *err);
void budget_close(struct budget *budget);

/* Called once the models are loaded, and then a few times a second, by one thread. */
void budget_review(struct budget *budget, bool reloaded);

/* Makes `account` a large request's, if there is room now for it to grow by `more` bytes and then do its work. */
MUST_USE bool budget_admit(struct budget *budget, struct memory *account, size_t more, struct error *err);

/* A large request ran out of memory after it was admitted. */
void budget_note_shortage(struct budget *budget);

/* Whether a finished request's memory may be freed a little later, without making the next one like it fail. */
bool budget_can_spare(const struct budget *budget, const struct memory *account);

/* Call after freeing a large request's memory. */
void budget_note_release(struct budget *budget);

size_t budget_resident(const struct budget *budget);
