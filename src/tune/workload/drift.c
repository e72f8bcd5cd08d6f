/*
 * What a workload's search does about a device whose speed drifts. One gauge serves all sizes, and
 * each row is stored with the factor of the reading before it. If the next reading differs, the
 * cells in between that might be near the best of their size are measured again.
 */
#include <stdlib.h>

#include "store/drift_factor.h"
#include "store/read.h"
#include "tune/workload/state.h"

/* A cell that loses more than this, even at the better factor, makes no difference to a rule. */
static const double MOST_LOSS = 0.3;

enum { MOST_RETIMINGS = 2 };

bool workload_drift_open(struct workload *workload, struct error *error)
{
    const struct size *first = workload->open[0];
    const struct engine_options *options = &first->search.options;
    if (!options->corrects_drift)
        return true;
    workload->drift.is_on_cpu = options->revision.device_info->is_cpu;
    struct measurement row = {0};
    bool ok = !first->best || store_find(options->store, first->revision,
                                         first->best->candidate->config, &row, error);
    if (row.id)
        drift_watch_resume(&workload->drift, options->problem, &row);
    measurement_release(&row);
    return ok;
}

void workload_drift_aim(const struct workload *workload, struct size *size)
{
    double factor = drift_watch_slowest(&workload->drift);
    double cost = size->best ? size->best->outcome.cost : NAN;
    size->best_cost = cost > 0 ? cost * factor : cost / factor;
}

static void submit(struct workload *workload, struct job *job, struct cell *cell)
{
    workload_drift_aim(workload, cell->size);
    job->best_cost = &cell->size->best_cost;
    job->owner = cell;
    job->trying = TRY_CHOSEN;
    workload->extra_jobs++;
    scheduler_submit(workload->options.scheduler, job);
}

bool workload_drift_read(struct workload *workload, bool is_last, double seconds)
{
    struct job *reading;
    while ((reading = drift_watch_next(&workload->drift, is_last, seconds))) {
        struct size **size = workload->open;
        while ((*size)->search.options.problem != reading->problem)
            size++;
        struct candidate *gauge = candidate_find(workload, reading->measurements->config);
        submit(workload, reading, cell_find(workload, gauge, *size));
    }
    return workload->extra_jobs;
}

static void retime(struct workload *workload, struct cell *cell)
{
    const struct task_problem *problem = cell->size->search.options.problem;
    cell->retimings++;
    submit(workload, job_create(JOB_SEARCH, problem, &cell->candidate->config, 1), cell);
}

void workload_drift_report(struct workload *workload, const struct job *reading)
{
    struct drift_span span = drift_watch_report(&workload->drift, reading);
    double change = span.count ? span.most / span.least : 1;
    bool matters = change > pow(drift_watch_resolution(&workload->drift), 2);
    for (size_t k = 0; matters && k < span.count; k++) {
        struct cell *cell = span.rows[k].owner;
        if (may_ship(cell->candidate) && isfinite(cell->cost) && cell->retimings < MOST_RETIMINGS &&
            cell_loss(cell) < MOST_LOSS + log(change))
            retime(workload, cell);
    }
    drift_span_release(&span);
}
