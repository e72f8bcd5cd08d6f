/* Has cells measured, and commits what comes back. */
#include <stdlib.h>

#include "base/clock.h"
#include "tune/workload/state.h"

/* With so many regressions and no pass, a size is one that the kernel cannot do. */
enum { MOST_REGRESSIONS = 32 };

void jobs_want(struct workload *workload, struct cell *cell)
{
    if (cell->state == CELL_UNKNOWN && (cell->is_allowed || cell == cell->size->baseline))
        ARRAY_PUSH(workload->wanted.items, workload->wanted.count, cell);
}

bool jobs_have_budget(const struct workload *workload)
{
    uint64_t most = workload->budget.evaluations;
    return !most || workload->evaluations + workload->out.count + workload->reserved < most;
}

void jobs_submit(struct workload *workload, struct cell *cell)
{
    struct size *size = cell->size;
    struct job *job =
        job_create(JOB_SEARCH, size->search.options.problem, &cell->candidate->config, 1);
    workload_drift_aim(workload, size);
    job->best_cost = &size->best_cost;
    job->owner = cell;
    /* Programs that are compiled already keep the device busy, while others queue to be compiled.
     */
    job->looks_ahead = true;
    job->trying = cell->is_exploring && workload->tries_new_bests ? TRY_IF_BEST : TRY_CHOSEN;
    job->compiles_yardsticks = workload->has_yardsticks && !workload->are_yardsticks_compiling;
    workload->are_yardsticks_compiling = true;
    cell->state = CELL_OUT;
    workload->exploring += cell->is_exploring;
    ARRAY_PUSH(workload->out.items, workload->out.count, cell);
    explore_tell(cell);
    scheduler_submit(workload->options.scheduler, job);
}

/* A size's baseline runs before all else there, as it may be the reference. */
void jobs_feed(struct workload *workload)
{
    struct cells *wanted = &workload->wanted;
    size_t kept = 0, looked_at = workload->next_wanted;
    struct cell *held[MOST_IN_PANEL];
    while (looked_at < wanted->count && kept < COUNT_OF(held) &&
           workload->out.count - workload->exploring < workload->width) {
        struct cell *cell = wanted->items[looked_at++], *baseline = cell->size->baseline;
        if (cell->state != CELL_UNKNOWN || (cell != baseline && cell->candidate->has_failed) ||
            !(jobs_have_budget(workload) || candidates_have(&workload->former, cell->candidate)))
            continue;
        if (cell != baseline && baseline->state != CELL_MEASURED)
            held[kept++] = cell;
        if (baseline->state == CELL_UNKNOWN) {
            jobs_submit(workload, baseline);
        } else if (baseline->state == CELL_MEASURED) {
            cell->is_exploring = false;
            workload->compared++;
            jobs_submit(workload, cell);
        }
    }
    while (kept)
        wanted->items[--looked_at] = held[--kept];
    workload->next_wanted = looked_at;
    if (looked_at == wanted->count)
        wanted->count = workload->next_wanted = 0;
    workload_drift_read(workload, false, INFINITY);
}

static void show_progress(struct workload *workload, const struct measurement *latest)
{
    struct progress *progress = &workload->progress;
    const struct budget *budget = &workload->budget;
    uint64_t left = budget->evaluations > workload->evaluations
                        ? budget->evaluations - workload->evaluations
                        : 0;
    progress->seconds = clock_seconds() - workload->started_at;
    progress->planned = budget->evaluations ? progress->done + left : 0;
    progress->seconds_left = budget->evaluations && progress->done
                                 ? progress->seconds * (double)left / (double)progress->done
                                 : NAN;
    if (budget->seconds)
        progress->seconds_left =
            fmin(progress->seconds_left, fmax(0, budget->seconds - progress->seconds));
    progress->latest = latest;
    workload->observer->advance(workload->observer, progress);
}

static void take_back(struct workload *workload, const struct cell *cell)
{
    struct cells *out = &workload->out;
    size_t position = 0;
    while (out->items[position] != cell)
        position++;
    out->items[position] = out->items[--out->count];
    workload->exploring -= cell->is_exploring;
}

