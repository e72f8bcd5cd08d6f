#include "tune/replay.h"

#include <poll.h>
#include <string.h>

#include "store/dispatch.h"
#include "store/read.h"
#include "tune/driver.h"
#include "tune/workload/workload.h"

static void submit(struct executor *executor, struct job *job)
{
    struct replay *replay = (struct replay *)executor;
    struct observer *observer = replay->observer;
    if (replay->is_imported)
        observer->note(observer, "the database holds an import for this very device, which auto "
                                 "learns from; to judge the searcher, use another --db");
    job_queue_insert(&replay->waiting, job->kind == JOB_PROBE ? 0 : replay->waiting.count, job);
}

static void count_effort(struct effort *effort, const struct recorded *row)
{
    effort->compiles += !isnan(row->compile_ms);
    effort->compiling += fmax(row->compile_ms, 0) / 1e3;
    effort->device += fmax(isnan(row->bench_ms) ? row->time_ms : row->bench_ms, 0) / 1e3;
}

static bool take(struct executor *executor, struct job **done, struct error *error)
{
    struct replay *replay = (struct replay *)executor;
    struct job *job = *done = job_queue_take(&replay->waiting);
    struct replayed *one = &replay->problems[job && job->problem ? job->problem->index : 0];
    for (size_t k = 0; job && k < job->count; k++) {
        if (!space_from_config(one->space, job->measurements[k].config, one->point))
            return error_set(error, ERROR_INPUT, "a configuration is not in the recording");
        size_t row = one->rows[space_index(one->space, one->point)];
        recording_measure(one->recording, row, &job->measurements[k]);
        if (job->kind == JOB_SEARCH)
            count_effort(&executor->effort, &one->recording->rows[row]);
    }
    return true;
}

static void withdraw(struct executor *executor, struct job_queue *withdrawn)
{
    struct replay *replay = (struct replay *)executor;
    while (replay->waiting.count)
        job_queue_add(withdrawn, job_queue_take(&replay->waiting));
}

static void forget_jobs(struct executor *executor)
{
    while (job_queue_take(&((struct replay *)executor)->waiting))
        continue;
}

/* A recording has nothing to wait for, so this is only called while a user's searcher thinks. */
static void sleep_for(void *context, double seconds)
{
    (void)context;
    poll(NULL, 0, (int)fmin(1000 * seconds, 1));
}

static void score_by_time(struct measurement *row, void *context)
{
    (void)context;
    json_decref(row->metrics);
    row->metrics = row->observed ? json_copy(row->observed) : json_object();
    row->objective = row->status == STATUS_OK ? row->time_ms : NAN;
}

/* Its digest is that of a spec without metrics or an objective. */
static struct objective least_time(void)
{
    struct objective objective = {"time_ms", .score = score_by_time};
    hash_add_text(&objective.digest, objective.text);
    hash_add_number(&objective.digest, objective.maximize);
    return objective;
}

/* The recording stands where the sources would: if an answer changes, all is asked again. */
static struct hash revision_key(const struct replayed *one)
{
    const struct recording *recording = one->recording;
    struct hash key = {0};
    for (size_t k = 0; k < recording->axis_count; k++) {
        hash_add_text(&key, recording->axes[k].name);
        for (size_t index = 0; index < recording->axes[k].count; index++)
            value_hash(&key, recording->axes[k].values[index]);
    }
    struct strbuf answers = {0};
    for (size_t k = 0, count = space_size(one->space).count; k < count; k++) {
        const struct recorded *row = &recording->rows[one->rows[k]];
        double answer = row->status == STATUS_OK ? row->time_ms : -(double)row->status;
        strbuf_add(&answers, recording->configs + one->rows[k] * recording->axis_count,
                   recording->axis_count * sizeof *recording->configs);
        strbuf_add(&answers, &answer, sizeof answer);
    }
    hash_add(&key, answers.data, answers.length);
    strbuf_release(&answers);
    return key;
}

static struct store_revision describe(struct arena *arena, const struct replayed *one)
{
    const struct recording *recording = one->recording;
    const char **parameters = arena_alloc(arena, recording->axis_count, sizeof *parameters);
    for (size_t k = 0; k < recording->axis_count; k++)
        parameters[k] = recording->axes[k].name;
    return (struct store_revision){
        .key = revision_key(one),
        .name = recording->name,
        .backend = BACKEND_OF_REPLAY,
        .device = recording->device,
        .problem = recording->problem,
        .parameters = parameters,
        .parameter_count = recording->axis_count,
    };
}

