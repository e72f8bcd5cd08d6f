#include "tune/limits/complete.h"

#include <stdlib.h>

#include "base/clock.h"
#include "store/dispatch.h"
#include "tune/limits/device.h"

/*
 * A run has not asked for counters, so it spends little on them: a first allowance, unless it has a
 * time limit, and then a share of its time.
 */
static const double FREE_COUNTING_SECONDS = 1, COUNTING_SHARE = 0.05;

/* About what counting takes: the profiler's start, and so many runs of the steps. */
static const double COUNTING_START_SECONDS = 0.5, RUNS_TO_COUNT = 20;

static void say(struct tuning *tuning, const char *what, const char *why)
{
    char *text = xasprintf("%s: %.*s", what, (int)strcspn(why, "\n"), why);
    tuning->observer->note(tuning->observer, text);
    free(text);
}

/* Which stored limits will do. */
enum standard { ANY_LIMITS, LIMITS_OF_IDLE_DEVICE, NO_LIMITS };

static bool complete_limits(struct tuning *tuning, struct store *store, int64_t revision,
                            enum standard accepted, struct error *error)
{
    struct device_limits limits = {0};
    struct error cause;
    bool afresh = accepted == NO_LIMITS;
    if (!afresh && !store_read_limits(store, revision, &limits, error))
        return false;
    if (limits.is_known && (accepted == ANY_LIMITS || !limits.was_busy))
        return true;
    if (!limits_find(tuning, afresh, &limits, &cause))
        say(tuning, "the device's limits cannot be measured", cause.message);
    return !limits.is_known || store_add_limits(store, revision, &limits, error);
}

struct obstacle_search {
    const struct spec *spec;
    const char *found;
};

static void find_obstacle(const struct spec_step *step, void *context)
{
    struct obstacle_search *search = context;
    if (step->kind == STEP_LAUNCH && search->spec->kernels[step->launch.kernel].is_call)
        search->found = "a call has none";
    else if (step->kind == STEP_LAUNCH && step->queue.expr)
        search->found = "the profiler runs launches in turn, and these may wait for each other";
}

/* A new object of the counters that a job has given, or NULL with the reason. */
static json_t *counts_of(const struct measurement *row, struct error *cause)
{
    json_t *values = json_object();
    for (int k = 0; k < COUNTER_COUNT; k++) {
        const char *name = counter_name((enum counter)k);
        json_t *value = json_object_get(row->observed, name);
        if (value)
            json_object_set(values, name, value);
    }
    if (json_object_size(values))
        return values;
    json_decref(values);
    error_format(cause, ERROR_MACHINE, "%s", row->message ? row->message : "none has a value");
    return NULL;
}

/* As counts_of(). Whatever happens, the tuning can go on. */
static json_t *collect(struct tuning *tuning, const struct task_problem *problem,
                       struct config *config, enum counter_extent extent, struct error *cause)
{
    struct obstacle_search obstacle = {.spec = tuning->task->spec};
    spec_steps_visit(&obstacle.spec->steps, find_obstacle, &obstacle);
    error_format(cause, ERROR_MACHINE, "%s", obstacle.found ? obstacle.found : "interrupted");
    if (obstacle.found)
        return NULL;
    scheduler_cancel(&tuning->scheduler); /* a search that ran out of time may have left jobs */
    struct job *job = job_create(JOB_TRIALS, problem, &config, 1);
    job->trying = TRY_CHOSEN;
    job->counters = extent;
    scheduler_run(&tuning->scheduler, &job, cause);
    if (!job) {
        scheduler_cancel(&tuning->scheduler);
        return NULL;
    }
    const struct measurement *row = job->measurements;
    if (row->status == STATUS_WRONG_RESULT || row->status == STATUS_OUT_OF_BOUNDS)
        say(tuning, "a configuration that had passed has failed in its run for counters",
            row->message ? row->message : "");
    json_t *values = counts_of(row, cause);
    job_free(job);
    return values;
}

bool limits_complete(struct tuning *tuning, struct store *store, size_t problem, int64_t revision,
                     struct config *const *configs, size_t count, struct error *error)
{
    bool ok = complete_limits(tuning, store, revision, ANY_LIMITS, error);
    bool can_count = tuning->device.features & FEATURE_COUNTERS;
    for (size_t k = 0; ok && can_count && k < count && !*tuning->observer->stop; k++) {
        struct counts stored;
        if (!configs[k] || !(ok = store_read_counts(store, revision, configs[k], &stored, error)) ||
            stored.extent == COUNT_ALL)
            continue;
        struct error cause;
        json_auto_t *values =
            collect(tuning, task_problem_at(tuning->task, problem), configs[k], COUNT_ALL, &cause);
        if ((can_count = values))
            ok = store_add_counts(store, revision, configs[k], COUNT_ALL, values, error);
        else
            say(tuning, "no counters", cause.message);
    }
    return ok;
}

/* What ships for one problem. */
struct winner {
    const struct task_problem *problem;
    int64_t revision;
    struct measurement row;
};

struct winners {
    struct winner *items;
    size_t count;
};

static void add_winner(struct winners *winners, struct winner winner)
{
    if (winner.problem && winner.row.id && winner.row.status == STATUS_OK)
        ARRAY_PUSH(winners->items, winners->count, winner);
    else
        measurement_release(&winner.row);
}

