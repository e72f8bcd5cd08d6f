/*
 * The yardsticks take part in every final round. If the winner still lacks a ratio in the end, it
 * meets them in one more round, which leaves its own row as it is.
 */
#include "tune/engine/stages.h"
#include "tune/yardstick_rounds.h"

bool engine_yardsticks_open(struct engine *engine, struct error *error)
{
    engine->yardsticks.set = yardsticks_runnable(&engine->options);
    return yardsticks_begin(&engine->options, engine->state.revision, error);
}

static double seconds_to_spare(const struct engine *engine)
{
    return engine_seconds_left(engine) + engine->options.time_limit.spare_seconds;
}

void engine_yardsticks_join(struct engine *engine, struct job *job)
{
    struct engine_yardsticks *self = &engine->yardsticks;
    job->compiles_yardsticks = self->set && !self->are_compiling;
    self->are_compiling = true;
    if (job->kind != JOB_ROUND || !self->set || seconds_to_spare(engine) <= 0)
        return;
    if (job != self->own_round)
        yardsticks_join(job, self->set, seconds_to_spare(engine));
    /* They have a limit of their own, and what they take must not cost the finalists their rows. */
    engine->must_finish_batch = true;
}

bool engine_yardsticks_queue_round(struct engine *engine, struct error *error)
{
    struct engine_yardsticks *self = &engine->yardsticks;
    const struct engine_options *options = &engine->options;
    struct measurement winner = {0};
    unsigned due = self->set;
    bool ok = !due || store_leader(options->store, engine->state.revision, NULL, &winner, error);
    if (!ok || !winner.id || config_list_has(&self->rivals, winner.config)) {
        measurement_release(&winner);
        return ok;
    }
    config_list_add(&self->rivals, winner.config);
    ok = yardsticks_find_due(options, engine->state.revision, winner.config, &self->set, &due,
                             error);
    double seconds =
        seconds_to_spare(engine) - options->time_limit.finalist_runs * winner.time_ms / 1000;
    if (ok && due && seconds > 0) {
        self->own_round = job_create(JOB_ROUND, options->problem, &winner.config, 1);
        self->own_round->seconds = isfinite(seconds) ? seconds / 4 : 0;
        self->own_round->control = config_keep(winner.config);
        yardsticks_join(self->own_round, due, seconds);
        job_queue_add(&engine->queued, self->own_round);
    } else if (ok) {
        yardsticks_note_no_time(options, due);
    }
    measurement_release(&winner);
    return ok;
}

bool engine_yardsticks_report(struct engine *engine, struct job *round, struct error *error)
{
    struct engine_yardsticks *self = &engine->yardsticks;
    bool is_own = round == self->own_round;
    self->own_round = NULL;
    return yardsticks_take(&engine->options, engine->state.revision, round, is_own, &self->set,
                           error) &&
           ((is_own && job_first_pass(round)) || final_rounds_report(engine, round, error));
}
