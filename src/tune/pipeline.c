#include "tune/pipeline.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static struct pipeline *pipeline_of(struct runner *runner)
{
    return (struct pipeline *)runner;
}

/* Gives back the job. */
static struct job *end_flight(struct pipeline *pipeline, struct flight *flight)
{
    struct job *job = flight->job;
    for (size_t k = 0; k < job->count; k++) {
        const struct passenger *passenger = &flight->passengers[k];
        for (size_t build = 0; passenger->binaries && build < passenger->recipe.builds.count;
             build++)
            compile_pool_let_go(&pipeline->pool, passenger->binaries[build]);
    }
    struct arena arena = flight->arena;
    arena_release(&arena);
    return job;
}

static void deliver(struct pipeline *pipeline, struct flight *flight)
{
    if (flight->only_finds_outputs)
        job_free(end_flight(pipeline, flight));
    else
        ARRAY_PUSH(pipeline->done, pipeline->done_count, end_flight(pipeline, flight));
}

static void turn_away(struct flight *flight, size_t index, enum status status, const char *message)
{
    flight->passengers[index].decided = true;
    flight->job->measurements[index].status = status;
    flight->job->measurements[index].message = xstrdup(message);
}

static struct flight *enqueue(struct pipeline *pipeline, struct job *job)
{
    struct arena arena = {0};
    struct flight *flight = arena_alloc(&arena, 1, sizeof *flight);
    *flight = (struct flight){.arena = arena, .job = job};
    flight->passengers = arena_alloc(&flight->arena, job->count, sizeof *flight->passengers);
    for (size_t k = 0; k < job->count; k++) {
        struct passenger *passenger = &flight->passengers[k];
        const struct builds *builds = &passenger->recipe.builds;
        const struct plan *plan =
            job_is_stored_revision(job, k) ? pipeline->station.stored_plan : pipeline->station.plan;
        struct error refusal;
        if (!recipe_create(&flight->arena, plan, job->measurements[k].config, &passenger->recipe,
                           &refusal)) {
            turn_away(flight, k, STATUS_LAUNCH_FAILED, refusal.message);
            continue;
        }
        passenger->binaries = arena_alloc(&flight->arena, builds->count, sizeof(struct binary *));
        for (size_t build = 0; build < builds->count; build++)
            passenger->binaries[build] =
                compile_pool_request(&pipeline->pool, &plan->device, &builds->items[build]);
    }
    ARRAY_PUSH(pipeline->flights, pipeline->flight_count, flight);
    if (job->kind == JOB_PROBE) {
        size_t at = pipeline->flights[0]->finds_outputs;
        memmove(pipeline->flights + at + 1, pipeline->flights + at,
                (pipeline->flight_count - 1 - at) * sizeof *pipeline->flights);
        pipeline->flights[at] = flight;
    }
    return flight;
}

/*
 * An input that the anchor changes is taken for an output. No other configuration may have that
 * say, or a faulty one would excuse itself; so the anchor runs first, whether it is asked for or
 * not.
 */
static void submit(struct runner *runner, struct job *job)
{
    struct pipeline *pipeline = pipeline_of(runner);
    bool is_anchor = job->count == 1 && config_equal(job->measurements->config, pipeline->anchor);
    if (!pipeline->anchor_sent && !is_anchor) {
        struct flight *extra = enqueue(pipeline, job_create(JOB_SEARCH, &pipeline->anchor, 1));
        extra->finds_outputs = extra->only_finds_outputs = true;
    }
    enqueue(pipeline, job)->finds_outputs = is_anchor && !pipeline->anchor_sent;
    pipeline->anchor_sent = true;
}

static bool is_compiled(const struct flight *flight)
{
    for (size_t k = 0; k < flight->job->count; k++) {
        const struct passenger *passenger = &flight->passengers[k];
        for (size_t build = 0; !passenger->decided && build < passenger->recipe.builds.count;
             build++)
            if (!passenger->binaries[build]->done)
                return false;
    }
    return true;
}

/* A configuration answers for its own programs. If any other fails, none can be judged. */
static bool check_binaries(struct pipeline *pipeline, struct flight *flight, size_t index,
                           struct error *error)
{
    const struct passenger *passenger = &flight->passengers[index];
    const struct recipe *recipe = &passenger->recipe;
    double compile_ms = 0;
    for (size_t build = 0; !passenger->decided && build < recipe->builds.count; build++) {
        const struct binary *binary = passenger->binaries[build];
        const char *message = strbuf_text(&binary->output);
        if (build < recipe->tuned_build_count)
            flight->job->measurements[index].compile_ms = compile_ms += binary->compile_ms;
        if (binary->status == STATUS_OK)
            continue;
        if (build == recipe->inspector)
            return error_set(error, ERROR_MACHINE,
                             "cannot compile the kernel that checks results: %s", message);
        if (build >= recipe->tuned_build_count)
            return error_set(error, ERROR_INPUT,
                             "%s: a validator's reference does not compile:\n%s",
                             pipeline->station.plan->spec->path, message);
        turn_away(flight, index, binary->status, message);
    }
    return true;
}

