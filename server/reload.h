/* Keeps a server's registry current. A thread of its own loads again when asked, and when the files behind the registry
 * have changed and settled. A load that fails leaves the old registry serving. Outcomes go to the log. */
#pragma once

#include "server/registry.h"

struct reloader;

struct reload_status {
    uint64_t successes, failures; /* The first load is not counted. */
    struct error last_error;      /* ERROR_NONE unless the latest reload failed. */
};

/* Does the first load on the calling thread, then starts watching. `options` and `memory` outlive the reloader. */
MUST_USE struct reloader *reloader_start(const struct registry_options *options, struct memory *memory,
                                         struct error *err);

/* Waits for a load in progress, and frees the reloader. References to its registries stay good. False if the load
 * outlasts `seconds`: it then still uses `options` and `memory`. */
MUST_USE bool reloader_stop(struct reloader *reloader, unsigned seconds);

/* Any thread may call the rest, but not a signal handler. None of them waits for a load. */

/* The current registry, with a reference that the caller gives back by `registry_release`. */
const struct registry *reloader_acquire(struct reloader *reloader);

/* Asks for a reload, as SIGHUP does. */
void reloader_request(struct reloader *reloader);

struct reload_status reloader_status(struct reloader *reloader);
