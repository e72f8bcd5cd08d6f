/*
 * The check of a dispatch. Each variant is timed at a few measured sizes, and then its results are
 * tested at the sizes that gate_sizes.h chooses.
 */
#include <math.h>
#include <stdlib.h>

#include "choose/coverage.h"
#include "choose/size_rules.h"
#include "tune/command_text.h"
#include "tune/gate_sizes.h"
#include "tune/gate_steps.h"

/* For each variant: measured sizes at which it is timed, beside those of its trials. */
enum { SERVED_SIZES = 2 };

/* One variant at one measured size. */
struct visit {
    size_t variant, size;
    struct tried_variant *tried; /* NULL unless the variant had its trials here */
    int64_t shipping_revision;   /* by which it shipped from here until now; or 0 */
    struct gate_result result;
    struct gate_pass pass;
};

struct dispatch_check {
    const struct gate *gate;
    struct dispatch_standing *dispatch;
    const struct gate_sizes *sizes;
    struct visit *visits;
    size_t visit_count;
    enum gate_outcome *gravest; /* for each variant */
    struct table tested;        /* by test_key() */
    struct table fresh_passed;  /* unmeasured sizes */
};

static bool is_stopped(const struct dispatch_check *check)
{
    return *check->gate->tuning->observer->stop;
}

static struct hash test_key(size_t variant, const struct config *values, bool is_around)
{
    struct hash key = problem_key(values);
    hash_add_number(&key, variant);
    hash_add_number(&key, is_around);
    return key;
}

static bool goes_on(const struct dispatch_check *check, size_t variant)
{
    return !is_stopped(check) && check->gravest[variant] != GATE_FAILED;
}

/* It adds none if the variant has failed or been there, or the spec no longer allows it there. */
static bool add_visit(struct dispatch_check *check, struct visit visit, struct error *error)
{
    const struct gate *gate = check->gate;
    if (visit.size == SIZE_MAX || !goes_on(check, visit.variant))
        return true;
    const struct config *values = check->dispatch->dispatch.sizes[visit.size].values;
    struct hash key = test_key(visit.variant, values, false);
    if (table_get(&check->tested, key, NULL))
        return true;
    struct checked checked;
    bool ok = checked_variant(check->dispatch, visit.variant, visit.size, &checked, error);
    const struct task_problem *problem = NULL;
    if (ok && checked.config)
        ok = (problem = task_add_problem(gate->tuning->task, values, error));
    if (problem) {
        ok = gate_compare(gate, problem->index, &checked, &visit.result, &visit.pass, error);
        if (visit.result.is_unseated) {
            char *cause = strbuf_detach(&visit.result.detail);
            strbuf_printf(&visit.result.detail, "it no longer ships, as it fails with %s", cause);
            free(cause);
        }
        if (visit.result.outcome > check->gravest[visit.variant])
            check->gravest[visit.variant] = visit.result.outcome;
        ARRAY_PUSH(check->visits, check->visit_count, visit);
        table_put(&check->tested, key, 0);
    }
    checked_release(&checked);
    return ok;
}

static bool is_timed_by(const struct dispatch_check *check, size_t variant,
                        const struct dispatch_size *size)
{
    /* The dispatch may come from a device with more memory. */
    return size->variant == variant &&
           (!check->sizes->has_too_large ||
            gate_size_fits_in_memory(check->gate->tuning, size->values));
}

/*
 * The size that a variant serves which has the most weight, times its distance from the variant's
 * visits, which start at `first`. SIZE_MAX if there is no other.
 */
static size_t next_served(const struct dispatch_check *check, size_t variant, size_t first)
{
    const struct dispatch *dispatch = &check->dispatch->dispatch;
    size_t chosen = SIZE_MAX;
    double most = -1;
    for (size_t k = 0; k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        double distance = is_timed_by(check, variant, size) ? INFINITY : 0;
        for (size_t at = first; distance > 0 && at < check->visit_count; at++)
            distance =
                fmin(distance, gate_size_distance(size->values,
                                                  dispatch->sizes[check->visits[at].size].values));
        if (distance > 0 && distance * size->weight > most) {
            most = distance * size->weight;
            chosen = k;
        }
    }
    return chosen;
}

