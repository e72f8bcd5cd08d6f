#include "measure/worker/candidate.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "measure/plan/launch_choices.h"
#include "store/ties.h"

/* Allowed beyond the timeout, for ktune's own work around a run. */
static const double GRACE_SECONDS = 0.5;

/* A CPU's driver compiles again at the first launch, for about as long as the first time. */
static const double FIRST_LAUNCH_SECONDS = 4, FIRST_LAUNCH_COMPILES = 3;

void worker_announce(struct worker_context *worker, enum activity_kind activity, double seconds)
{
    worker->activity.kind = activity;
    worker->activity.seconds = seconds;
    struct strbuf body = {0};
    WIRE_PUT(&body, worker->activity);
    channel_send(worker->channel, MESSAGE_ACTIVITY, &body);
}

void worker_note(struct worker_context *worker, const char *format, ...)
{
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    struct strbuf body = {0};
    wire_put_text(&body, text);
    channel_send(worker->channel, MESSAGE_NOTE, &body);
}

void candidate_fail(struct candidate *candidate, enum status status, const char *format, ...)
{
    struct measurement *measurement = &candidate->measurement;
    free(measurement->message);
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&measurement->message, format, arguments) < 0)
        measurement->message = NULL;
    va_end(arguments);
    measurement->status = status;
    buffers_invalidate(&candidate->buffers);
    candidate->worker->cache.first_trusted = candidate->worker->cache.request + 1;
}

/* If back to back is no faster, the driver sets the pace, and the time says nothing of the kernel.
 */
static void observe_sustained(const struct candidate *candidate, json_t *observed)
{
    const struct bursts *bursts = &candidate->bursts;
    if (!bursts->sample_count || !candidate_is_ok(candidate))
        return;
    double time_ms = stats_estimate(bursts->samples, bursts->sample_count).median;
    if (time_ms < measurement_estimate(&candidate->measurement).median)
        json_object_set_new(observed, OBSERVED_SUSTAINED, json_real(time_ms));
}

json_t *candidate_observed(const struct candidate *candidate)
{
    json_t *observed = json_object();
    if (!isnan(candidate->max_error))
        json_object_set_new(observed, observation_name(OBSERVED_MAX_ERROR),
                            value_to_json(value_real(candidate->max_error)));
    for (int k = 0; candidate->has_run && k < OBSERVATION_COUNT; k++)
        if (candidate->last_run.resources[k] >= 0)
            json_object_set_new(observed, observation_name(k),
                                json_integer(candidate->last_run.resources[k]));
    observe_sustained(candidate, observed);
    const struct routine *tuned = &candidate->recipe.tuned;
    for (size_t k = 0; candidate->has_run && k < tuned->binding.spec->kernel_count; k++)
        if (tuned->binding.spec->kernels[k].generator.count && tuned->kernels[k].build != SPEC_NONE)
            launch_choices_record(
                observed, &tuned->binding, k,
                device_cache_choices(&candidate->worker->cache,
                                     candidate->modules[tuned->kernels[k].build]));
    return observed;
}

static bool load_build(struct candidate *candidate, size_t build, struct error *error)
{
    struct blob binary = candidate->asked->binaries[build];
    candidate->modules[build] =
        device_cache_module(&candidate->worker->cache, candidate->recipe.builds.items[build].key,
                            binary.bytes, binary.size, error);
    return candidate->modules[build];
}

bool candidate_load(struct candidate *candidate, const struct routine *routine, struct error *error)
{
    for (size_t k = 0; k < routine->binding.spec->kernel_count; k++) {
        size_t build = routine->kernels[k].build;
        if (build != SPEC_NONE && !load_build(candidate, build, error))
            return false;
    }
    return launcher_prepare(&candidate->worker->cache, routine, candidate->modules, error);
}

