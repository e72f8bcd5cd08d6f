#include "tune/local/local_executor.h"
#include "base/input_files.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/clock.h"
#include "device/package.h"
#include "measure/plan/launch_choices.h"
#include "measure/plan/yardstick.h"

static struct local_executor *local_of(struct executor *executor)
{
    return (struct local_executor *)executor;
}

/* A kernel that runs on the CPU has it to itself: the compilers of all devices are paused. */
static void share_cpus(struct local_group *group)
{
    bool is_taken = false;
    for (size_t k = 0; k < group->count; k++) {
        const struct local_executor *local = group->executors[k];
        is_taken |= local->supervisor.device.is_cpu && (local->is_held || local->is_starting ||
                                                        local->supervisor.state == WORKER_BUSY);
    }
    for (size_t k = 0; k < group->count; k++) {
        struct compile_pool *pool = &group->executors[k]->pool;
        group->has_work |= !is_taken && pool->paused_at && group->count > 1;
        compile_pool_pause(pool, is_taken);
        compile_pool_pause(&group->executors[k]->yardstick_pool, is_taken);
    }
}

static struct calibration *calibration_of(struct local_executor *local,
                                          const struct task_problem *problem)
{
    while (local->calibration_count <= problem->index)
        ARRAY_PUSH(local->calibrations, local->calibration_count, NULL);
    struct calibration **calibration = &local->calibrations[problem->index];
    return *calibration ? *calibration : (*calibration = calibration_create(problem->plan->spec));
}

static struct compile_pool *pool_for(struct local_executor *local, const struct active_job *active,
                                     size_t index, size_t build)
{
    return index >= active->job->count && build < active->configs[index].recipe.tuned_build_count
               ? &local->yardstick_pool
               : &local->pool;
}

/* NULL on an error. */
static const struct plan *plan_yardstick(struct arena *arena, const struct task_problem *problem,
                                         size_t index, struct error *error)
{
    sources_survey_yardstick(problem->task->sources, problem->plan->spec->yardsticks[index].kernel,
                             &problem->plan->device);
    return yardstick_plan(arena, problem->plan, index, error);
}

/* Their binaries are held until the executor closes. A fault shows again in their round. */
static void compile_yardsticks(struct local_executor *local, const struct task_problem *problem)
{
    const struct spec *spec = problem->plan->spec;
    struct arena arena = {0};
    for (size_t k = 0; k < spec->yardstick_count; k++) {
        struct error ignored;
        struct recipe recipe;
        const struct plan *plan = yardstick_is_for(spec, k, problem->plan->device.backend)
                                      ? plan_yardstick(&arena, problem, k, &ignored)
                                      : NULL;
        if (plan && recipe_create(&arena, plan, problem->anchor, &recipe, &ignored))
            compile_pool_request(&local->yardstick_pool, plan, recipe.builds.items);
    }
    arena_release(&arena);
}

/* Lets go of its binaries, and adds its job to `queue` unless that is NULL or the job is ours. */
static void retire(struct local_executor *local, struct active_job *active, struct job_queue *queue)
{
    if (active->job->compiles_yardsticks && queue == &local->done)
        compile_yardsticks(local, active->job->problem);
    for (size_t k = 0; k < job_count_all(active->job); k++) {
        const struct active_config *config = &active->configs[k];
        for (size_t build = 0; config->binaries && build < config->recipe.builds.count; build++)
            compile_pool_let_go(pool_for(local, active, k, build), config->binaries[build]);
    }
    compile_ahead_let_go(&local->pool, &active->ahead);
    if (active->finds_outputs && queue != &local->done)
        active->calibration->has_anchor_job = false;
    if (active->only_finds_outputs)
        job_free(active->job);
    else if (queue)
        job_queue_add(queue, active->job);
    struct arena arena = active->arena;
    arena_release(&arena);
}

static void fail_early(struct active_job *active, size_t index, enum status status,
                       const char *message)
{
    active->configs[index].has_result = true;
    active->job->measurements[index].status = status;
    active->job->measurements[index].message = xstrdup(message);
}

static void request_binaries(struct local_executor *local, struct active_job *active, size_t index)
{
    const struct job *job = active->job;
    const struct plan *plan =
        (job_is_stored_revision(job, index) ? job->stored_problem : job->problem)->plan;
    struct active_config *config = &active->configs[index];
    const struct builds *builds = &config->recipe.builds;
    struct error refusal = {0};
    plan = index < job->count
               ? plan_vary(&active->arena, plan,
                           (struct variation){job->size, .reference = job->reference})
               : plan_yardstick(&active->arena, job->problem,
                                job->yardsticks[index - job->count].index, &refusal);
    if (!plan) {
        fail_early(active, index, STATUS_COMPILE_FAILED, refusal.message);
        if (refusal.kind == ERROR_MACHINE)
            active_job_pass_over(active, index, YARDSTICK_UNAVAILABLE, refusal.message);
        return;
    }
    if (!recipe_create(&active->arena, plan, job->measurements[index].config, &config->recipe,
                       &refusal)) {
        fail_early(active, index, STATUS_LAUNCH_FAILED, refusal.message);
        active->job->is_void = job->kind == JOB_VARIATION;
        return;
    }
    config->binaries = arena_alloc(&active->arena, builds->count, sizeof(struct binary *));
    for (size_t build = 0; build < builds->count; build++)
        config->binaries[build] = compile_pool_request(pool_for(local, active, index, build), plan,
                                                       &builds->items[build]);
}

