#include "tune/replay.h"

#include <poll.h>
#include <string.h>

#include "store/read.h"
#include "tune/driver.h"
#include "tune/problem_search.h"

static void submit(struct executor *executor, struct job *job)
{
    struct replay *replay = (struct replay *)executor;
    struct observer *observer = replay->engine.observer;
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
    for (size_t k = 0; job && k < job->count; k++) {
        if (!space_from_config(replay->space, job->measurements[k].config, replay->point))
            return error_set(error, ERROR_INPUT, "a configuration is not in the recording");
        size_t row = replay->rows[space_index(replay->space, replay->point)];
        recording_measure(replay->recording, row, &job->measurements[k]);
        if (job->kind == JOB_SEARCH)
            count_effort(&executor->effort, &replay->recording->rows[row]);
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
static struct hash revision_key(const struct replay *replay)
{
    const struct recording *recording = replay->recording;
    struct hash key = {0};
    for (size_t k = 0; k < recording->axis_count; k++) {
        hash_add_text(&key, recording->axes[k].name);
        for (size_t index = 0; index < recording->axes[k].count; index++)
            value_hash(&key, recording->axes[k].values[index]);
    }
    struct strbuf answers = {0};
    for (size_t k = 0, count = space_size(replay->space).count; k < count; k++) {
        const struct recorded *row = &recording->rows[replay->rows[k]];
        double answer = row->status == STATUS_OK ? row->time_ms : -(double)row->status;
        strbuf_add(&answers, recording->configs + replay->rows[k] * recording->axis_count,
                   recording->axis_count * sizeof *recording->configs);
        strbuf_add(&answers, &answer, sizeof answer);
    }
    hash_add(&key, answers.data, answers.length);
    strbuf_release(&answers);
    return key;
}

static struct store_revision describe(struct replay *replay)
{
    const struct recording *recording = replay->recording;
    const char **parameters =
        arena_alloc(&replay->arena, recording->axis_count, sizeof *parameters);
    for (size_t k = 0; k < recording->axis_count; k++)
        parameters[k] = recording->axes[k].name;
    return (struct store_revision){
        .key = revision_key(replay),
        .name = recording->name,
        .backend = BACKEND_OF_REPLAY,
        .device = recording->device,
        .problem = recording->problem,
        .parameters = parameters,
        .parameter_count = recording->axis_count,
    };
}

bool replay_open(struct replay *replay, const struct recording *recording,
                 const struct replay_options *options, struct error *error)
{
    *replay = (struct replay){
        .executor = {submit, take, withdraw, forget_jobs, forget_jobs, options->in_flight,
                     .effort.compilers = 1, .is_recording = true},
        .recording = recording,
    };
    size_t width = recording->axis_count;
    struct spec_search section;
    const struct value *slots;
    if (!spec_search_from_options(&replay->arena, options->overrides, recording->problem, &section,
                                  &slots, error) ||
        !(replay->space = space_from_rows(recording->axes, width, recording->configs,
                                          recording->row_count, error)))
        return false;
    replay->point = arena_alloc(&replay->arena, width, sizeof *replay->point);
    replay->rows = arena_alloc(&replay->arena, recording->row_count, sizeof *replay->rows);
    for (size_t k = 0; k < recording->row_count; k++)
        replay->rows[space_index(replay->space, recording->configs + k * width)] = k;
    replay->engine =
        (struct engine_options){replay->space, least_time(), .revision = describe(replay),
                                .command = options->command, .fresh = options->fresh};
    return search_section_apply(&section, slots, ".", &replay->engine, error);
}

static bool look_for_import(struct replay *replay, struct store *store, struct error *error)
{
    const struct recording *recording = replay->recording;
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

bool replay_search(struct replay *replay, struct store *store, struct observer *observer,
                   bool *has_winner, struct error *error)
{
    struct scheduler scheduler = {observer, .sleep = sleep_for};
    struct engine_state state = {0};
    scheduler_add(&scheduler, &replay->executor, NULL, replay->recording->device);
    replay->engine.store = store;
    replay->engine.observer = observer;
    bool ok = (strcmp(replay->engine.searcher.searcher, "auto") != 0 ||
               look_for_import(replay, store, error)) &&
              driver_run(&replay->engine, &scheduler, &state, error);
    scheduler_release(&scheduler);
    *has_winner = state.has_winner;
    return ok;
}

void replay_close(struct replay *replay)
{
    space_free(replay->space);
    arena_release(&replay->arena);
}
