#include "tune/tuning.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "measure/plan/score.h"
#include "tune/campaign.h"
#include "tune/references.h"

/*
 * A problem may run past its share of the time: by a slow first compile, or by its first final
 * round. Up to this much of that, in all, is not taken from the problems after it.
 */
static const double SPARE_SECONDS = 2;

bool tuning_open(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                 struct observer *observer, struct error *error)
{
    *tuning = (struct tuning){task, *options, observer,
                              .reference_cache = memfd_create("ktune-expected", MFD_CLOEXEC)};
    if (tuning->reference_cache < 0)
        return error_set(error, ERROR_MACHINE, "cannot make a memory file: %s", strerror(errno));
    struct link link = {0};
    /* A fault in the spec is the more useful thing to hear of, so it is looked for first. */
    if ((!task->spec->uses_device && !task_build_spaces(task, NULL, error)) ||
        !devices_choose(task->spec, options->choice, tuning->reference_cache, observer->stop,
                        &tuning->device, &link, error))
        return false;
    size_t compilers = options->compilers ? options->compilers : parallel_cpus();
    pipeline_init(&tuning->pipeline, &tuning->device, link, tuning->reference_cache,
                  compilers < MOST_COMPILERS ? compilers : MOST_COMPILERS, observer);
    return task_build_spaces(task, &tuning->device, error) &&
           task_plan(task, &tuning->device, error);
}

void tuning_set_plan(struct tuning *tuning, size_t problem)
{
    struct plan_request request = task_plan_request(tuning->task, problem);
    const struct plan *plan = tuning->task->problems[problem].plan;
    if (tuning->fleet)
        fleet_set_plan(tuning->fleet, plan, &request);
    else
        pipeline_set_plan(&tuning->pipeline, plan, &request);
}

bool tuning_describe(struct tuning *tuning, size_t problem, struct store_revision *revision,
                     struct error *error)
{
    struct hash reference;
    if (!references_hash(&tuning->references, tuning->reference_cache, tuning->task, problem,
                         tuning->observer->stop, &reference, error))
        return false;
    *revision = task_describe(tuning->task, problem, reference);
    return true;
}

static bool search_problem(struct tuning *tuning, size_t problem, const char *name,
                           struct campaign *campaign, struct error *error)
{
    const struct task_problem *one = &tuning->task->problems[problem];
    campaign->problem = one->problem;
    campaign->space = one->space;
    campaign->runner = tuning->fleet ? &tuning->fleet->runner : &tuning->pipeline.runner;
    campaign->observer = tuning->observer;
    campaign->fresh = tuning->options.fresh;
    campaign->doubts_leaders = references_follow_parameters(tuning->task->spec);
    campaign->baseline_is_reference = task_baseline_is_reference(tuning->task, problem);
    tuning_set_plan(tuning, problem);
    if (!tuning_describe(tuning, problem, &campaign->description, error))
        return false;
    campaign->description.name = name;
    bool ok = *tuning->observer->stop || campaign_run(campaign, error);
    if (campaign->has_left_jobs && tuning->fleet)
        fleet_recover(tuning->fleet);
    else if (campaign->has_left_jobs)
        pipeline_recover(&tuning->pipeline);
    return ok;
}

static bool search_all(struct tuning *tuning, struct shipping *shipping,
                       const struct store_run *run, int64_t run_id, bool *all_won,
                       struct error *error)
{
    const struct task *task = tuning->task;
    double seconds = task->spec->search.seconds, spare = SPARE_SECONDS,
           ends_at = clock_seconds() + seconds;
    bool ok = *all_won = true, has_measured = false;
    for (size_t k = 0; ok && k < task->problem_count && !*tuning->observer->stop; k++) {
        double start = clock_seconds(),
               share = fmax((ends_at - start) / (double)(task->problem_count - k), 1e-3);
        struct campaign campaign = {
            .store = shipping->store,
            .shipping = shipping,
            .run = run_id,
            .seed = run->seed,
            .seconds = seconds ? share : 0,
            .keeps_to_time = true,
            .run_has_measured = has_measured,
            .spare_seconds = spare / 2,
        };
        ok = search_problem(tuning, k, run->name, &campaign, error);
        *all_won &= campaign.has_winner;
        has_measured |= campaign.progress.done > 0;
        double forgiven =
            fmin(spare, fmax(0, clock_seconds() - start - campaign.unbudgeted_seconds - share));
        ends_at += campaign.unbudgeted_seconds + forgiven;
        spare -= forgiven;
    }
    return ok;
}

bool tuning_search(struct tuning *tuning, struct store *store, bool *all_won, struct error *error)
{
    const struct spec_search *search = &tuning->task->spec->search;
    struct store_run run = {NULL, tuning->options.command, search->searcher, campaign_seed(search)};
    struct shipping shipping;
    int64_t run_id;
    bool ok = task_open_shipping(tuning->task, store, &shipping, &run.name, error) &&
              store_begin_run(store, &run, &run_id, error);
    if (ok) {
        struct error second;
        ok = search_all(tuning, &shipping, &run, run_id, all_won, error);
        ok = store_end_run(store, run_id, ok ? error : &second) && ok;
    }
    shipping_release(&shipping);
    return ok;
}

bool tuning_carry_out(struct tuning *tuning, struct job **job, struct error *error)
{
    struct runner *runner = &tuning->pipeline.runner;
    runner->submit(runner, *job);
    for (*job = NULL; !*job && !*tuning->observer->stop;)
        if (!runner->wait(runner, 0.1, job, error))
            return false;
    return true;
}

bool tuning_measure(struct tuning *tuning, size_t problem, const char *save_folder,
                    struct job **job, struct error *error)
{
    const struct task_problem *one = &tuning->task->problems[problem];
    tuning_set_plan(tuning, problem);
    *job = job_create(JOB_ROUND, &one->baseline, 1);
    (*job)->save_folder = save_folder;
    if (!tuning_carry_out(tuning, job, error))
        return false;
    if (*job)
        score_measurement(one->problem, (*job)->measurements);
    return true;
}

void tuning_close(struct tuning *tuning)
{
    link_stop(&tuning->references, NULL);
    if (tuning->pipeline.runner.submit)
        pipeline_release(&tuning->pipeline);
    if (tuning->reference_cache >= 0)
        close(tuning->reference_cache);
}