/* This is no error, since a parameter may choose between a variable and an ordinary argument. */
static void note_missing_symbols(struct candidate *candidate)
{
    struct worker_context *worker = candidate->worker;
    const struct spec *spec = candidate->plan->spec;
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        const struct spec_argument *argument = &spec->arguments[k];
        bool found = !argument->symbol;
        struct view view;
        for (size_t build = 0; !found && build < candidate->recipe.tuned_build_count; build++)
            found = worker->cache.backend->find_symbol(
                worker->cache.device, candidate->modules[build], argument->symbol, &view);
        if (!found)
            worker_note(worker, "a configuration has no variable '%s' to receive '%s'",
                        argument->symbol, argument->name);
    }
}

static bool load_inspector(struct candidate *candidate, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    size_t build = candidate->recipe.builds.count - 1;
    worker->inspector.with_double = candidate->recipe.inspects_double;
    return load_build(candidate, build, error) &&
           (worker->inspector.kernel = worker->cache.backend->find_kernel(
                worker->cache.device, candidate->modules[build], INSPECTOR_ENTRY,
                &(struct kernel_variant){0}, error));
}

static bool reset(struct candidate *candidate, bool cold, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    double compile_seconds = candidate->asked->compile_ms / 1000;
    double grace = worker->info.is_cpu && !candidate->has_run
                       ? FIRST_LAUNCH_SECONDS + FIRST_LAUNCH_COMPILES * compile_seconds
                       : GRACE_SECONDS;
    worker->activity.candidate = candidate->index;
    worker_announce(worker, ACTIVITY_RUNNING, candidate->request->timeout + grace);
    return load_inspector(candidate, error) &&
           (!cold || inspector_prepare_flush(&worker->inspector, error)) &&
           buffers_restore(&candidate->buffers, candidate->writable, candidate->surroundings,
                           error) &&
           (!cold || inspector_flush_cache(&worker->inspector, error));
}

bool candidate_reset(struct candidate *candidate, struct error *error)
{
    const struct spec_timing *timing = &candidate->timing;
    bool cold = timing->cache == CACHE_COLD ||
                (timing->cache == CACHE_DEFAULT && timing->mode == TIMING_ISOLATED &&
                 candidate->worker->info.is_gpu);
    return reset(candidate, cold && !candidate->parent, error);
}

bool candidate_restore(struct candidate *candidate, struct error *error)
{
    return reset(candidate, false, error);
}

bool candidate_run(struct candidate *candidate, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    double timeout = candidate->request->timeout;
    bool is_first_on_cpu = worker->info.is_cpu && !candidate->has_run;
    if (!candidate_reset(candidate, error))
        return false;
    struct run run = {&worker->cache,
                      &candidate->recipe.tuned,
                      candidate->modules,
                      .views = candidate->buffers.views,
                      .before_launch = candidate->local_filler ? local_memory_fill : NULL,
                      .context = candidate};
    candidate->local_fills = 0;
    candidate->has_lost_outputs = false;
    double start = clock_seconds();
    if (!steps_run(&run, error))
        return false;
    candidate->run_seconds = clock_seconds() - start;
    candidate->last_run = run;
    candidate->has_run = true;
    if (!is_first_on_cpu && run.time_ms > 1000 * timeout)
        candidate_fail(candidate, STATUS_TIMED_OUT, "took %.3gs, more than the timeout of %gs",
                       run.time_ms / 1000, timeout);
    return true;
}

/* Whether the anchor needs a run of its own, before any expected output is computed. */
static bool needs_first_run(const struct spec *spec)
{
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (spec->arguments[k].kind == ARGUMENT_BUFFER &&
            spec->arguments[k].access == ACCESS_DEFAULT)
            return true;
    /* The baseline's own faults are found before it is trusted as the reference. */
    return spec->compares_with_baseline;
}

