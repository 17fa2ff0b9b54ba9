#include "server/http/work.h"

#include "server/clock.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    MEDIUM_MAX = 8 << 20, /* A call that holds more is large. */
    SHORT_QUEUE = 8,      /* Enough to keep an overloaded lane busy. */
};

/* How many calls of a loop run at once. A second medium one fills the gaps between the first one's phases. */
static const size_t LANE_WIDTH[LANE_COUNT] = {[LANE_MEDIUM] = 2, [LANE_LARGE] = 1};

struct task {
    uv_work_t work;
    struct call *call;
    size_t index;
};

/* Reading a large body is one long task. The extra thread serves medium calls while every loop has one. */
static size_t pool_size(const struct service *service) {
    return service->settings.workers + 1;
}

bool work_prepare(struct service *service, struct arena *arena, struct error *err) {
    char size[24];
    snprintf(size, sizeof size, "%zu", pool_size(service));
    if (setenv("UV_THREADPOOL_SIZE", size, 1) != 0)
        return fail(err, ERROR_OUT_OF_MEMORY, "out of memory");
    service->cache_slots = arena_zalloc(arena, pool_size(service), sizeof *service->cache_slots, err);
    for (size_t i = 0; service->cache_slots && i < pool_size(service); i++)
        service->cache_slots[i].caches.budget = &service->budget.caches;
    return service->cache_slots;
}

void work_release(struct service *service) {
    for (size_t i = 0; service->cache_slots && i < pool_size(service); i++)
        word_caches_release(&service->cache_slots[i].caches);
}

/* Returns the number of tasks in the next heavy phase, or 0 if the reply is ready. */
static size_t run_light_phases(struct exchange *exchange, struct word_caches *caches) {
    size_t tasks;
    while ((tasks = exchange_advance(exchange)) > 0 && exchange_is_light(exchange))
        for (size_t i = 0; i < tasks; i++)
            exchange_work(exchange, i, caches);
    return tasks;
}

/* Whichever task ends a phase also starts the next, since that may free more memory than a loop has time for. */
static void run_task(uv_work_t *work) {
    const struct task *task = (struct task *)work;
    const struct service *service = task->call->service;
    struct job *job = &task->call->job;
    struct cache_slot *slot = service->cache_slots;
    for (size_t i = 1; atomic_exchange(&slot->taken, true); i++)
        slot = &service->cache_slots[i % pool_size(service)];
    word_caches_renew(&slot->caches, task->call->registry->generation);
    exchange_work(job->exchange, task->index, &slot->caches);
    if (atomic_fetch_sub(&job->unfinished, 1) == 1)
        job->coming = run_light_phases(job->exchange, &slot->caches);
    slot->taken = false;
}

static void after_task(uv_work_t *work, int status);

static void queue_task(struct call *call, struct task *task) {
    *task = (struct task){.call = call, .index = call->job.next_task++};
    call->job.running++;
    uv_queue_work(&call->connection->loop->uv, &task->work, run_task, after_task);
}

static void start_phase(struct call *call) {
    struct job *job = &call->job;
    job->unfinished = job->task_count = job->coming;
    job->next_task = 0;
    for (size_t i = 0; i < size_min(job->task_count, call->service->settings.workers); i++)
        queue_task(call, &job->tasks[i]);
}

static void resume(struct call *call) {
    MHD_resume_connection(call->connection->mhd);
    loop_nudge(call->connection->loop);
}

static uint64_t longest_wait(const struct settings *settings, enum lane_name lane) {
    return lane == LANE_LARGE ? settings->large_queue_timeout : settings->queue_timeout;
}

static bool check_wait(struct call *call, enum lane_name lane) {
    uint64_t limit = longest_wait(&call->service->settings, lane);
    return call->waited <= from_ms(limit) ||
           fail(&call->refusal, ERROR_OVERLOADED, "no worker was free within the %g s that --%s allows; try again",
                (double)limit / 1000, lane == LANE_LARGE ? "large-queue-timeout" : "queue-timeout");
}

/* Starts or sheds the calls at the head of a lane. */
static void advance_lane(struct loop *loop, enum lane_name name) {
    struct lane *lane = &loop->lanes[name];
    for (struct call *call; (call = TAILQ_FIRST(&lane->waiting));) {
        call->waited = clock_now() - call->job.queued_at;
        bool is_timely = check_wait(call, name);
        if (is_timely && lane->running >= LANE_WIDTH[name])
            return;
        TAILQ_REMOVE(&lane->waiting, call, job.link);
        loop->service->queued--;
        lane->length--;
        lane->is_overloaded = lane->is_overloaded || !is_timely;
        call->job.abandoned = connection_is_abandoned(call->connection);
        if (is_timely && !call->job.abandoned) {
            lane->running++;
            start_phase(call);
        } else {
            resume(call);
        }
    }
    lane->is_overloaded = lane->is_overloaded && lane->running > 0;
}

void work_advance_queues(struct loop *loop) {
    advance_lane(loop, LANE_MEDIUM);
    advance_lane(loop, LANE_LARGE);
}

