#include "tune/gate_steps.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "choose/size_rules.h"
#include "measure/plan/launch_choices.h"
#include "measure/plan/score.h"
#include "measure/sampling.h"
#include "store/read.h"
#include "tune/command_text.h"
#include "tune/generator_answers.h"
#include "tune/references.h"
#include "tune/uncopied_files.h"

/* One side of the comparison. */
struct side {
    struct task *task;
    size_t problem;
    struct config *config;
    int64_t revision;
    double *times;
    size_t time_count;
    struct hash reference; /* as for task_describe() */
};

static const struct task_problem *problem_of(const struct side *side)
{
    return task_problem_at(side->task, side->problem);
}

static bool begin_side(const struct gate *gate, struct side *side, struct error *error)
{
    struct arena arena = {0};
    struct store_revision revision = task_describe(side->task, side->problem, side->reference);
    revision.name = gate->name;
    revision.is_check = true;
    revision.is_restored = side->task != gate->tuning->task;
    revision_describe(&arena, problem_of(side)->problem, &revision);
    bool ok = store_begin_revision(gate->store, gate->run, &revision, &side->revision, error);
    revision_release(&revision);
    arena_release(&arena);
    return ok;
}

static bool commit(const struct gate *gate, const struct side *side,
                   struct measurement *measurement, struct error *error)
{
    measurement->phase = PHASE_CHECK;
    measurement->needs_trials = true;
    score_measurement(problem_of(side)->problem, measurement);
    explain_failed_trial(problem_of(side), NULL, measurement);
    return store_add(gate->store, gate->run, side->revision, gate->tuning->device.uuid, measurement,
                     1, error);
}

/* True if the measurement is a failure, which then settles the result. */
static bool settles(struct gate_result *result, const struct measurement *measurement,
                    bool is_stored_revision)
{
    if (measurement->status == STATUS_OK)
        return false;
    result->outcome = is_stored_revision ? GATE_UNDECIDED : GATE_FAILED;
    strbuf_printf(&result->detail, "%s%s: %s",
                  is_stored_revision ? "the kernel as tuned fails here, with " : "",
                  status_name(measurement->status),
                  measurement->message ? measurement->message : "");
    return true;
}

/* Samples with the same index were taken side by side, and so share the noise of that moment. */
static void add_pairs(struct side sides[2], const struct job *round, struct gate_result *result)
{
    for (int k = 0; k < 2; k++)
        for (size_t at = 0; at < round->measurements[k].sample_count; at++)
            ARRAY_PUSH(sides[k].times, sides[k].time_count,
                       round->measurements[k].samples[at].time_ms);
    result->pairs = sides[0].time_count;
    double *ratios = xcalloc(result->pairs, sizeof *ratios);
    for (size_t k = 0; k < result->pairs; k++)
        ratios[k] =
            sides[0].times[k] == sides[1].times[k] ? 1 : sides[0].times[k] / sides[1].times[k];
    result->ratio = stats_estimate(ratios, result->pairs);
    result->time_ms = stats_estimate(sides[0].times, result->pairs).median;
    result->tuned_time_ms = stats_estimate(sides[1].times, result->pairs).median;
    free(ratios);
}

/*
 * On a GPU, a short kernel's median differs by up to 0.1 µs between processes, and so may between
 * two copies of it. More samples do not help, and beside a launch of 3 µs it would pass for a
 * slowdown. A dispatch has dozens of such timings, and any one of them would stop the build.
 */
static double allowed_slowdown(const struct gate *gate, const struct gate_result *result)
{
    static const double GPU_BLUR_MS = 0.25e-3;
    bool is_blurred = gate->tuning->device.is_gpu && gate->tuning->task->spec->dispatch.variants &&
                      result->tuned_time_ms > 0;
    return fmax(gate->threshold, is_blurred ? GPU_BLUR_MS / result->tuned_time_ms : 0);
}

static bool decide(const struct gate *gate, struct gate_result *result, int rounds, double seconds)
{
    struct sampling_rule rule = sampling_for_check(allowed_slowdown(gate, result), rounds);
    enum sampling_decision decision = sampling_decide(&rule, result->pairs, result->ratio, seconds);
    if (decision == SAMPLING_BELOW_THRESHOLD) {
        result->outcome = GATE_PASSED;
    } else if (decision == SAMPLING_ABOVE_THRESHOLD) {
        result->outcome = GATE_SLOWER;
        strbuf_printf(&result->detail, "%.1f%% slower than as tuned, past the threshold of %g%%",
                      100 * (result->ratio.median - 1), 100 * gate->threshold);
    } else if (decision == SAMPLING_ENOUGH) {
        strbuf_puts(&result->detail, "too noisy, or too near the threshold, to tell");
    }
    return decision != SAMPLING_CONTINUE;
}