static bool prepare_and_run(struct candidate *candidate, struct error *error)
{
    struct worker_context *worker = candidate->worker;
    const struct binding *binding = &candidate->recipe.tuned.binding;
    struct contents contents = {.binding = binding};
    candidate->has_expected = false;
    worker_announce(worker, ACTIVITY_PREPARING, INFINITY);
    bool ok = buffers_prepare(&worker->inspector, &candidate->arena, &contents, &candidate->buffers,
                              error);
    /* At another size the reference may fail, and the candidate's own faults must show even so. */
    if (ok && ((candidate->finds_outputs && needs_first_run(binding->spec)) ||
               (candidate->request->size && !candidate->parent)))
        ok = candidate_run(candidate, error) && validate_run(candidate, error);
    if (ok && candidate_is_ok(candidate))
        ok = candidate->has_expected = expected_prepare(candidate, &contents, error);
    contents_release(&contents);
    return ok && (!candidate_is_ok(candidate) ||
                  (candidate_run(candidate, error) && validate_run(candidate, error)));
}

static bool set_up(struct candidate *candidate, struct error *error)
{
    const struct spec *spec = candidate->plan->spec;
    const struct candidate_request *asked = &candidate->request->candidates[candidate->index];
    const bool *found = candidate->request->found_outputs.bytes;
    struct arena *arena = &candidate->arena;
    struct recipe *recipe = &candidate->recipe;
    candidate->asked = asked;
    candidate->max_error = NAN;
    candidate->timing = spec->timing;
    if (candidate->request->samples)
        candidate->timing.samples = candidate->request->samples;
    /* The stored revision's spec may have other buffers, so it finds its own outputs. */
    candidate->finds_outputs =
        !candidate->parent && (candidate->request->finds_outputs || asked->is_stored_revision);
    candidate->found_outputs = arena_alloc(arena, spec->argument_count, sizeof(bool));
    candidate->writable = arena_alloc(arena, spec->argument_count, sizeof(bool));
    for (size_t k = 0; k < spec->argument_count; k++) {
        candidate->found_outputs[k] = candidate->parent ? candidate->parent->found_outputs[k]
                                                        : !asked->is_stored_revision && found[k];
        candidate->writable[k] =
            candidate->found_outputs[k] || spec->arguments[k].access >= ACCESS_WRITE;
    }
    candidate->worker->activity.candidate = candidate->index;
    worker_announce(candidate->worker, ACTIVITY_PREPARING, spec->timing.compile_timeout);
    if (!recipe_create(arena, candidate->plan, asked->config, recipe, error))
        return false;
    candidate->modules = arena_alloc(arena, recipe->builds.count, sizeof *candidate->modules);
    candidate->expected = arena_alloc(arena, recipe->check_count, sizeof *candidate->expected);
    if (!load_inspector(candidate, error)) {
        error->kind = ERROR_MACHINE;
        return error_prefix(error, "cannot load the kernel that checks results: ");
    }
    worker_announce(candidate->worker, ACTIVITY_LOADING, spec->timing.compile_timeout);
    if (!candidate_load(candidate, &recipe->tuned, error))
        return false;
    note_missing_symbols(candidate);
    if (candidate->surroundings)
        local_memory_load(candidate);
    return true;
}

bool candidate_verify(struct candidate *candidate, struct error *error)
{
    if (!set_up(candidate, error))
        return false;
    /*
     * A stray write may have hit the copies that this candidate was judged by. That may have been
     * an earlier kernel, so the copies are made again. If it happens twice, it is this one.
     */
    for (int attempts = 1;; attempts++) {
        bool damaged = false;
        if (!prepare_and_run(candidate, error) ||
            (!candidate_is_ok(candidate) && !validate_copies(candidate, &damaged, error)))
            return false;
        if (!damaged || candidate->measurement.status == STATUS_OUT_OF_BOUNDS)
            return true;
        if (attempts == 2) {
            candidate_fail(candidate, STATUS_OUT_OF_BOUNDS,
                           "wrote far outside its buffers, into memory of ktune's");
            return true;
        }
        measurement_release(&candidate->measurement);
        candidate->measurement = (struct measurement){.status = STATUS_OK};
    }
}