static bool open_problem(struct arena *arena, struct replayed *one,
                         const struct replay_options *options, struct error *error)
{
    const struct recording *recording = one->recording;
    size_t width = recording->axis_count;
    struct spec_search section;
    const struct value *slots;
    if (!spec_search_from_options(arena, options->overrides, recording->problem, &section, &slots,
                                  error) ||
        !(one->space = space_from_rows(recording->axes, width, recording->configs,
                                       recording->row_count, error)))
        return false;
    one->point = arena_alloc(arena, width, sizeof *one->point);
    one->rows = arena_alloc(arena, recording->row_count, sizeof *one->rows);
    for (size_t k = 0; k < recording->row_count; k++)
        one->rows[space_index(one->space, recording->configs + k * width)] = k;
    one->engine =
        (struct engine_options){one->space, least_time(), .revision = describe(arena, one),
                                .command = options->command, .fresh = options->fresh};
    return search_section_apply(&section, slots, ".", &one->engine, error);
}

bool replay_open(struct replay *replay, const struct recording_file *file,
                 const struct replay_options *options, struct error *error)
{
    *replay = (struct replay){
        .executor = {submit, take, withdraw, forget_jobs, forget_jobs, options->in_flight,
                     .effort.compilers = 1, .is_recording = true},
        .problem_count = file->count,
    };
    replay->problems = arena_alloc(&replay->arena, file->count, sizeof *replay->problems);
    bool ok = !options->is_workload ||
              spec_variants_from_options(options->overrides, &replay->most_variants, error);
    for (size_t k = 0; ok && k < file->count; k++) {
        replay->problems[k] = (struct replayed){file->recordings[k], .problem.index = k};
        ok = open_problem(&replay->arena, &replay->problems[k], options, error);
    }
    return ok;
}

static bool look_for_import(struct replay *replay, struct store *store, struct error *error)
{
    const struct recording *recording = replay->problems->recording;
    struct catalog catalog = {0};
    struct stored_target *targets;
    size_t count;
    bool ok = catalog_targets(
        &catalog, store, &(struct target_filter){recording->name, .backend = BACKEND_OF_IMPORT},
        &targets, &count, error);
    for (size_t k = 0; k < count; k++)
        replay->is_imported |= strcmp(targets[k].device, recording->device) == 0;
    catalog_release(&catalog);
    return ok;
}

static bool prepare_size(void *context, size_t index, const struct workload_size *size,
                         struct problem_search *search, struct error *error)
{
    struct replayed *one = &((struct replay *)context)->problems[index];
    struct engine_options common = search->options;
    (void)size, (void)error;
    search->options = one->engine;
    search->options.problem = &one->problem;
    search->options.store = common.store;
    search->options.run = common.run;
    search->options.observer = common.observer;
    json_incref(one->recording->problem);
    return true;
}

static bool search_workload(struct replay *replay, struct scheduler *scheduler, bool *serves_all,
                            struct error *error)
{
    const struct engine_options *first = &replay->problems->engine;
    struct store_run run = {first->revision.name, first->command, first->searcher.searcher,
                            first->searcher.seed};
    json_auto_t *sets = json_array();
    struct workload_options options = {
        .most_variants = replay->most_variants,
        .seconds = first->budget.seconds,
        .sets = sets,
        .scheduler = scheduler,
        .common = {.store = first->store, .observer = first->observer},
        .prepare = prepare_size,
        .context = replay,
    };
    if (!store_begin_run(first->store, &run, &options.common.run, error))
        return false;
    for (size_t k = 0; k < replay->problem_count; k++)
        ARRAY_PUSH(options.sizes, options.size_count,
                   ((struct workload_size){config_from_json(replay->problems[k].recording->problem),
                                           1, .is_listed = true}));
    struct error later;
    bool ok = workload_tune(&options, serves_all, error);
    ok &= store_end_run(first->store, options.common.run, ok ? error : &later);
    workload_release_sizes(&options);
    return ok;
}

static bool search_problem(const struct engine_options *options, struct scheduler *scheduler,
                           bool *has_winner, struct error *error)
{
    struct engine_state state;
    bool ok = driver_run(options, scheduler, &state, error) &&
              store_end_dispatches(options->store, state.revision, error);
    *has_winner = state.has_winner;
    return ok;
}

bool replay_search(struct replay *replay, struct store *store, struct observer *observer,
                   bool *has_winner, struct error *error)
{
    struct scheduler scheduler = {observer, .sleep = sleep_for};
    struct engine_options *first = &replay->problems->engine;
    scheduler_add(&scheduler, &replay->executor, NULL, first->revision.device);
    first->store = store;
    first->observer = replay->observer = observer;
    bool ok =
        (strcmp(first->searcher.searcher, "auto") != 0 || look_for_import(replay, store, error)) &&
        (replay->most_variants ? search_workload(replay, &scheduler, has_winner, error)
                               : search_problem(first, &scheduler, has_winner, error));
    scheduler_release(&scheduler);
    return ok;
}

void replay_close(struct replay *replay)
{
    for (size_t k = 0; k < replay->problem_count; k++)
        space_free(replay->problems[k].space);
    arena_release(&replay->arena);
}