/* It shows a slowdown best, as the launch counts for least there. SIZE_MAX if there is none. */
static size_t largest_served(const struct dispatch_check *check, size_t variant)
{
    const struct dispatch *dispatch = &check->dispatch->dispatch;
    size_t chosen = SIZE_MAX;
    double most = -1;
    for (size_t k = 0; k < dispatch->size_count; k++) {
        double bulk = gate_size_bulk(dispatch->sizes[k].values);
        if (bulk > most && is_timed_by(check, variant, &dispatch->sizes[k])) {
            most = bulk;
            chosen = k;
        }
    }
    return chosen;
}

static bool visit_variant(struct dispatch_check *check, size_t variant, struct error *error)
{
    struct dispatch_standing *dispatch = check->dispatch;
    size_t first = check->visit_count;
    bool ok = true;
    for (size_t k = 0; ok && k < dispatch->tried_count; k++) {
        struct tried_variant *tried = &dispatch->tried[k];
        int64_t shipping = tried->row.id ? tried->standing->source->stored->id : 0;
        ok = tried->variant != variant ||
             add_visit(check,
                       (struct visit){variant, tried->size, tried, .shipping_revision = shipping},
                       error);
    }
    if (ok && first == check->visit_count && !is_stopped(check)) {
        struct observer *observer = check->gate->tuning->observer;
        observer->note(observer, arena_printf(&dispatch->dispatch.arena,
                                              "variant %zu of %s is not checked, as the spec no "
                                              "longer allows it",
                                              variant, dispatch->name));
        return true;
    }
    size_t wanted = check->visit_count + SERVED_SIZES;
    ok = ok &&
         add_visit(check, (struct visit){variant, .size = largest_served(check, variant)}, error);
    for (size_t k = check->visit_count; ok && k < wanted; k++)
        ok = add_visit(check, (struct visit){variant, .size = next_served(check, variant, first)},
                       error);
    return ok;
}

/* Whether the variant is right so far, and serves other sizes by its trials at this one. */
static bool serves_others(const struct dispatch_check *check, const struct visit *visit)
{
    return visit->tried && visit->tried->cost && visit->pass.job && goes_on(check, visit->variant);
}

/* Another driver makes another revision, so the verdict goes to the one that ships as well. */
static bool take_size_verdict(struct dispatch_check *check, struct visit *visit,
                              const struct size_verdict *sizes, struct error *error)
{
    if (sizes->outcome != OTHER_SIZES_FAILED)
        return true;
    struct store *store = check->gate->store;
    const struct config *config = visit->result.config;
    check->gravest[visit->variant] = visit->result.outcome = GATE_FAILED;
    strbuf_set_length(&visit->result.detail, 0);
    gate_describe_size_failure(sizes, "it no longer ships", &visit->result);
    return store_set_size_verdict(store, visit->pass.revision, config, sizes, error) &&
           store_set_size_verdict(store, visit->shipping_revision, config, sizes, error);
}

static bool try_awkward_sizes(struct dispatch_check *check, struct visit *visit,
                              struct error *error)
{
    struct size_verdict sizes;
    bool ok = gate_try_other_sizes(check->gate, &visit->pass, &sizes, error) &&
              take_size_verdict(check, visit, &sizes, error);
    size_verdict_release(&sizes);
    return ok;
}

/* As a problem of its own, like any that a search measures, though nothing is stored of it. */
static bool test_problem(const struct gate *gate, const struct task_problem *problem,
                         struct config *config, struct size_verdict *verdict, struct error *error)
{
    /* This has the references on the host made, by the process that is meant for it. */
    if (!tuning_describe(gate->tuning, problem->index, &(struct store_revision){0}, error))
        return false;
    struct job *job = job_create(JOB_SEARCH, problem, &config, 1);
    job->samples = 1;
    job->trying = TRY_CHOSEN;
    job->chosen_trials = 1u << TRIAL_SURROUNDINGS;
    bool ok = scheduler_run(&gate->tuning->scheduler, &job, error);
    if (ok && job && job->measurements->status == STATUS_OK) {
        verdict->outcome = OTHER_SIZES_PASSED;
    } else if (ok && job) {
        explain_failed_trial(problem, problem->values, job->measurements);
        *verdict = (struct size_verdict){OTHER_SIZES_FAILED, size_rules(problem->problem),
                                         .passed = json_array(),
                                         .message = xstrdup(job->measurements->message)};
    }
    job_free(job);
    return ok;
}