static enum lane_name lane_for(size_t memory) {
    return memory > MEDIUM_MAX ? LANE_LARGE : LANE_MEDIUM;
}

static void leave_lane(struct call *call) {
    call->connection->loop->lanes[call->job.lane].running--;
    advance_lane(call->connection->loop, call->job.lane);
}

/* A medium call that turns out large runs on, but makes way in its lane. */
static void review_lane(struct call *call) {
    if (call->job.lane == LANE_LARGE || lane_for(call->memory.used) == LANE_MEDIUM)
        return;
    leave_lane(call);
    call->job.lane = LANE_LARGE;
    call->connection->loop->lanes[LANE_LARGE].running++;
}

static void finish(struct call *call) {
    call->reply = call->job.abandoned ? NULL : exchange_reply(call->job.exchange);
    const struct error *problem = call->reply ? call->reply->error : NULL;
    if (problem && problem->code == ERROR_OUT_OF_MEMORY)
        budget_note_shortage(&call->service->budget);
    if (problem && (problem->code == ERROR_OUT_OF_MEMORY || problem->code == ERROR_TOO_LARGE)) {
        /* Its memory goes back before its client is told, or the next try could find it still taken. */
        call->refusal = *problem;
        call->reply = NULL;
        arena_release(&call->arena);
    }
    leave_lane(call);
    resume(call);
}

static void after_task(uv_work_t *work, int status) {
    (void)status;
    struct task *task = (struct task *)work;
    struct call *call = task->call;
    struct job *job = &call->job;
    job->running--;
    job->abandoned = job->abandoned || connection_is_abandoned(call->connection);
    review_lane(call);
    if (!job->abandoned && job->next_task < job->task_count)
        queue_task(call, task);
    if (job->running > 0)
        return;
    if (job->abandoned || job->coming == 0)
        finish(call);
    else
        start_phase(call);
}

/* A long queue absorbs a burst, but under lasting overload it only costs memory and adds delay. So a lane that has shed
 * a call keeps its queue short until it falls idle. */
static bool has_room(struct call *call, enum lane_name name, size_t expected) {
    struct lane *lane = &call->connection->loop->lanes[name];
    size_t limit = call->service->settings.max_queue;
    if (lane->running < LANE_WIDTH[name])
        return true;
    if (call->service->queued >= limit) {
        lane->is_overloaded = true;
        return fail(&call->refusal, ERROR_OVERLOADED,
                    "the queue holds the %zu requests that --max-queue allows; try again", limit);
    }
    return !lane->is_overloaded || lane->length + expected < SHORT_QUEUE ||
           fail(&call->refusal, ERROR_OVERLOADED,
                "requests are arriving faster than --max-queue and --queue-timeout can absorb; try again");
}

bool work_expect(struct call *call, size_t body_size) {
    enum lane_name name = lane_for(body_size);
    struct lane *lane = &call->connection->loop->lanes[name];
    if (!has_room(call, name, lane->expected))
        return false;
    call->job.expected_by = lane;
    lane->expected++;
    return true;
}

void work_stop_expecting(struct call *call) {
    if (call->job.expected_by)
        call->job.expected_by->expected--;
    call->job.expected_by = NULL;
}

static void hand_to_pool(struct call *call, uint64_t now) {
    struct job *job = &call->job;
    struct connection *connection = call->connection;
    job->lane = lane_for(call->memory.used);
    struct lane *lane = &connection->loop->lanes[job->lane];
    if (!has_room(call, job->lane, 0) || !call_grow_large(call, 0))
        return;
    job->tasks = arena_alloc(&call->arena, call->service->settings.workers, sizeof *job->tasks, &call->refusal);
    if (!job->tasks)
        return;
    job->queued_at = now;
    TAILQ_INSERT_TAIL(&lane->waiting, call, job.link);
    lane->length++;
    call->service->queued++;
    connection_enter(connection, STAGE_WORKING, now);
    MHD_suspend_connection(connection->mhd);
    advance_lane(connection->loop, job->lane);
}

void work_start(struct call *call, enum protocol protocol) {
    /* Small calls queue in their sockets, for as long as the loop takes over those before them. */
    uint64_t round_started = call->connection->loop->round_started;
    call->waited = call->started_at - size_min(call->started_at, round_started);
    if (!check_wait(call, LANE_MEDIUM))
        return;
    const struct request request = {
        .pipeline = call->entry->pipeline,
        .cpu = call->registry->cpu,
        .protocol = protocol,
        .limits = call->service->settings.limits,
        .body = call->body.data,
        .body_size = call->body.count,
        .content_encoding = call->headers.content_encoding,
        .json_size = call->headers.json_size,
    };
    call->job.exchange = exchange_open(&request, &call->arena, &call->refusal);
    if (!call->job.exchange)
        return;
    struct word_caches *caches = &call->connection->loop->caches;
    word_caches_renew(caches, call->registry->generation);
    call->job.coming = run_light_phases(call->job.exchange, caches);
    if (call->job.coming > 0)
        hand_to_pool(call, clock_now());
    else
        call->reply = exchange_reply(call->job.exchange);
}