void jobs_judge_size(struct workload *workload, struct size *size)
{
    bool lacks_reference = size->search.options.baseline_is_reference &&
                           size->baseline->state == CELL_MEASURED &&
                           size->baseline->outcome.status != STATUS_OK;
    if (workload->troubled ||
        (!lacks_reference && (size->best || size->regressions < MOST_REGRESSIONS)))
        return;
    workload->troubled = size;
    workload->reason = lacks_reference ? STOP_NO_REFERENCE : STOP_SIZE_FAILS;
}

static bool commit(struct workload *workload, struct job *job, struct error *error)
{
    struct cell *cell = job->owner;
    struct size *size = cell->size;
    struct measurement *row = job->measurements;
    bool is_retimed = cell->state == CELL_MEASURED;
    row->phase = is_retimed ? PHASE_FINAL : PHASE_SEARCH;
    if (size->search.options.corrects_drift)
        drift_watch_take_row(&workload->drift, job);
    if (!engine_store_rows(&size->search.options, size->revision, job, row, 1, error))
        return false;
    cells_add_row(workload, size, row);
    workload_drift_aim(workload, size);
    explore_tell(cell);
    jobs_judge_size(workload, size);
    workload->progress.done += !is_retimed;
    workload->progress.failed += !is_retimed && row->status != STATUS_OK;
    show_progress(workload, row);
    return cells_check_objective(workload, size, error);
}

bool jobs_wait(struct workload *workload, double seconds, struct error *error)
{
    struct job *job;
    if (!scheduler_wait(workload->options.scheduler, seconds, &job, error))
        return false;
    if (!job) {
        show_progress(workload, NULL);
        return true;
    }
    struct cell *cell = job->owner;
    if (cell->state == CELL_MEASURED)
        workload->extra_jobs--;
    else
        take_back(workload, cell);
    if (job->is_reading)
        workload_drift_report(workload, job);
    bool ok = (job->is_reading && job_first_pass(job)) || commit(workload, job, error);
    job_free(job);
    return ok;
}

bool jobs_are_halted(const struct workload *workload)
{
    return *workload->observer->stop || workload->troubled;
}

bool jobs_are_overdue(const struct workload *workload, double deadline)
{
    /* However short the time, a run gets something to ship, and gets further than the last. */
    return clock_seconds() > deadline && workload->progress.done && workload->open[0]->cells.count;
}

/* What has started may finish, unless the user has asked to stop. */
static bool withdraw(struct workload *workload, struct error *error)
{
    struct scheduler *scheduler = workload->options.scheduler;
    size_t withdrawn = 0;
    bool ok = true;
    while (ok && !*workload->observer->stop &&
           workload->out.count + workload->extra_jobs >
               (withdrawn += scheduler_withdraw(scheduler)))
        ok = jobs_wait(workload, TICK_SECONDS, error);
    workload->has_left_jobs |= workload->out.count + workload->extra_jobs > withdrawn;
    workload->extra_jobs = 0;
    drift_watch_forget_readings(&workload->drift);
    while (workload->out.count)
        workload->out.items[--workload->out.count]->state = CELL_UNKNOWN;
    workload->exploring = workload->wanted.count = workload->next_wanted = 0;
    return ok;
}

bool jobs_finish(struct workload *workload, double deadline, struct error *error)
{
    while (!jobs_are_halted(workload) && !jobs_are_overdue(workload, deadline)) {
        jobs_feed(workload);
        if (!workload->out.count &&
            !workload_drift_read(workload, true, deadline - clock_seconds()))
            break;
        if (!jobs_wait(workload, TICK_SECONDS, error))
            return false;
    }
    return withdraw(workload, error);
}

bool jobs_hold_round(struct workload *workload, struct size *size,
                     const struct config_list *configs, double seconds, struct error *error)
{
    struct job *job =
        job_create(JOB_ROUND, size->search.options.problem, configs->items, configs->count);
    job->seconds = seconds;
    job->control = config_keep(configs->items[0]);
    bool ok = scheduler_run(workload->options.scheduler, &job, error);
    workload->has_left_jobs |= !job;
    if (job)
        drift_watch_take_round(&workload->drift, job);
    for (size_t k = 0; ok && job && k < job->count; k++) {
        struct measurement *row = &job->measurements[k];
        /* One may only have found the device's memory taken by the others. */
        if (row->status != STATUS_LAUNCH_FAILED &&
            (ok = engine_store_rows(&size->search.options, size->revision, job, row, 1, error)))
            cells_add_row(workload, size, row);
    }
    job_free(job);
    return ok;
}