/* At `only` or, if that is NULL, at the problem's awkward sizes. */
static bool test_variations(const struct gate *gate, const struct task_problem *problem,
                            struct config *config, const struct config *only,
                            struct size_verdict *verdict, struct error *error)
{
    struct size_trials trials = {problem, .config = config_keep(config)};
    struct config_list sizes = {0};
    if (only) {
        config_list_add(&sizes, only);
        size_trials_list(&trials, sizes);
    }
    bool ok = gate_run_size_trials(gate, &trials, error);
    *verdict = size_trials_verdict(&trials, NULL);
    size_trials_release(&trials);
    return ok;
}

static bool run_test(struct dispatch_check *check, struct gate_test test, struct error *error)
{
    const struct gate *gate = check->gate;
    struct visit *visit = check->visits;
    while (visit->tried != test.tried)
        visit++;
    struct config *values = test.size->values, *config = visit->result.config;
    size_t measured = dispatch_find_size(check->dispatch, values);
    /* An edit changes the baseline too, so it takes the one as tuned to show what all get wrong. */
    if (measured != SIZE_MAX && !test.is_around &&
        task_baseline_is_reference(gate->tuning->task, 0))
        return add_visit(check, (struct visit){visit->variant, .size = measured}, error);
    if (!goes_on(check, visit->variant) ||
        !table_add(&check->tested, test_key(visit->variant, values, test.is_around), 0))
        return true;
    struct size_verdict verdict = {0};
    const struct task_problem *problem;
    bool ok;
    if (test.size->origin == ORIGIN_BETWEEN)
        ok = test_variations(gate, visit->pass.job->problem, config, values, &verdict, error);
    else if (!(problem = task_add_problem(gate->tuning->task, values, error)))
        ok = error->kind != ERROR_MACHINE; /* a search passes over it too */
    else if (test.is_around)
        ok = test_variations(gate, problem, config, NULL, &verdict, error);
    else
        ok = test_problem(gate, problem, config, &verdict, error);
    if (verdict.outcome == OTHER_SIZES_PASSED && measured == SIZE_MAX)
        table_put(&check->fresh_passed, problem_key(values), 0);
    ok = ok && take_size_verdict(check, visit, &verdict, error);
    size_verdict_release(&verdict);
    return ok;
}

/* From here on, the rule picks among the variants with no graver outcome. It gives their number. */
static size_t count_variants(struct dispatch_check *check, enum gate_outcome gravest)
{
    size_t count = 0;
    for (size_t k = 0; k < check->dispatch->tried_count; k++)
        measurement_release(&check->dispatch->tried[k].row);
    for (struct visit *visit = check->visits; visit < check->visits + check->visit_count; visit++)
        if (visit->tried && visit->pass.job && check->gravest[visit->variant] <= gravest) {
            visit->tried->row = (struct measurement){visit->pass.job->measurements->id,
                                                     .config = config_keep(visit->result.config)};
            count++;
        }
    return count;
}

/*
 * The sizes of a variant that drops out go to others, which are then tested there too. One that has
 * not passed drops out last, as it still ships if the sources are unchanged.
 */
static bool test_rule(struct dispatch_check *check, struct error *error)
{
    bool ok = true;
    size_t before = 0, count;
    for (int pass = 0; pass < 2; pass++)
        while (ok && (count = count_variants(check, pass ? GATE_PASSED : GATE_SLOWER)) != before) {
            struct arena arena = {0};
            struct gate_test *tests;
            size_t test_count = gate_sizes_choose(&arena, check->sizes, check->dispatch, &tests);
            for (size_t k = 0; ok && k < test_count; k++)
                ok = run_test(check, tests[k], error);
            arena_release(&arena);
            before = count;
        }
    return ok;
}

