/*
 * Keeps slow compiles from holding up the end of a search. A straggler is a proposal that has been
 * out for much longer than is usual. While the last evaluations wait for one, the idle compilers
 * get spare proposals, and the first results to come fill the budget. The rest are dropped, and
 * leave no trace in the database. Only a proposal that promises to lead keeps its place.
 */
#include "base/clock.h"
#include "tune/engine/stages.h"

/* A straggler has been out for so many times as long as is usual, and so many seconds more. */
static const double USUAL_FACTOR = 1.25, LEAST_DELAY_SECONDS = 0.5;

/* A device that works for more of the time than this is not waiting for the compilers. */
static const double MOST_DEVICE_SHARE = 0.75;

void engine_set_device_seconds(struct engine *engine, double seconds)
{
    /* The job that is on the device is not counted yet, so two usual ones stand in for it. */
    seconds += 2 * seconds / fmax(1, (double)engine->state.measured);
    engine->stragglers.is_device_idle =
        seconds < MOST_DEVICE_SHARE * (clock_seconds() - engine->started_at);
}

void stragglers_add(struct stragglers *self, const struct job *job, enum proposal_origin origin)
{
    self->has_spares |= origin == AS_SPARE;
    ARRAY_PUSH(self->out, self->out_count, ((struct proposed_job){job, clock_seconds(), origin}));
}

void stragglers_remove(struct stragglers *self, const struct job *job)
{
    size_t kept = 0;
    for (size_t k = 0; k < self->out_count; k++) {
        if (self->out[k].job != job) {
            self->out[kept++] = self->out[k];
            continue;
        }
        self->returned++;
        self->seconds_out += clock_seconds() - self->out[k].proposed_at;
    }
    self->out_count = kept;
}

static uint64_t evaluations_left(const struct engine *engine)
{
    return engine->options.budget.evaluations + engine->unbudgeted - engine->tally.count;
}

/* The jobs that are worth waiting for, but for `except`. A spare never is, or there might be no
 * end. */
static size_t count_awaited(struct engine *engine, const struct job *except)
{
    const struct stragglers *self = &engine->stragglers;
    size_t count = 0;
    for (const struct proposed_job *each = self->out; each < self->out + self->out_count; each++)
        count += each->job != except && each->origin != AS_SPARE &&
                 space_from_config(engine->options.space, each->job->measurements->config,
                                   engine->point) &&
                 search_is_promising(engine->search, engine->point);
    return count;
}

static bool is_held_up(const struct engine *engine)
{
    const struct stragglers *self = &engine->stragglers;
    if (!self->is_device_idle || !self->out_count || !self->returned ||
        self->out->origin == FROM_ENGINE || !search_judges_pending(engine->search))
        return false;
    double usual = self->seconds_out / (double)self->returned;
    return clock_seconds() - self->out->proposed_at > USUAL_FACTOR * usual + LEAST_DELAY_SECONDS;
}

bool stragglers_want_spare(struct engine *engine)
{
    return is_held_up(engine) && count_awaited(engine, NULL) < evaluations_left(engine);
}

bool stragglers_can_all_go(struct engine *engine)
{
    return is_held_up(engine) && !count_awaited(engine, NULL);
}

bool stragglers_are_surplus(const struct engine *engine)
{
    return engine->stragglers.has_spares && !evaluations_left(engine);
}

bool stragglers_admit(struct engine *engine, struct job *job)
{
    if (!engine->stragglers.has_spares)
        return true;
    if (!evaluations_left(engine))
        return false;
    const struct objective *objective = &engine->options.objective;
    objective->score(job->measurements, objective->context);
    return engine_cost(engine, job->measurements) < engine->tally.best_cost ||
           count_awaited(engine, job) < evaluations_left(engine);
}
