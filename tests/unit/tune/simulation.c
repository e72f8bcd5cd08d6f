#include "unit/tune/simulation.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "tune/local/local_executor.h"

enum { RUNS_OF_A_KERNEL = 10 };

double simulated_seconds;

/* The linker takes this in place of the library's. */
double clock_seconds(void)
{
    return simulated_seconds;
}

static struct simulation *simulation_of(struct executor *executor)
{
    return (struct simulation *)executor;
}

/* Only a search job has to be compiled. */
static void submit(struct executor *executor, struct job *job)
{
    struct simulation *self = simulation_of(executor);
    struct simulated_job added = {job, .compiled_at = simulated_seconds};
    if (self->waiting_count == COUNT_OF(self->waiting))
        abort();
    if (job->kind == JOB_SEARCH) {
        self->measure(job->measurements, self->context);
        added =
            (struct simulated_job){job, fmax(job->measurements->compile_ms, 0) / 1000, INFINITY};
        job_reset(job);
        self->submitted++;
    }
    self->waiting[self->waiting_count++] = added;
}

static void start_compiles(struct simulation *self)
{
    size_t busy = 0;
    for (struct simulated_job *each = self->waiting; each < self->waiting + self->waiting_count;
         each++) {
        if (isinf(each->compiled_at) && busy < self->compilers)
            each->compiled_at = simulated_seconds + each->compile_seconds;
        busy += isfinite(each->compiled_at) && each->compiled_at > simulated_seconds;
    }
}

/* As in the local executor, jobs keep their order until one has passed, or if they ask to. */
static void start_run(struct simulation *self)
{
    struct simulated_job *next = self->waiting, *end = next + self->waiting_count;
    while (next < end && next->compiled_at > simulated_seconds && self->has_passed &&
           !next->job->in_order)
        next++;
    if (self->running || next == end || next->compiled_at > simulated_seconds)
        return;
    struct job *job = self->running = next->job;
    self->executor.effort.compiling += next->compile_seconds;
    memmove(next, next + 1, (size_t)(end - next - 1) * sizeof *next);
    self->waiting_count--;
    self->measured += job->kind == JOB_SEARCH;
    self->started_at = simulated_seconds;
    self->ends_at = simulated_seconds + self->run_seconds;
    for (struct measurement *row = job->measurements; row < job->measurements + job->count; row++) {
        self->measure(row, self->context);
        self->ends_at += RUNS_OF_A_KERNEL * fmax(row->time_ms, 0) / 1000;
    }
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    (void)error;
    struct simulation *self = simulation_of(executor);
    *done = self->ends_at <= simulated_seconds ? self->running : NULL;
    if (*done) {
        self->running = NULL;
        self->has_passed |= job_first_pass(*done) != NULL;
        executor->effort.device += self->ends_at - self->started_at;
    }
    start_compiles(self);
    start_run(self);
    return true;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct simulation *self = simulation_of(executor);
    for (size_t k = 0; k < self->waiting_count; k++)
        job_queue_add(withdrawn, self->waiting[k].job);
    self->waiting_count = 0;
}

static void forget_jobs(struct executor *executor)
{
    simulation_of(executor)->waiting_count = 0;
    simulation_of(executor)->running = NULL;
}

void simulation_open(struct simulation *simulation, size_t compilers, simulated_measure *measure,
                     void *context)
{
    *simulation = (struct simulation){
        .executor = {submit, take, withdraw, forget_jobs, forget_jobs,
                     .width = compilers + JOBS_PAST_COMPILERS},
        .measure = measure,
        .context = context,
        .compilers = compilers,
        .run_seconds = 0.005,
    };
}

struct devices {
    struct simulation *items;
    size_t count;
};

static void sleep_until_news(void *context, double seconds)
{
    const struct devices *devices = context;
    double until = simulated_seconds + seconds;
    for (const struct simulation *device = devices->items; device < devices->items + devices->count;
         device++) {
        if (device->running)
            until = fmin(until, device->ends_at);
        for (size_t k = 0; k < device->waiting_count; k++)
            if (device->waiting[k].compiled_at > simulated_seconds)
                until = fmin(until, device->waiting[k].compiled_at);
    }
    simulated_seconds = until;
}

bool simulation_run(struct simulation *devices, size_t count, struct engine_options options,
                    struct engine_state *state, struct error *error)
{
    static const atomic_int NEVER = 0;
    struct observer observer = observer_silent(&NEVER);
    struct scheduler scheduler = {&observer, sleep_until_news,
                                  .context = &(struct devices){devices, count}};
    for (size_t k = 0; k < count; k++)
        scheduler_add(&scheduler, &devices[k].executor, NULL, "simulated");
    simulated_seconds = 0;
    options.observer = &observer;
    bool ok = driver_run(&options, &scheduler, state, error);
    scheduler_release(&scheduler);
    return ok;
}
