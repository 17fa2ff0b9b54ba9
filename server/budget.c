#include "server/budget.h"

#include "lib/base/size.h"
#include "server/clock.h"
#include "server/settings.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MIB = 1 << 20,
    PROGRAM_SIZE = 16 * MIB, /* Code, libraries and stacks. */
    MAX_SLACK = 256 * MIB,
    MAX_KEPT_BY_THREAD = 16 * MIB,
    MAX_LOOP_SHARE = 8 * MIB,
    CROWDED_MS = 10000,
    QUIET_MS = 1000,
    NEGLIGIBLE_SHARE = 64, /* What takes one part in this many keeps no other request from finishing. */
};

/* Freed memory that malloc keeps spares the next request its page faults. `slack` bounds it. */
static void tune_malloc(size_t slack, size_t workers) {
    size_t threads = 2 * workers + 2;
    size_t kept = size_min(slack / threads, MAX_KEPT_BY_THREAD);
    mallopt(M_TRIM_THRESHOLD, (int)kept);
    mallopt(M_MMAP_THRESHOLD, (int)size_max(kept / 4, MIB / 8));
}

bool budget_open(struct budget *budget, const struct settings *settings, struct error *err) {
    size_t limit = settings->memory_limit;
    size_t slack = size_min(limit / 16, MAX_SLACK);
    size_t loop_share = size_min(limit / 16 / settings->workers, MAX_LOOP_SHARE);
    size_t connections = size_mul(settings->max_connections, CONNECTION_COST);
    size_t set_aside = size_add(PROGRAM_SIZE + slack + loop_share * settings->workers, connections);
    if (set_aside >= limit)
        return fail(err, ERROR_BAD_REQUEST,
                    "--memory-limit: %zu MiB leaves nothing for models, since the program and %zu connections need "
                    "%zu MiB",
                    limit / MIB, settings->max_connections, set_aside / MIB + 1);
    *budget = (struct budget){
        .all = {.limit = limit, .used = set_aside},
        .models = {.parent = &budget->all, .limit = limit - set_aside},
        .caches = {.parent = &budget->all, .limit = settings->cache_limit},
        .large = {.parent = &budget->all},
        .set_aside = set_aside,
        .loop_share = loop_share,
        .models_lowest = SIZE_MAX,
        .resident_file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC),
    };
    tune_malloc(slack, settings->workers);
    return true;
}

void budget_close(struct budget *budget) {
    close(budget->resident_file);
}

void budget_review(struct budget *budget, bool reloaded) {
    /* Just after a reload the old models may still be held, so the request limit waits for a later review. */
    budget->models_lowest = size_min(budget->models.used, reloaded ? SIZE_MAX : budget->models_lowest);
    if (reloaded) {
        budget->tidy_at = clock_now();
        return;
    }
    size_t taken = budget->set_aside + budget->models_lowest + budget->caches.used;
    budget->request_limit = size_max(budget->all.limit - size_min(budget->all.limit, taken), budget->loop_share);
    if (budget->tidy_at && clock_now() >= budget->tidy_at) {
        budget->tidy_at = 0;
        malloc_trim(0);
    }
}

/* Work takes several times the memory of its input, so inputs may fill only a quarter of the room. Negligible ones may
 * pass that, or one slow upload would shut them out. If requests run out all the same, they go one at a time for a
 * while: otherwise each could keep the others from ever finishing. */
bool budget_admit(struct budget *budget, struct memory *account, size_t more, struct error *err) {
    size_t room = budget->request_limit;
    size_t others = budget->large.used;
    size_t unused = budget->all.limit - size_min(budget->all.limit, budget->all.used);
    size_t wanted = size_add(account->used, more);
    bool is_alone = others <= room / NEGLIGIBLE_SHARE;
    bool fits = size_add(others, wanted) <= room / 4 || wanted <= unused / NEGLIGIBLE_SHARE;
    bool is_crowded = clock_now() < budget->crowded_until;
    if (!is_alone && (is_crowded || !fits))
        return fail(err, ERROR_OUT_OF_MEMORY, "other requests hold the memory that --memory-limit allows; try again");
    memory_move(account, &budget->large);
    return true;
}

void budget_note_shortage(struct budget *budget) {
    budget->crowded_until = clock_now() + from_ms(CROWDED_MS);
}

bool budget_can_spare(const struct budget *budget, const struct memory *account) {
    return budget->all.used + account->used <= budget->all.limit;
}

void budget_note_release(struct budget *budget) {
    budget->tidy_at = clock_now() + from_ms(QUIET_MS);
    if (budget_resident(budget) > budget->all.used)
        malloc_trim(0);
}

size_t budget_resident(const struct budget *budget) {
    char pages[128] = ""; /* "SIZE RESIDENT ..." */
    if (pread(budget->resident_file, pages, sizeof pages - 1, 0) <= 0)
        return 0;
    return strtoull(pages + strcspn(pages, " "), NULL, 10) * (size_t)getpagesize();
}
