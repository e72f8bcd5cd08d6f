#include "tune/tuning.h"

#include <unistd.h>

#include "base/parallel.h"
#include "measure/plan/score.h"
#include "tune/command_text.h"
#include "tune/idle/idle.h"
#include "tune/mpi/remote_executor.h"
#include "tune/references.h"

static void sleep_for_news(void *context, double seconds)
{
    struct tuning *tuning = context;
    struct cluster *cluster = tuning->cluster;
    local_group_sleep(&tuning->locals, cluster ? &cluster->transport->relay : NULL, seconds);
    if (cluster)
        cluster_receive(cluster, 0);
}

static void begin(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                  struct observer *observer)
{
    *tuning = (struct tuning){task, *options, observer, .reference_cache = -1,
                              .scheduler = {observer, sleep_for_news, .context = tuning}};
}

bool tuning_open(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                 struct observer *observer, struct error *error)
{
    const struct device_info *device = &tuning->device;
    struct link link = {0};
    begin(tuning, task, options, observer);
    tuning->reference_cache = local_create_reference_cache();
    /* A fault in the spec is the more useful thing to hear of, so it is looked for first. */
    if ((!task->spec->uses_device && !task_build_spaces(task, NULL, error)) ||
        !devices_choose(task->spec, options->choice, tuning->reference_cache, observer->stop,
                        &tuning->device, &link, error))
        return false;
    size_t compilers = options->compilers ? options->compilers : parallel_cpus();
    struct local_executor *local = local_executor_open(
        &tuning->locals, device, compilers < MOST_COMPILERS ? compilers : MOST_COMPILERS, observer);
    local_executor_adopt(local, link, tuning->reference_cache);
    scheduler_add(&tuning->scheduler, &local->executor, device->uuid, device->name);
    if (!task_build_spaces(task, device, error) || !task_plan(task, device, error) ||
        (options->sanitizes && !sanitizer_check(device, error)))
        return false;
    idle_warn_from_text(task, task->sources, device->backend, observer);
    return true;
}

static void add_assigned(struct tuning *tuning, const struct assignment *assigned)
{
    struct cluster *cluster = tuning->cluster;
    const struct device_info *device = assigned->device;
    struct strbuf label = {0};
    strbuf_printf(&label, "device %u (%s)", device->index, device->uuid);
    if (cluster->transport->size > 1)
        strbuf_printf(&label, " of rank %zu on %s", assigned->rank,
                      cluster->assignments.offers[assigned->rank].host);
    struct executor *executor =
        assigned->rank
            ? remote_executor_open(cluster, assigned, tuning->task)
            : &local_executor_open(&tuning->locals, device, assigned->compilers, tuning->observer)
                   ->executor;
    scheduler_add(&tuning->scheduler, executor, device->uuid, label.data);
    strbuf_release(&label);
}

bool tuning_open_kind(struct tuning *tuning, struct task *task,
                      const struct tuning_options *options, struct cluster *cluster, size_t kind,
                      struct error *error)
{
    const struct device_assignments *all = &cluster->assignments;
    const struct assignment *assigned = all->items;
    while (assigned->kind != kind)
        assigned++;
    begin(tuning, task, options, cluster->observer);
    tuning->cluster = cluster;
    tuning->assigned = assigned;
    tuning->device = *assigned->device;
    /* Spaces and plans may depend on the kind of device. */
    task_forget_problems(task);
    if (!task_build_spaces(task, &tuning->device, error) ||
        !task_plan(task, &tuning->device, error))
        return false;
    idle_warn_from_text(task, task->sources, tuning->device.backend, tuning->observer);
    for (; assigned < all->items + all->count; assigned++)
        if (assigned->kind == kind)
            add_assigned(tuning, assigned);
    /* Another rank finds that it lacks the tool at its first job for it. */
    return !options->sanitizes || !tuning->locals.count || sanitizer_check(&tuning->device, error);
}

void tuning_open_beside(struct tuning *tuning, struct task *task, struct tuning *other,
                        struct observer *observer)
{
    /* A device may take only one process at a time, or have no memory to spare. */
    scheduler_cancel(&other->scheduler);
    for (size_t k = 0; k < other->locals.count; k++)
        supervisor_rest(&other->locals.executors[k]->supervisor);
    begin(tuning, task, &other->options, observer);
    tuning->device = other->device;
    if ((tuning->cluster = other->cluster)) {
        add_assigned(tuning, other->assigned);
        return;
    }
    struct local_executor *local = local_executor_open(
        &tuning->locals, &tuning->device, other->locals.executors[0]->pool.width, observer);
    scheduler_add(&tuning->scheduler, &local->executor, tuning->device.uuid, tuning->device.name);
}

bool tuning_describe(struct tuning *tuning, size_t problem, struct store_revision *revision,
                     struct error *error)
{
    struct hash reference;
    if (!references_hash(&tuning->references, tuning->reference_cache,
                         task_problem_at(tuning->task, problem), tuning->observer->stop, &reference,
                         error))
        return false;
    *revision = task_describe(tuning->task, problem, reference);
    return true;
}

bool tuning_run_and_sanitize(struct tuning *tuning, struct job **job, struct error *error)
{
    if (!scheduler_run(&tuning->scheduler, job, error))
        return false;
    if (!*job || !tuning->options.sanitizes || !job_first_pass(*job))
        return true;
    struct measurement *row = (*job)->measurements;
    struct job *checked = job_create(JOB_SANITIZE, (*job)->problem, &row->config, 1);
    bool ok = scheduler_run(&tuning->scheduler, &checked, error);
    if (!checked) {
        job_free(*job);
        *job = NULL;
        return ok;
    }
    const struct measurement *outcome = checked->measurements;
    row->trials |= outcome->trials;
    row->is_tried = true;
    if ((row->failed_trial = outcome->failed_trial))
        measurement_add_outcome(row, outcome->status, NAN, outcome->message);
    job_free(checked);
    return true;
}

bool tuning_measure(struct tuning *tuning, size_t problem, const char *save_folder,
                    struct job **job, struct error *error)
{
    const struct task_problem *one = task_problem_at(tuning->task, problem);
    *job = job_create(JOB_ROUND, one, &one->baseline, 1);
    (*job)->save_folder = save_folder;
    (*job)->trying = TRY_CHOSEN;
    (*job)->chosen_trials = tuning->options.trials;
    if (!tuning_run_and_sanitize(tuning, job, error))
        return false;
    if (*job) {
        score_measurement(one->problem, (*job)->measurements);
        explain_failed_trial(one, NULL, (*job)->measurements);
    }
    return true;
}

void tuning_close(struct tuning *tuning)
{
    link_stop(&tuning->references, NULL);
    scheduler_release(&tuning->scheduler);
    if (tuning->reference_cache >= 0)
        close(tuning->reference_cache);
    tuning->reference_cache = -1;
}