static bool compare(const struct gate *gate, struct side sides[2], struct gate_result *result,
                    struct error *error)
{
    bool ok = begin_side(gate, &sides[1], error), decided = false;
    double start = clock_seconds();
    for (int rounds = 1; ok && !decided; rounds++) {
        struct job *job = job_create(JOB_ROUND, problem_of(&sides[0]),
                                     (struct config *[]){sides[0].config, sides[1].config}, 2);
        job->stored_problem = problem_of(&sides[1]);
        /* An edit may have broken the baseline too, which then vouches for fewer trials. */
        if (rounds == 1 && sides[0].revision != sides[1].revision &&
            hash_equal(sides[0].task->spec->digest, sides[1].task->spec->digest))
            job->trying = TRY_ALL;
        ok = scheduler_run(&gate->tuning->scheduler, &job, error);
        if (!job)
            break;
        ok = commit(gate, &sides[0], &job->measurements[0], error) &&
             commit(gate, &sides[1], &job->measurements[1], error);
        /* The two share the device's memory, so a launch that is refused here says nothing of
         * either. */
        result->is_unseated = job->measurements->status != STATUS_OK &&
                              job->measurements->status != STATUS_LAUNCH_FAILED;
        if (result->is_unseated)
            ok = ok && store_count_check(gate->store, sides[0].revision, job->measurements, error);
        decided = settles(result, &job->measurements[0], false) ||
                  settles(result, &job->measurements[1], true);
        if (!decided) {
            add_pairs(sides, job, result);
            decided = decide(gate, result, rounds, clock_seconds() - start);
        }
        job_free(job);
    }
    return ok;
}

/*
 * Alone first, so that any later trouble with a reference is known to be the old spec's. `*job` is
 * NULL unless it has passed.
 */
static bool validate(const struct gate *gate, struct side *present, struct gate_result *result,
                     struct job **job, struct error *error)
{
    struct store_revision described;
    *job = NULL;

    if (!generator_answers_describe(gate->tuning, present->problem, gate->store, gate->name,
                                    &described, error))
        return false;
    present->reference = described.reference;
    *job = job_create(JOB_SEARCH, problem_of(present), &present->config, 1);
    (*job)->trying = TRY_ALL;
    bool ok = tuning_run_and_sanitize(gate->tuning, job, error) &&
              (!*job || (begin_side(gate, present, error) &&
                         commit(gate, present, (*job)->measurements, error)));
    result->is_unseated = ok && *job && settles(result, (*job)->measurements, false);
    ok = ok && (!result->is_unseated ||
                store_count_check(gate->store, present->revision, (*job)->measurements, error));
    if (!ok || result->is_unseated) {
        job_free(*job);
        *job = NULL;
    }
    return ok;
}

bool gate_run_size_trials(const struct gate *gate, struct size_trials *trials, struct error *error)
{
    bool ok = true;
    struct job *job;
    while (ok && (job = size_trials_next(trials)) &&
           (ok = scheduler_run(&gate->tuning->scheduler, &job, error)) && job) {
        size_trials_report(trials, job);
        job_free(job);
    }
    return ok;
}

bool gate_try_other_sizes(const struct gate *gate, const struct gate_pass *pass,
                          struct size_verdict *sizes, struct error *error)
{
    struct config *config = pass->job->measurements->config;
    *sizes = store_read_verdict(gate->store, pass->revision, config).sizes;
    if (!size_verdict_is_due(sizes, pass->job->problem->problem))
        return true;
    struct size_trials trials = {pass->job->problem, config_keep(config), .describes = true};
    bool ok = gate_run_size_trials(gate, &trials, error);
    size_verdict_release(sizes);
    if (ok && !*gate->tuning->observer->stop) {
        *sizes = size_trials_verdict(&trials, NULL);
        ok = store_set_size_verdict(gate->store, pass->revision, config, sizes, error);
    }
    size_trials_release(&trials);
    return ok;
}

void gate_describe_size_failure(const struct size_verdict *sizes, const char *consequence,
                                struct gate_result *result)
{
    strbuf_printf(&result->detail, "%s, as it fails %s", consequence, sizes->message);
    if (sizes->constraint)
        strbuf_printf(&result->detail, "\nthis constraint would describe it: %s",
                      sizes->constraint);
}

/* The side as tuned takes from the disk what the database has no copy of. */
static bool can_rebuild(const struct gate *gate, const struct checked *checked,
                        struct side *as_tuned, struct error *error)
{
    struct measurement row = {0};
    json_auto_t *then = store_read_files(gate->store, checked->build->files, error);
    bool ok =
        then &&
        uncopied_files_are_same(as_tuned->task->sources, then, &gate->tuning->device, error) &&
        store_find(gate->store, checked->revision, as_tuned->config, &row, error);
    json_auto_t *stored = launch_choices_answers(row.observed), *now = NULL;
    measurement_release(&row);
    struct tuning *tuning = gate->tuning;
    ok = ok && (!json_object_size(stored) ||
                references_ask_generators(&tuning->references, tuning->reference_cache,
                                          problem_of(as_tuned), as_tuned->config,
                                          tuning->observer->stop, &now, error));
    return ok && (!now || json_equal(now, stored) ||
                  error_set(error, ERROR_INPUT,
                            "a generator gives another answer, and the database has no copy of the "
                            "former one"));
}