static struct active_job *enqueue(struct local_executor *local, struct job *job)
{
    struct arena arena = {0};
    struct active_job *active = arena_alloc(&arena, 1, sizeof *active);
    *active = (struct active_job){arena, job, .calibration = calibration_of(local, job->problem)};
    active->configs = arena_alloc(&active->arena, job_count_all(job), sizeof *active->configs);
    active->yardsticks_until = clock_seconds() + job->yardstick_seconds;
    for (size_t k = 0; k < job_count_all(job); k++)
        request_binaries(local, active, k);
    if (job->sized_next.count)
        active->ahead = compile_ahead(&local->pool, job);
    size_t position = local->waiting_count;
    while (job->kind == JOB_PROBE && position && !local->waiting[position - 1]->finds_outputs)
        position--;
    ARRAY_PUSH(local->waiting, local->waiting_count, active);
    memmove(local->waiting + position + 1, local->waiting + position,
            (local->waiting_count - 1 - position) * sizeof *local->waiting);
    return local->waiting[position] = active;
}

/*
 * An input that the anchor changes is taken for an output. Only the anchor may decide that, or a
 * configuration that damages an input would excuse itself. So the anchor runs first for each
 * problem, whether it is asked for or not.
 */
static void submit(struct executor *executor, struct job *job)
{
    struct local_executor *local = local_of(executor);
    if (job->kind == JOB_SANITIZE) {
        job_queue_add(&local->sanitizer.waiting, job);
        return;
    }
    const struct task_problem *problem = job->problem;
    struct calibration *calibration = calibration_of(local, problem);
    bool is_anchor = job->count == 1 && job->kind != JOB_VARIATION &&
                     config_equal(job->measurements->config, problem->anchor);

    /* A workload's jobs skip the trials. If they are wanted after all, the anchor goes first again.
     */
    if (calibration->has_skipped_trials && calibration_needs_vouching(calibration, job))
        calibration->has_anchor_job = false;
    if (!calibration->has_anchor_job)
        calibration->has_skipped_trials = job_skips_trials(job);
    if (!calibration->has_anchor_job && !is_anchor) {
        struct active_job *anchor =
            enqueue(local, job_create(JOB_SEARCH, problem, &problem->anchor, 1));
        anchor->finds_outputs = anchor->only_finds_outputs = true;
        anchor->job->trying = job_skips_trials(job) ? TRY_CHOSEN : TRY_NOTHING;
    }
    enqueue(local, job)->finds_outputs = is_anchor && !calibration->has_anchor_job;
    calibration->has_anchor_job = true;
}

static bool is_compiled(const struct active_job *active)
{
    bool waits_for_all = clock_seconds() < active->yardsticks_until;
    for (size_t k = 0; k < (waits_for_all ? job_count_all(active->job) : active->job->count); k++) {
        const struct active_config *config = &active->configs[k];
        for (size_t build = 0; !config->has_result && build < config->recipe.builds.count; build++)
            if (!config->binaries[build]->done)
                return false;
    }
    return true;
}

/* A configuration fails if its own program does not compile. Any other program ends the run. */
static bool check_binaries(struct active_job *active, size_t index, struct error *error)
{
    const struct active_config *config = &active->configs[index];
    const struct recipe *recipe = &config->recipe;
    double compile_ms = 0;
    for (size_t build = 0; !config->has_result && build < recipe->builds.count; build++) {
        const struct binary *binary = config->binaries[build];
        const char *message = strbuf_text(&binary->output);
        json_t **inputs = &active->job->measurements[index].inputs;
        if (!binary->done || binary->lacks_compiler) {
            active_job_pass_over(active, index,
                                 binary->done ? YARDSTICK_UNAVAILABLE : YARDSTICK_PUT_OFF,
                                 binary->done ? message : YARDSTICK_NO_TIME);
            break;
        }
        if (json_object_size(binary->inputs))
            json_object_update(*inputs ? *inputs : (*inputs = json_object()), binary->inputs);
        if (build < recipe->tuned_build_count)
            active->job->measurements[index].compile_ms = compile_ms += binary->compile_ms;
        if (binary->status == STATUS_OK || build == recipe->local_filler)
            continue;
        if (build == recipe->builds.count - 1)
            return error_set(error, ERROR_MACHINE,
                             "cannot compile the kernel that checks results: %s", message);
        active->job->is_void = build >= recipe->tuned_build_count && index < active->job->count;
        if (active->job->is_void && active->job->kind != JOB_VARIATION)
            return error_set(error, ERROR_INPUT,
                             "%s: a validator's reference does not compile:\n%s",
                             active->job->problem->plan->spec->path, message);
        fail_early(active, index, binary->status, message);
    }
    return true;
}

