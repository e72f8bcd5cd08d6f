#include "tune/replay.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "store/read.h"
#include "store/recording/import.h"
#include "tune/campaign.h"

static void submit(struct runner *runner, struct job *job)
{
    struct replay *replay = (struct replay *)runner;
    if (replay->is_imported)
        replay->observer->note(replay->observer,
                               "the database holds an import for this very device, which auto "
                               "learns from; to judge the searcher, use another --db");
    replay->waiting = array_grow(replay->waiting, replay->waiting_count, sizeof(struct job *));
    size_t place = job->kind == JOB_PROBE ? 0 : replay->waiting_count;
    memmove(replay->waiting + place + 1, replay->waiting + place,
            (replay->waiting_count++ - place) * sizeof(struct job *));
    replay->waiting[place] = job;
}

static void count_effort(struct effort *effort, const struct recorded *row)
{
    effort->compiles += !isnan(row->compile_ms);
    effort->compiling += fmax(row->compile_ms, 0) / 1e3;
    effort->device += fmax(isnan(row->bench_ms) ? row->time_ms : row->bench_ms, 0) / 1e3;
}

static bool answer(struct replay *replay, struct job *job, struct error *error)
{
    for (size_t k = 0; k < job->count; k++) {
        if (!space_from_config(replay->space, job->measurements[k].config, replay->config))
            return error_set(error, ERROR_INPUT, "a configuration is not in the recording");
        size_t row = replay->rows[space_index(replay->space, replay->config)];
        recording_measure(replay->recording, row, &job->measurements[k]);
        if (job->kind == JOB_SEARCH)
            count_effort(&replay->runner.effort, &replay->recording->rows[row]);
    }
    return true;
}

static bool wait_for_job(struct runner *runner, double seconds, struct job **done,
                         struct error *error)
{
    struct replay *replay = (struct replay *)runner;
    (void)seconds;
    *done = NULL;
    if (!replay->waiting_count)
        return true;
    if (!answer(replay, replay->waiting[0], error))
        return false;
    *done = replay->waiting[0];
    memmove(replay->waiting, replay->waiting + 1, --replay->waiting_count * sizeof(struct job *));
    return true;
}

static size_t withdraw(struct runner *runner)
{
    struct replay *replay = (struct replay *)runner;
    size_t count = replay->waiting_count;
    while (replay->waiting_count)
        job_free(replay->waiting[--replay->waiting_count]);
    return count;
}

/* Parameters get stand-in names here, since a recording's own need not be identifiers. */
static struct spec *load_spec(const struct recording *recording,
                              const struct spec_overrides *overrides, struct error *error)
{
    static const char PATH[] = "replay.yaml";
    struct strbuf text = {0};
    strbuf_puts(&text, "kernels: {recorded: {language: opencl, code: recorded, threads: 1}}\n"
                       "validators: []\n"
                       "problem:\n");
    const char *name;
    json_t *value;
    json_object_foreach(recording->problem, name, value)
    {
        strbuf_printf(&text, "  %s: 0\n", name);
    }
    strbuf_puts(&text, "parameters:\n");
    for (size_t k = 0; k < recording->axis_count; k++)
        strbuf_printf(&text, "  recorded_parameter_%zu: 0\n", k);
    struct snapshot snapshot = {.sealed = true};
    snapshot_add(&snapshot, PATH, text.data, text.length);
    struct spec *spec = spec_load(&snapshot, PATH, overrides, error);
    snapshot_release(&snapshot);
    strbuf_release(&text);
    return spec;
}

/* Puts the recording's names and values in the place of the stand-ins. */
static bool make_problem(struct replay *replay, struct error *error)
{
    const struct recording *recording = replay->recording;
    const struct problem *problems;
    size_t count;
    if (!problem_list(&replay->arena, replay->spec, NULL, &problems, &count, error))
        return false;
    replay->problem = problems[0];
    replay->problem.axes = recording->axes;
    struct value *slots = (struct value *)replay->problem.slots;
    const char *name;
    json_t *value;
    json_object_foreach(recording->problem, name, value)
    {
        slots[spec_find(replay->spec, name)] = value_from_json(&replay->arena, value);
    }
    replay->spec->name = recording->name;
    for (size_t k = 0; k < recording->axis_count; k++)
        replay->spec->parameters[k].name = recording->axes[k].name;
    return true;
}

bool replay_open(struct replay *replay, const struct recording *recording,
                 const struct replay_options *options, struct error *error)
{
    *replay = (struct replay){
        .runner = {.submit = submit,
                   .wait = wait_for_job,
                   .withdraw = withdraw,
                   .width = options->in_flight,
                   .effort.compilers = 1,
                   .best_cost = NAN},
        .recording = recording,
        .options = *options,
    };
    size_t width = recording->axis_count;
    if (!(replay->spec = load_spec(recording, options->overrides, error)) ||
        !make_problem(replay, error) ||
        !(replay->space = space_from_rows(recording->axes, width, recording->configs,
                                          recording->row_count, error)))
        return false;
    replay->config = arena_alloc(&replay->arena, width, sizeof *replay->config);
    replay->rows = arena_alloc(&replay->arena, recording->row_count, sizeof *replay->rows);
    for (size_t k = 0; k < recording->row_count; k++)
        replay->rows[space_index(replay->space, recording->configs + k * width)] = k;
    return true;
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
    const struct spec_search *search = &replay->spec->search;
    struct campaign campaign = {
        .problem = &replay->problem,
        .space = replay->space,
        .runner = &replay->runner,
        .observer = observer,
        .store = store,
        .description = {.key = revision_key(replay),
                        .backend = BACKEND_OF_REPLAY,
                        .device = replay->recording->device},
        .fresh = replay->options.fresh,
    };
    replay->observer = observer;
    bool ok = (strcmp(search->searcher, "auto") != 0 || look_for_import(replay, store, error)) &&
              campaign_run_alone(&campaign, replay->options.command, error);
    *has_winner = campaign.has_winner;
    return ok;
}

void replay_close(struct replay *replay)
{
    withdraw(&replay->runner);
    free(replay->waiting);
    if (replay->space)
        space_free(replay->space);
    spec_free(replay->spec);
    arena_release(&replay->arena);
}