static bool run_check(struct dispatch_check *check, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && k < check->dispatch->dispatch.variant_count; k++)
        ok = visit_variant(check, k, error);
    struct visit *end = check->visits + check->visit_count;
    for (struct visit *visit = check->visits; ok && visit < end; visit++)
        ok = !serves_others(check, visit) || try_awkward_sizes(check, visit, error);
    ok = ok && test_rule(check, error);
    end = check->visits + check->visit_count;
    /* A variant ships for the present sources only if it has passed everywhere. */
    for (struct visit *visit = check->visits; ok && !is_stopped(check) && visit < end; visit++)
        ok = check->gravest[visit->variant] != GATE_PASSED ||
             store_count_check(check->gate->store, visit->pass.revision,
                               visit->pass.job->measurements, error);
    return ok;
}

/* It gives the results away. */
static void report_visits(struct dispatch_check *check)
{
    const struct gate *gate = check->gate;
    for (struct visit *visit = check->visits; visit < check->visits + check->visit_count; visit++) {
        visit->result.is_of_variant = true;
        visit->result.variant = visit->variant;
        gate->report(gate->context, check->dispatch->dispatch.sizes[visit->size].values,
                     visit->result);
        visit->result = (struct gate_result){0};
    }
    struct gate_result rest = {GATE_PASSED, .fresh_sizes = check->fresh_passed.count};
    if (!check->visit_count) {
        rest.outcome = GATE_UNDECIDED;
        strbuf_puts(&rest.detail, "the spec no longer allows any variant of the dispatch");
    }
    if (rest.fresh_sizes || !check->visit_count)
        gate->report(gate->context, NULL, rest);
}

/* Its right variants then count. `*is_whole` becomes false if one has failed, or none is left. */
static bool check_dispatch(const struct gate *gate, const struct gate_sizes *sizes,
                           struct dispatch_standing *dispatch, bool *is_whole, struct error *error)
{
    struct dispatch_check check = {gate, dispatch, sizes,
                                   .gravest = arena_alloc(&dispatch->dispatch.arena,
                                                          dispatch->dispatch.variant_count,
                                                          sizeof *check.gravest)};
    bool ok = run_check(&check, error);
    dispatch->counting = count_variants(&check, GATE_SLOWER);
    if (ok && !is_stopped(&check))
        report_visits(&check);
    *is_whole &= dispatch->counting > 0;
    for (size_t k = 0; k < check.visit_count; k++) {
        *is_whole &= check.gravest[check.visits[k].variant] != GATE_FAILED;
        gate_result_release(&check.visits[k].result);
        job_free(check.visits[k].pass.job);
    }
    free(check.visits);
    table_release(&check.tested);
    table_release(&check.fresh_passed);
    return ok;
}

static void report_unserved(const struct gate *gate, const struct dispatches *dispatches)
{
    struct coverage coverage = coverage_judge(dispatches, dispatches->items[0]);
    struct config *size = config_keep(coverage.unserved);
    coverage_release(&coverage);
    if (!size)
        return;
    struct arena arena = {0};
    struct gate_result result = {.outcome = GATE_UNDECIDED};
    strbuf_printf(&result.detail,
                  "the spec asks for sizes that no variant serves, such as %s\n"
                  "tune it again; if they remain, allow more variants, or rule them out",
                  size_text(&arena, size));
    gate->report(gate->context, NULL, result);
    config_release(size);
    arena_release(&arena);
}

bool gate_check_dispatches(const struct gate *gate, struct dispatches *dispatches,
                           struct error *error)
{
    struct observer *observer = gate->tuning->observer;
    struct gate_sizes sizes;
    bool ok = gate_sizes_list(&sizes, gate->tuning, error), is_whole = true;
    if (sizes.has_too_large)
        observer->note(observer, "sizes whose buffers take more than an eighth of the device's "
                                 "memory are not checked");
    for (size_t k = 0; ok && k < dispatches->count && !*observer->stop; k++)
        ok = check_dispatch(gate, &sizes, dispatches->items[k], &is_whole, error);
    if (ok && is_whole && !*observer->stop)
        report_unserved(gate, dispatches);
    gate_sizes_release(&sizes);
    return ok;
}
