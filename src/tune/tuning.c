#include "tune/tuning.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/parallel.h"
#include "plan/score.h"
#include "tune/campaign.h"

bool tuning_open(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                 struct observer *observer, struct error *error)
{
    *tuning = (struct tuning){task, *options, observer,
                              .stash = memfd_create("ktune-expected", MFD_CLOEXEC)};
    if (tuning->stash < 0)
        return error_set(error, ERROR_MACHINE, "cannot make a memory file: %s", strerror(errno));
    struct link link = {0};
    /* A fault in the spec is the more useful thing to hear of, so it is looked for first. */
    if ((!task->spec->uses_device && !task_build_spaces(task, NULL, error)) ||
        !devices_choose(task->spec, options->choice, tuning->stash, observer->stop, &tuning->device,
                        &link, error))
        return false;
    size_t compilers = options->compilers ? options->compilers : parallel_cpus();
    pipeline_init(&tuning->pipeline, &tuning->device, link, tuning->stash,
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

bool tuning_search(struct tuning *tuning, struct store *store, bool *all_won, struct error *error)
{
    const struct task *task = tuning->task;
    const struct spec_search *search = &task->spec->search;
    struct store_run run = {task->spec->name, tuning->options.command, search->searcher,
                            campaign_seed(search)};
    int64_t run_id;
    if (!store_begin_run(store, &run, &run_id, error))
        return false;
    double ends_at = clock_seconds() + search->seconds;
    bool ok = *all_won = true;
    for (size_t k = 0; ok && k < task->problem_count && !*tuning->observer->stop; k++) {
        const struct task_problem *one = &task->problems[k];
        double share = (ends_at - clock_seconds()) / (double)(task->problem_count - k);
        struct campaign campaign = {
            .problem = one->problem,
            .space = one->space,
            .runner = tuning->fleet ? &tuning->fleet->runner : &tuning->pipeline.runner,
            .observer = tuning->observer,
            .store = store,
            .run = run_id,
            .description = task_describe(task, k),
            .seed = run.seed,
            .seconds = search->seconds ? fmax(share, 1e-3) : 0,
            .fresh = tuning->options.fresh,
            .baseline_is_reference = task_baseline_is_reference(task, k),
        };
        tuning_set_plan(tuning, k);
        ok = campaign_run(&campaign, error);
        *all_won &= campaign.has_winner;
    }
    struct error second;
    return store_end_run(store, run_id, ok ? error : &second) && ok;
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
    *job = job_create(JOB_CONTEST, &one->baseline, 1);
    (*job)->save_folder = save_folder;
    if (!tuning_carry_out(tuning, job, error))
        return false;
    if (*job)
        score_measurement(one->problem, (*job)->measurements);
    return true;
}

void tuning_close(struct tuning *tuning)
{
    if (tuning->pipeline.runner.submit)
        pipeline_release(&tuning->pipeline);
    if (tuning->stash >= 0)
        close(tuning->stash);
}