/* The first job that is compiled, or else the first that nothing may overtake, or else the first.
 */
static size_t find_next(const struct local_executor *local)
{
    for (size_t k = 0; k < local->waiting_count; k++) {
        const struct active_job *active = local->waiting[k];
        if (is_compiled(active) || local->is_stepwise || active->job->in_order ||
            active->job->kind == JOB_PROBE || !active->calibration->has_passed)
            return k;
    }
    return 0;
}

/*
 * Whether a finished job must be taken before the next starts. A failure may end the search or call
 * for a probe, a reading may call for a second, and a problem's first time is what the next job is
 * compared with.
 */
static bool awaits_take(const struct local_executor *local)
{
    const struct job *last = local->done.count ? local->done.jobs[local->done.count - 1] : NULL;
    return last && (local->is_stepwise || !job_first_pass(last) || last->is_reading ||
                    isnan(job_best_cost(last)));
}

static bool start_next(struct local_executor *local, struct error *error)
{
    struct device_supervisor *supervisor = &local->supervisor;
    while (local->waiting_count && !local->is_held && supervisor_is_free(supervisor) &&
           !local->sanitizer.running && !awaits_take(local)) {
        size_t position = find_next(local);
        struct active_job *active = local->waiting[position];
        /* The worker gets the problem ready while the job compiles. */
        if (!supervisor_prepare(supervisor, active) || !is_compiled(active))
            break;
        for (size_t k = 0; k < job_count_all(active->job); k++)
            if (!check_binaries(active, k, error))
                return false;
        memmove(local->waiting + position, local->waiting + position + 1,
                (--local->waiting_count - position) * sizeof *local->waiting);
        if (active_job_is_complete(active)) {
            retire(local, active, &local->done);
            continue;
        }
        local->is_starting = true;
        share_cpus(local->group);
        supervisor_start(supervisor, active);
        local->is_starting = false;
    }
    return true;
}

/* A shared library is read when a worker loads it, which may be long after the compile. */
static void hash_rebuilt_libraries(const struct local_executor *local, struct job *job)
{
    const char *folder = job->problem->plan->spec->folder;
    for (size_t k = 0; k < job->count; k++) {
        json_t *inputs = job->measurements[k].inputs;
        for (void *at = json_object_iter(inputs); at; at = json_object_iter_next(inputs, at)) {
            const char *name = json_object_iter_key(at);
            if (strstr(name, ".so") && input_was_written_since(folder, name, local->opened_at))
                json_object_iter_set_new(inputs, at, input_hash(folder, name));
        }
    }
}

/* As a package, without what serves only this run: a generator's choices, and what is prebuilt. */
static void copy_binary(const struct binary *binary, struct kernel_binary *copy)
{
    struct arena arena = {0};
    struct package package;
    struct error is_bare_code;
    const void *bytes = binary->output.data;
    size_t size = binary->output.length;
    json_decref(launch_choices_detach(&bytes, &size));
    if (!package_read(&arena, bytes, size, &package, &is_bare_code))
        package = (struct package){.code = bytes, .code_size = size};
    package.prebuilt_size = 0;
    struct strbuf written = {0};
    package_write(&package, &written);
    copy->size = written.length;
    copy->bytes = strbuf_detach(&written);
    arena_release(&arena);
}

/* What has passed the trials at its own size may come to ship, and so takes its binaries along. */
static void attach_binaries(const struct active_job *active, size_t index)
{
    const struct job *job = active->job;
    const struct active_config *config = &active->configs[index];
    struct measurement *row = &job->measurements[index];
    if (row->status != STATUS_OK || !(row->is_tried || job->kind == JOB_TRIALS) ||
        job->kind == JOB_VARIATION || job_is_stored_revision(job, index))
        return;
    const struct spec *spec = job->problem->plan->spec;
    for (size_t k = 0; k < spec->kernel_count; k++) {
        size_t build = config->recipe.tuned.kernels[k].build;
        if (build == SPEC_NONE)
            continue;
        struct kernel_binary copy = {.kernel = xstrdup(spec->kernels[k].name)};
        if (!spec->kernels[k].is_call)
            copy_binary(config->binaries[build], &copy);
        ARRAY_PUSH(row->binaries, row->binary_count, copy);
    }
}

