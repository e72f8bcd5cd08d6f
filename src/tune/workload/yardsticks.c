/* Times the yardsticks in turn with each size's variant, once the dispatch is stored. */
#include "base/clock.h"
#include "tune/workload/state.h"
#include "tune/yardstick_rounds.h"

/* There are many sizes, and a mean over them needs no fine figure from any one. */
static const double ROUND_SECONDS = 0.05;

/* Past the time limit, for a yardstick that is still being compiled or loaded. */
static const double SPARE_SECONDS = 1;

/* The variant's own row stays as the rule was fitted to it, unless the variant fails. */
static bool hold_round(struct workload *workload, struct size *size, struct config *variant,
                       unsigned due, double seconds, unsigned *set, struct error *error)
{
    const struct engine_options *options = &size->search.options;
    struct job *round = job_create(JOB_ROUND, options->problem, &variant, 1);
    round->seconds = ROUND_SECONDS;
    round->control = config_keep(variant);
    yardsticks_join(round, due, seconds);
    bool ok = scheduler_run(workload->options.scheduler, &round, error);
    workload->has_left_jobs |= !round;
    if (ok && round)
        ok = yardsticks_take(options, size->revision, round, true, set, error) &&
             (job_first_pass(round) ||
              engine_store_rows(options, size->revision, round, round->measurements, 1, error));
    job_free(round);
    return ok;
}

/* NULL if the dispatch has none there. */
static struct config *variant_at(const struct workload *workload, const struct size *size)
{
    const struct dispatch *dispatch = &workload->dispatch;
    for (size_t k = 0; size->is_fitted && k < dispatch->size_count; k++)
        if (workload->fitted_sizes[k] == size && dispatch->sizes[k].variant != DISPATCH_NO_VARIANT)
            return dispatch->variants[dispatch->sizes[k].variant].config;
    return NULL;
}

/* The sizes go in the workload's order, so those that there is time for are a fair sample. */
bool workload_time_yardsticks(struct workload *workload, double deadline, struct error *error)
{
    unsigned set = yardsticks_runnable(&workload->open[0]->search.options), timed = 0;
    bool ok = true;
    for (size_t k = 0; ok && set && k < workload->options.size_count && !jobs_are_halted(workload);
         k++) {
        struct size *size = workload->order[k];
        struct config *variant = variant_at(workload, size);
        unsigned due;
        if (!variant)
            continue;
        ok = yardsticks_find_due(&size->search.options, size->revision, variant, &set, &due, error);
        timed |= set & ~due;
        double left = deadline - clock_seconds();
        if (left + (due & ~timed ? SPARE_SECONDS : 0) <= 0) {
            yardsticks_note_no_time(&size->search.options, due & ~timed);
            break;
        }
        ok = ok &&
             (!due || hold_round(workload, size, variant, due, left + SPARE_SECONDS, &set, error));
        timed |= due;
    }
    return ok;
}
