/*
 * What a spec's `observe` asks for, or a request's `counters`. It takes runs of its own, after
 * those that are timed.
 */
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "device/meter.h"
#include "measure/worker/candidate.h"

/* Just under a multiple of the slowest sensor's period, so that jitter does not add a period. */
static const double SEARCH_WINDOW_SECONDS = 0.28, INTERLEAVED_WINDOW_SECONDS = 0.58;

/* If the timed steps fill this much of a window, the untimed work is not measured separately. */
static const double NEARLY_ALL = 0.98;

/* Allowed for the profiler's own work, and how many times slower it may make a run. */
static const double PROFILER_START_SECONDS = 30, PROFILER_SECONDS = 120, PROFILER_SLOWDOWN = 100;

/* Puts the entry's place before the reason, and keeps the error's kind. */
static bool refuse_entry(const struct spec_observed *entry, const struct worker_context *worker,
                         struct error *error)
{
    error_prefix(error, "cannot observe %s on %s: ", entry->counter ? "counters" : "energy",
                 worker->info.name);
    place_locate(entry->place, error);
    return false;
}

bool instruments_open(struct instruments *instruments, struct worker_context *worker,
                      const struct spec *spec, struct error *error)
{
    for (size_t k = 0; k < spec->observed_count; k++) {
        const struct spec_observed *entry = &spec->observed[k];
        if (entry->counter)
            ARRAY_PUSH(instruments->counter_names, instruments->counter_count, entry->counter);
        else if (!instruments->sensors &&
                 !(instruments->sensors = sensors_open_for_energy(&worker->info, error)))
            return refuse_entry(entry, worker, error);
    }
    const char **names = instruments->counter_names;
    size_t culprit = 0;
    if (!names || (instruments->counters = worker->cache.backend->counting->open(
                       worker->cache.device, names, instruments->counter_count, &culprit, error)))
        return true;
    const struct spec_observed *entry = spec->observed;
    while (entry->counter != names[culprit])
        entry++;
    return refuse_entry(entry, worker, error);
}

void instruments_close(struct instruments *instruments, struct worker_context *worker)
{
    sensors_close(instruments->sensors);
    if (instruments->counters)
        worker->cache.backend->counting->close(instruments->counters);
    free(instruments->counter_names);
    *instruments = (struct instruments){0};
}

static void record(struct candidate *candidate, const char *name, double value)
{
    if (isfinite(value))
        json_object_set_new(candidate->measurement.observed, name, json_real(value));
}

struct load {
    struct candidate *candidate;
    double timed_seconds, seconds; /* of all its runs, by the device's and the host's clock */
    size_t runs;
};

static bool run_whole(void *context, struct error *error)
{
    struct load *load = context;
    double start = clock_seconds();
    if (!candidate_run(load->candidate, error) || !candidate_is_ok(load->candidate))
        return false;
    load->seconds += clock_seconds() - start;
    load->timed_seconds += load->candidate->last_run.time_ms / 1000;
    load->runs++;
    return true;
}

static bool run_without_steps(void *context, struct error *error)
{
    struct candidate *candidate = context;
    return candidate_reset(candidate, error) &&
           device_cache_wait_idle(&candidate->worker->cache, error);
}

/*
 * Every run starts from restored buffers, as the timed ones did, so a window holds that work too. A
 * second window, of that work alone, lets it be taken out.
 */
static bool observe_energy(struct candidate *candidate, struct error *error)
{
    struct sensors *sensors = candidate->instruments->sensors;
    double seconds =
        candidate->request->interleaved ? INTERLEAVED_WINDOW_SECONDS : SEARCH_WINDOW_SECONDS;
    struct load load = {.candidate = candidate};
    struct sensor_means whole;
    if (!sensors_watch(sensors, seconds, run_whole, &load, &whole, error))
        return !candidate_is_ok(candidate);
    /* A race may not have shown in the earlier runs, and these runs too may have done damage. */
    if (!validate_run(candidate, error))
        return false;
    if (!candidate_is_ok(candidate))
        return true;
    double share = load.timed_seconds / load.seconds;
    struct sensor_means rest = whole;
    if (share < NEARLY_ALL &&
        !sensors_watch(sensors, seconds, run_without_steps, candidate, &rest, error))
        return false;
    if (share < METER_LEAST_SHARE)
        worker_note(candidate->worker,
                    "the timed steps are too small a part of a run for their energy "
                    "to be told well; use a larger problem");
    double watts = meter_part_watts(whole.watts, rest.watts, share);
    const double readings[READING_COUNT] = {
        [READING_ENERGY] = watts * load.timed_seconds / (double)load.runs,
        [READING_POWER] = watts,
        [READING_CLOCK] = whole.clock_mhz,
        [READING_MEMORY_CLOCK] = whole.memory_clock_mhz,
        [READING_TEMPERATURE] = whole.celsius,
    };
    for (int k = 0; k < READING_COUNT; k++)
        record(candidate, reading_name((enum reading)k), readings[k]);
    return true;
}

