#include "server/http/report.h"

#include "server/http/loop.h"
#include "server/log.h"
#include "server/version.h"

#include <stdio.h>
#include <time.h>

static void expose_one(struct exposition *out, const char *name, const char *type, const char *help, double value) {
    expose_family(out, name, type, help);
    expose_sample(out, NULL, NULL, value);
}

static bool expose_requests(struct exposition *out, const struct service *service, const struct registry *registry) {
    const struct tally **tallies = arena_alloc(out->arena, service->settings.workers, sizeof *tallies, out->err);
    const char **names = tallies ? arena_alloc(out->arena, registry->entry_count + 1, sizeof *names, out->err) : NULL;
    if (!names)
        return false;
    for (size_t i = 0; i < service->settings.workers; i++)
        tallies[i] = &service->loops[i].tally;
    for (size_t i = 0; i < registry->entry_count; i++)
        names[i] = registry->entries[i].name;
    names[registry->entry_count] = "";
    expose_tallies(out, tallies, service->settings.workers, names, registry->entry_count + 1);
    return true;
}

static void expose_load(struct exposition *out, const struct service *service) {
    expose_family(out, "tokserve_connections", "gauge", "Open connections, by event loop.");
    for (size_t i = 0; i < service->settings.workers; i++) {
        char number[24];
        snprintf(number, sizeof number, "%zu", i);
        expose_sample(out, "loop", number, (double)service->loops[i].sockets);
    }
    expose_one(out, "tokserve_evicted_connections_total", "counter", "Stalled connections closed to seat new ones.",
               (double)service->evictions);
    expose_one(out, "tokserve_queued_requests", "gauge", "Requests that wait for a worker.", (double)service->queued);
}

static void expose_reloads(struct exposition *out, struct reloader *reloader) {
    struct reload_status status = reloader_status(reloader);
    expose_family(out, "tokserve_reloads_total", "counter", "Reloads, by result.");
    expose_sample(out, "result", "success", (double)status.successes);
    expose_sample(out, "result", "failure", (double)status.failures);
    expose_one(out, "tokserve_last_reload_failed", "gauge", "1 while a failed reload leaves old pipelines serving.",
               status.last_error.code != ERROR_NONE);
}

static void expose_memory(struct exposition *out, const struct budget *budget) {
    expose_family(out, "tokserve_memory_bytes", "gauge", "Memory counted against the limit, by use.");
    expose_sample(out, "use", "set_aside", (double)budget->set_aside);
    expose_sample(out, "use", "models", (double)budget->models.used);
    expose_sample(out, "use", "caches", (double)budget->caches.used);
    expose_sample(out, "use", "large_requests", (double)budget->large.used);
    expose_one(out, "tokserve_memory_limit_bytes", "gauge", "The memory limit.", (double)budget->all.limit);
}

static void expose_process(struct exposition *out, const struct service *service) {
    expose_one(out, "process_resident_memory_bytes", "gauge", "Resident memory.",
               (double)budget_resident(&service->budget));
    expose_one(out, "process_cpu_seconds_total", "counter", "User and system CPU time.",
               (double)clock() / CLOCKS_PER_SEC);
    expose_one(out, "tokserve_dropped_log_lines_total", "counter", "Log lines dropped because their reader was slow.",
               (double)log_dropped_lines());
    expose_family(out, "tokserve_build_info", "gauge", "Always 1.");
    expose_sample(out, "version", TOKSERVE_VERSION, 1);
}

bool report_metrics(struct service *service, const struct registry *registry, struct arena *arena, struct span *text,
                    struct error *err) {
    struct exposition out = {.arena = arena, .err = err};
    if (!expose_requests(&out, service, registry))
        return false;
    expose_load(&out, service);
    expose_reloads(&out, service->reloader);
    expose_memory(&out, &service->budget);
    expose_process(&out, service);
    *text = bytes_span(&out.text);
    return !out.failed;
}