static bool read_winners(const struct share_finder *finder, const struct conclusion *conclusion,
                         struct winners *winners, struct error *error)
{
    struct store *store = conclusion->store;
    if (!conclusion->is_of_dispatch) {
        struct winner winner = {finder->problem, .revision = conclusion->revision};
        bool ok = store_leader(store, winner.revision, NULL, &winner.row, error);
        add_winner(winners, winner);
        return ok;
    }
    struct dispatch dispatch = {0};
    bool ok =
        !conclusion->dispatch || store_read_dispatch(store, conclusion->dispatch, &dispatch, error);
    for (size_t k = 0; ok && k < dispatch.size_count; k++) {
        const struct dispatch_size *size = &dispatch.sizes[k];
        if (size->variant == DISPATCH_NO_VARIANT)
            continue;
        struct error ignored;
        struct winner winner = {task_add_problem(finder->tuning->task, size->values, &ignored),
                                .revision = size->revision};
        ok = store_find(store, size->revision, dispatch.variants[size->variant].config, &winner.row,
                        error);
        add_winner(winners, winner);
    }
    dispatch_release(&dispatch);
    return ok;
}

static bool has_time_to_count(const struct share_finder *finder, const struct winner *winner)
{
    double allowed = (finder->tuning->task->spec->search.seconds ? 0 : FREE_COUNTING_SECONDS) +
                     COUNTING_SHARE * (clock_seconds() - finder->started_at);
    double expected = COUNTING_START_SECONDS + RUNS_TO_COUNT * winner->row.time_ms / 1000;
    return finder->counting_seconds + expected <= allowed;
}

/* `*is_counted` is set if the winner then has counters. `may_count` is false to only find that. */
static bool count_work(struct share_finder *finder, struct store *store,
                       const struct winner *winner, bool may_count, bool *is_counted,
                       struct error *error)
{
    struct counts stored;
    if (!store_read_counts(store, winner->revision, winner->row.config, &stored, error))
        return false;
    *is_counted |= stored.extent != COUNT_NOTHING;
    if (stored.extent || !may_count || finder->lacks_counters || *finder->observer.stop ||
        !has_time_to_count(finder, winner))
        return true;
    double start = clock_seconds();
    struct error unsaid;
    json_auto_t *values =
        collect(finder->tuning, winner->problem, winner->row.config, COUNT_WORK, &unsaid);
    finder->counting_seconds += clock_seconds() - start;
    finder->lacks_counters = !values;
    *is_counted |= !finder->lacks_counters;
    return !values ||
           store_add_counts(store, winner->revision, winner->row.config, COUNT_WORK, values, error);
}

static bool measure_lacking(struct share_finder *finder, const struct conclusion *conclusion,
                            const struct winners *winners, struct error *error)
{
    struct tuning *tuning = finder->tuning;
    bool has_work = spec_states_work(tuning->task->spec), is_counted = false, ok = true;
    if (!winners->count || conclusion->reason == STOP_ERROR || *finder->observer.stop)
        return true;
    /* A run that had nothing to measure does not open the device to ask for counters again. */
    for (size_t k = 0; ok && !has_work && k < winners->count; k++)
        ok = count_work(finder, conclusion->store, &winners->items[k], conclusion->done > 0,
                        &is_counted, error);
    if (!ok || finder->has_sought_limits || !(has_work || is_counted))
        return ok;
    finder->has_sought_limits = true;
    return complete_limits(tuning, conclusion->store, winners->items->revision,
                           has_work && tuning->options.fresh ? NO_LIMITS : LIMITS_OF_IDLE_DEVICE,
                           error);
}

static struct observer *next_observer(struct observer *observer)
{
    return ((struct share_finder *)observer)->tuning->observer;
}

static bool conclude(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error)
{
    struct share_finder *finder = (struct share_finder *)observer;
    struct tuning *tuning = finder->tuning;
    struct conclusion whole = *conclusion;
    struct winners winners = {0};
    bool ok =
        !(spec_states_work(tuning->task->spec) || tuning->device.features & FEATURE_COUNTERS) ||
        (read_winners(finder, conclusion, &winners, error) &&
         measure_lacking(finder, conclusion, &winners, error));
    struct share *shares = xcalloc(winners.count + 1, sizeof *shares);
    for (struct winner *winner = winners.items; winner && winner < winners.items + winners.count;
         winner++) {
        ok = ok &&
             share_read(conclusion->store, winner->revision, &tuning->device,
                        winner->problem->problem, &winner->row, &shares[whole.share_count], error);
        whole.share_count += ok && shares[whole.share_count].exists;
        measurement_release(&winner->row);
    }
    whole.shares = shares;
    /* The search may have ended by itself, and the signal have cut short what comes after it. */
    if (*observer->stop && whole.reason <= STOP_WHOLE_SPACE)
        whole.reason = STOP_INTERRUPTED;
    struct error later;
    ok &= tuning->observer->conclude(tuning->observer, &whole, ok ? error : &later);
    free(shares);
    free(winners.items);
    return ok;
}

static void begin(struct observer *observer, const struct outline *outline)
{
    ((struct share_finder *)observer)->problem = outline->task_problem;
    next_observer(observer)->begin(next_observer(observer), outline);
}

static void advance(struct observer *observer, const struct progress *progress)
{
    next_observer(observer)->advance(next_observer(observer), progress);
}

static void note(struct observer *observer, const char *text)
{
    next_observer(observer)->note(next_observer(observer), text);
}

struct share_finder share_finder_create(struct tuning *tuning)
{
    return (struct share_finder){{begin, advance, note, conclude, tuning->observer->stop},
                                 tuning,
                                 .started_at = clock_seconds(),
                                 .lacks_counters = !(tuning->device.features & FEATURE_COUNTERS)};
}