/* The next flight to go, if it is compiled. Until one has passed, they keep their order. */
static struct flight *take_next(struct pipeline *pipeline)
{
    for (size_t k = 0; k < pipeline->flight_count; k++) {
        struct flight *flight = pipeline->flights[k];
        if (is_compiled(flight)) {
            memmove(&pipeline->flights[k], &pipeline->flights[k + 1],
                    (--pipeline->flight_count - k) * sizeof *pipeline->flights);
            return flight;
        }
        if (pipeline->runner.in_order || pipeline->station.calibrating ||
            flight->job->kind == JOB_PROBE)
            break;
    }
    return NULL;
}

static bool dispatch(struct pipeline *pipeline, struct error *error)
{
    struct station *station = &pipeline->station;
    /* The first results decide whether to go on, and give the next job a time to lose to. */
    bool awaits_verdict =
        pipeline->stepwise || station->calibrating || isnan(pipeline->runner.best_cost);
    while (!pipeline->held && station->state == STATION_IDLE && station->has_plan &&
           !station->flight && !(awaits_verdict && pipeline->done_count)) {
        struct flight *flight = take_next(pipeline);
        if (!flight)
            break;
        bool ok = true, any_left = false;
        for (size_t k = 0; ok && k < flight->job->count; k++) {
            ok = check_binaries(pipeline, flight, k, error);
            any_left |= !flight->passengers[k].decided;
        }
        if (!ok) {
            job_free(end_flight(pipeline, flight));
            return false;
        }
        if (any_left) {
            compile_pool_pause(&pipeline->pool, station->device.is_cpu);
            station_board(station, flight, pipeline->runner.best_cost);
        } else {
            deliver(pipeline, flight);
        }
    }
    return true;
}

bool pipeline_has_the_cpu(const struct pipeline *pipeline)
{
    return pipeline->station.device.is_cpu && pipeline->station.state == STATION_BUSY;
}

static bool advance(struct pipeline *pipeline, struct error *error)
{
    struct station *station = &pipeline->station;
    struct flight *landed;
    if (!station_advance(station, &landed, error))
        return false;
    if (landed)
        deliver(pipeline, landed);
    /* A kernel that runs on the CPU has it to itself. */
    compile_pool_pause(&pipeline->pool, pipeline->hushed || pipeline_has_the_cpu(pipeline));
    return compile_pool_advance(&pipeline->pool, error) && dispatch(pipeline, error);
}

static bool wait_for_job(struct runner *runner, double seconds, struct job **done,
                         struct error *error)
{
    struct pipeline *pipeline = pipeline_of(runner);
    /* An error waits until the jobs that were finished before it have been handed back. */
    if (!pipeline->failed && !pipeline->done_count)
        pipeline->failed = !advance(pipeline, &pipeline->failure);
    if (!pipeline->failed && !pipeline->done_count) {
        struct link **links = xcalloc(pipeline->pool.width + 1, sizeof *links);
        links[0] = &pipeline->station.link;
        link_poll(links, 1 + compile_pool_links(&pipeline->pool, links + 1), seconds);
        free(links);
        pipeline->failed = !advance(pipeline, &pipeline->failure);
    }
    *done = pipeline->done_count ? pipeline->done[0] : NULL;
    if (*done)
        memmove(pipeline->done, pipeline->done + 1,
                --pipeline->done_count * sizeof *pipeline->done);
    else if (pipeline->failed)
        *error = pipeline->failure;
    return *done || !pipeline->failed;
}

static size_t withdraw(struct runner *runner)
{
    struct pipeline *pipeline = pipeline_of(runner);
    size_t count = 0;
    while (pipeline->flight_count) {
        struct flight *flight = pipeline->flights[--pipeline->flight_count];
        count += !flight->only_finds_outputs;
        pipeline->anchor_sent &= !flight->finds_outputs;
        job_free(end_flight(pipeline, flight));
    }
    compile_pool_abandon(&pipeline->pool);
    return count;
}

void pipeline_init(struct pipeline *pipeline, const struct device_info *device, struct link link,
                   int reference_cache, size_t compilers, struct observer *observer)
{
    struct effort *effort = &pipeline->runner.effort;
    *pipeline = (struct pipeline){
        .runner = {submit, wait_for_job, withdraw, .width = compilers + PIPELINE_SLACK},
        .pool = {.width = compilers, .effort = effort},
        .station = {*device, link, reference_cache, observer, .effort = effort},
    };
}

void pipeline_set_plan(struct pipeline *pipeline, const struct plan *plan,
                       const struct plan_request *request)
{
    pipeline->runner.effort = (struct effort){0};
    pipeline->runner.best_cost = NAN;
    pipeline->anchor = request->anchor;
    pipeline->anchor_sent = false;
    pipeline->pool.timeout = plan->spec->timing.compile_timeout;
    station_set_plan(&pipeline->station, plan, request);
}

void pipeline_recover(struct pipeline *pipeline)
{
    withdraw(&pipeline->runner);
    struct flight *flight = station_abandon(&pipeline->station);
    if (flight)
        job_free(end_flight(pipeline, flight));
    while (pipeline->done_count)
        job_free(pipeline->done[--pipeline->done_count]);
    pipeline->failed = false;
}

void pipeline_release(struct pipeline *pipeline)
{
    link_signal(&pipeline->station.link, SIGKILL);
    pipeline_recover(pipeline);
    compile_pool_release(&pipeline->pool);
    station_release(&pipeline->station);
    free(pipeline->flights);
    free(pipeline->done);
}