static bool advance(struct local_executor *local, struct error *error)
{
    struct active_job *finished;
    if (!supervisor_advance(&local->supervisor, &finished, error))
        return false;
    if (finished) {
        hash_rebuilt_libraries(local, finished->job);
        for (size_t k = 0; k < finished->job->count; k++)
            attach_binaries(finished, k);
        retire(local, finished, &local->done);
    }
    share_cpus(local->group);
    /* The sanitizer and the device's own worker take turns. */
    return compile_pool_advance(&local->pool, error) &&
           compile_pool_advance(&local->yardstick_pool, error) &&
           (local->supervisor.active ||
            sanitizer_queue_advance(&local->sanitizer, &local->done, error)) &&
           start_next(local, error);
}

/* An error waits until the jobs that were finished before it have been taken. */
static bool take(struct executor *executor, struct job **done, struct error *error)
{
    struct local_executor *local = local_of(executor);
    if (!local->has_failed && !local->done.count)
        local->has_failed = !advance(local, &local->failure);
    if (!(*done = job_queue_take(&local->done)) && local->has_failed)
        *error = local->failure;
    return *done || !local->has_failed;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct local_executor *local = local_of(executor);
    for (size_t k = 0; k < local->waiting_count; k++)
        retire(local, local->waiting[k], withdrawn);
    local->waiting_count = 0;
    sanitizer_queue_withdraw(&local->sanitizer, withdrawn);
    compile_pool_abandon(&local->pool);
}

static void cancel(struct executor *executor)
{
    struct local_executor *local = local_of(executor);
    struct active_job *running = supervisor_cancel(&local->supervisor);
    if (running)
        retire(local, running, NULL);
    sanitizer_queue_cancel(&local->sanitizer);
    withdraw(executor, NULL);
    while (job_queue_take(&local->done))
        continue;
    local->has_failed = false;
}

static void close_local(struct executor *executor)
{
    struct local_executor *local = local_of(executor);
    struct local_group *group = local->group;
    link_signal(&local->supervisor.link, SIGKILL); /* it takes a while to go, so it starts now */
    cancel(executor);
    compile_pool_release(&local->pool);
    compile_pool_release(&local->yardstick_pool);
    supervisor_release(&local->supervisor);
    if (local->own_reference_cache >= 0)
        close(local->own_reference_cache);
    for (size_t k = 0; k < local->calibration_count; k++)
        free(local->calibrations[k]);
    for (size_t k = 0; k < group->count; k++)
        if (group->executors[k] == local)
            group->executors[k] = group->executors[--group->count];
    free(local->calibrations);
    free(local->waiting);
    free(local);
    if (!group->count) {
        free(group->executors);
        *group = (struct local_group){0};
    }
}

int local_create_reference_cache(void)
{
    return memfd_create("ktune-expected", MFD_CLOEXEC);
}

struct local_executor *local_executor_open(struct local_group *group,
                                           const struct device_info *device, size_t compilers,
                                           struct observer *observer)
{
    struct local_executor *local = xmalloc(sizeof *local);
    struct effort *effort = &local->executor.effort;
    int reference_cache = local_create_reference_cache();
    *local = (struct local_executor){
        .executor = {submit, take, withdraw, cancel, close_local,
                     .width = compilers + JOBS_PAST_COMPILERS},
        .group = group,
        .pool = {.width = compilers, .effort = effort},
        .yardstick_pool = {.width = 1, .effort = effort, .is_optional = true},
        .supervisor = {*device, .reference_cache = reference_cache, .observer = observer,
                       .effort = effort},
        .own_reference_cache = reference_cache,
        .opened_at = input_clock(),
    };
    ARRAY_PUSH(group->executors, group->count, local);
    return local;
}

void local_executor_adopt(struct local_executor *local, struct link link, int reference_cache)
{
    local->supervisor.link = link;
    local->supervisor.reference_cache = reference_cache;
}

void local_executor_hold(struct local_executor *local, bool is_held)
{
    local->is_held = is_held;
    share_cpus(local->group);
}

void local_group_sleep(struct local_group *group, struct link *other, double seconds)
{
    size_t room = 1, count = 0;
    for (size_t k = 0; k < group->count; k++)
        room += 2 + group->executors[k]->pool.width + group->executors[k]->yardstick_pool.width;
    struct link **links = xcalloc(room, sizeof(struct link *));
    if (other)
        links[count++] = other;
    for (size_t k = 0; k < group->count; k++) {
        links[count++] = &group->executors[k]->supervisor.link;
        links[count++] = &group->executors[k]->sanitizer.run.link;
        count += compile_pool_links(&group->executors[k]->pool, links + count);
        count += compile_pool_links(&group->executors[k]->yardstick_pool, links + count);
    }
    link_poll(links, count, group->has_work ? 0 : seconds);
    group->has_work = false;
    free(links);
}