bool gate_compare(const struct gate *gate, size_t problem, const struct checked *checked,
                  struct gate_result *result, struct gate_pass *pass, struct error *error)
{
    struct tuning *tuning = gate->tuning;
    const char *tuned_on = checked->target->device;
    *result = (struct gate_result){
        GATE_UNDECIDED, .config = config_keep(checked->config),
        .tuned_on = strcmp(tuned_on, tuning->device.name) != 0 ? xstrdup(tuned_on) : NULL};
    struct task as_tuned = {0};
    struct side sides[2] = {{tuning->task, problem, .config = checked->config},
                            {&as_tuned, .config = checked->tuned_config}};
    bool ok = validate(gate, &sides[0], result, &pass->job, error);
    pass->revision = sides[0].revision;
    sides[1].reference = sides[0].reference;
    if (pass->job && !checked->build->id) {
        strbuf_puts(&result->detail, "it is right, but was stored without sources to compare with");
    } else if (pass->job) {
        ok = task_restore(&as_tuned, gate->store, checked->build, tuning->task->spec->path,
                          &tuning->device, checked->target->problem, &sides[1].problem, error) &&
             task_plan_problem(&as_tuned, sides[1].problem, &tuning->device, error) &&
             can_rebuild(gate, checked, &sides[1], error) && compare(gate, sides, result, error);
        if (!ok && error->kind != ERROR_MACHINE) {
            strbuf_printf(&result->detail, "it is right, but cannot be run as it was tuned: %s",
                          error->message);
            ok = true;
        }
        /* No job may outlive the plan that it was made from. */
        scheduler_cancel(&tuning->scheduler);
    }
    free(sides[0].times);
    free(sides[1].times);
    task_release(&as_tuned);
    return ok;
}

/* A failure at another size does not fail the check, as the winner is still right for its own. */
static bool check_winner(const struct gate *gate, size_t problem, const struct checked *checked,
                         struct gate_result *result, struct error *error)
{
    struct gate_pass pass;
    struct size_verdict sizes = {0};
    if (checked->is_from_before_last_tuning)
        gate->tuning->observer->note(
            gate->tuning->observer,
            "nothing passed in the latest tuning, so the winner of an earlier one is checked");
    bool ok = gate_compare(gate, problem, checked, result, &pass, error);
    if (ok && pass.job && result->outcome == GATE_PASSED)
        ok = gate_try_other_sizes(gate, &pass, &sizes, error) &&
             store_count_check(gate->store, pass.revision, pass.job->measurements, error);
    if (sizes.outcome == OTHER_SIZES_FAILED)
        gate_describe_size_failure(&sizes, "it ships for this problem only", result);
    size_verdict_release(&sizes);
    job_free(pass.job);
    return ok;
}

static bool check_problem(const struct gate *gate, const struct task_problem *one,
                          struct error *error)
{
    const struct device_info *device = &gate->tuning->device;
    struct checked checked = {0};
    struct gate_result result = {.outcome = GATE_UNDECIDED};
    bool ok = !gate->store ||
              checked_find(gate->shipping, gate->name, device, one->problem, &checked, error);
    if (ok && checked.config)
        ok = check_winner(gate, one->index, &checked, &result, error);
    else if (ok)
        strbuf_printf(&result.detail, "no winner is stored for this problem on %s",
                      backend_name(device->backend));
    if (ok && !*gate->tuning->observer->stop)
        gate->report(gate->context, one->values, result);
    else
        gate_result_release(&result);
    checked_release(&checked);
    return ok;
}

/* As in an export, the --set options choose among a device's dispatches. */
static bool check_dispatches(const struct gate *gate, size_t *count, struct error *error)
{
    const struct tuning *tuning = gate->tuning;
    const struct task *task = tuning->task;
    struct dispatches dispatches = {0};
    gate->shipping->sets =
        (struct spec_texts){(const char **)task->overrides.sets, task->overrides.set_count};
    bool ok = checked_find_dispatches(gate->shipping, gate->name, &tuning->device,
                                      task->problems->problem, &dispatches, error);
    ok = ok && (!dispatches.count || gate_check_dispatches(gate, &dispatches, error));
    *count = dispatches.count;
    dispatches_release(&dispatches);
    gate->shipping->sets = (struct spec_texts){0};
    return ok;
}

bool gate_check(const struct gate *gate, struct error *error)
{
    const struct tuning *tuning = gate->tuning;
    const struct task *task = tuning->task;
    size_t dispatch_count = 0;
    bool ok = !gate->store || check_dispatches(gate, &dispatch_count, error);
    if (!ok || dispatch_count)
        return ok;
    if (task->spec->dispatch.variants) {
        struct gate_result result = {.outcome = GATE_UNDECIDED};
        strbuf_printf(&result.detail, "no dispatch is stored on %s",
                      backend_name(tuning->device.backend));
        gate->report(gate->context, NULL, result);
        return true;
    }
    for (size_t k = 0; ok && k < task->problem_count && !*tuning->observer->stop; k++)
        ok = check_problem(gate, &task->problems[k], error);
    return ok;
}

void gate_result_release(struct gate_result *result)
{
    strbuf_release(&result->detail);
    config_release(result->config);
    free(result->tuned_on);
}
