#include "tune/driver.h"

/* The searcher gets this long in a row, and then the devices are attended to. */
static const double ASKING_SECONDS = 0.001;

enum engine_step driver_feed(struct engine *engine, struct scheduler *scheduler, double *seconds,
                             struct error *error)
{
    /* A replay never breaks off by the clock, which would change what a seed gives. */
    double until = scheduler->has_recording
                       ? INFINITY
                       : engine_state(engine)->searching_seconds + ASKING_SECONDS;
    for (;;) {
        struct job *job;
        bool has_room = scheduler_has_room(scheduler),
             has_time = engine_state(engine)->searching_seconds <= until;
        enum engine_step step = engine_next(engine, has_room && has_time, &job, error);
        *seconds = step == ENGINE_THINKING ? THINKING_SECONDS
                   : has_room && !has_time ? 0
                                           : TICK_SECONDS;
        if (step == ENGINE_JOB)
            scheduler_submit(scheduler, job);
        else if (step == ENGINE_WITHDRAW)
            engine_withdrawn(engine, scheduler_withdraw(scheduler));
        else
            return step == ENGINE_THINKING ? ENGINE_WAIT : step;
    }
}

static bool run(struct engine *engine, struct scheduler *scheduler, struct error *error)
{
    double seconds, device_before = scheduler_effort(scheduler).device;
    enum engine_step step;
    while ((step = driver_feed(engine, scheduler, &seconds, error)) == ENGINE_WAIT) {
        struct job *job;
        if (!scheduler_wait(scheduler, seconds, &job, error) ||
            (job && !engine_report(engine, job, error)))
            return false;
        if (!job)
            engine_show_progress(engine);
        /* What a seed gives in a replay must not depend on the clock. */
        if (!scheduler->has_recording)
            engine_set_device_seconds(engine, scheduler_effort(scheduler).device - device_before);
    }
    return step == ENGINE_DONE;
}

bool driver_run(const struct engine_options *options, struct scheduler *scheduler,
                struct engine_state *state, struct error *error)
{
    struct effort before = scheduler_effort(scheduler);
    struct engine *engine = engine_open(options, error);
    *state = (struct engine_state){0};
    if (!engine)
        return false;
    bool ok = run(engine, scheduler, error), has_left_jobs = engine_state(engine)->jobs_out;
    /* The time has run out before the device could show that it still works. */
    if (ok && has_left_jobs && !*options->observer->stop)
        scheduler_retract(scheduler);
    /* The summary comes first: workers take a while to end, and mpirun does not wait long. */
    ok = engine_close(engine, ok, scheduler_effort_since(scheduler, before), state, error);
    if (has_left_jobs)
        scheduler_cancel(scheduler);
    return ok;
}