static bool reset_for_pass(void *context, struct error *error)
{
    struct candidate *candidate = context;
    if (!candidate_reset(candidate, error))
        return false;
    worker_announce(candidate->worker, ACTIVITY_RUNNING,
                    PROFILER_SECONDS + PROFILER_SLOWDOWN * candidate->run_seconds);
    return true;
}

static bool run_for_pass(void *context, struct error *error)
{
    struct candidate *candidate = context;
    struct run run = {&candidate->worker->cache, &candidate->recipe.tuned, candidate->modules,
                      .views = candidate->buffers.views};
    return steps_run(&run, error);
}

static bool observe_counters(struct candidate *candidate, struct error *error)
{
    const struct instruments *instruments = candidate->instruments;
    struct worker_context *worker = candidate->worker;
    const struct spec *spec = candidate->plan->spec;
    const struct counted_work work = {reset_for_pass, run_for_pass, candidate};
    double *values = arena_alloc(&candidate->arena, instruments->counter_count, sizeof *values);
    worker_announce(worker, ACTIVITY_PREPARING, PROFILER_SECONDS);
    if (!worker->cache.backend->counting->collect(instruments->counters, &work, values, error))
        return false;
    for (size_t k = 0; k < spec->observed_count; k++) {
        const struct spec_observed *entry = &spec->observed[k];
        if (!entry->counter)
            continue;
        if (!isfinite(*values))
            worker_note(worker, "a configuration has no value for the counter '%s'",
                        entry->counter);
        record(candidate, entry->name, *values++);
    }
    return validate_run(candidate, error);
}

/* Leaves out of `names` those that the device lacks. */
static struct counters *open_known(struct worker_context *worker, const char **names, size_t *count,
                                   struct error *error)
{
    for (;;) {
        size_t culprit = 0;
        struct counters *counters = worker->cache.backend->counting->open(
            worker->cache.device, names, *count, &culprit, error);
        if (counters || error->kind != ERROR_INPUT || !--*count)
            return counters;
        names[culprit] = names[*count];
    }
}

static bool observe_own_counters(struct candidate *candidate, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    const struct counting *counting = worker->cache.backend->counting;
    const struct counted_work work = {reset_for_pass, run_for_pass, candidate};
    const char *names[COUNTER_COUNT];
    double values[COUNTER_COUNT];
    size_t count = candidate->request->counters;
    for (size_t k = 0; k < count; k++)
        names[k] = counter_name((enum counter)k);
    /* If the profiler hangs or crashes, that fails the job, and not the device. */
    worker_announce(worker, ACTIVITY_RUNNING, PROFILER_START_SECONDS);
    struct counters *counters = open_known(worker, names, &count, error);
    bool ok = counters && counting->collect(counters, &work, values, error);
    if (counters)
        counting->close(counters);
    for (size_t k = 0; ok && k < count; k++)
        record(candidate, names[k], values[k]);
    if (!ok)
        candidate->measurement.message = xstrdup(error->message);
    return ok || error->kind != ERROR_FAULT;
}

bool observe_candidate(struct candidate *candidate, struct error *error)
{
    const struct instruments *instruments = candidate->instruments;
    candidate->worker->activity.candidate = candidate->index;
    candidate->measurement.observed = json_object();
    if (candidate->request->counters)
        return observe_own_counters(candidate, error);
    return (!instruments->counters || observe_counters(candidate, error)) &&
           (!instruments->sensors || !candidate_is_ok(candidate) ||
            observe_energy(candidate, error));
}
