/* The check of a dispatch: each variant at a few measured sizes, and the rule between them. */
#include <math.h>
#include <stdlib.h>

#include "base/rng.h"
#include "choose/other_sizes.h"
#include "tune/gate_steps.h"

/* For each variant: measured sizes beside those of its trials, and sizes that were not measured. */
enum { SERVED_SIZES = 2, FRESH_SIZES = 2 };

/* Sizes that are drawn to find those, as the rule seldom picks some variants. */
enum { DRAWS = 1024 };

/* One variant at one measured size. */
struct visit {
    size_t variant, size;
    struct tried_variant *tried; /* NULL unless the variant had its trials here */
    int64_t shipping_revision;   /* by which it shipped from here until now; or 0 */
    struct gate_result result;
    struct gate_pass pass;
    struct config_list fresh; /* unmeasured sizes at which it is to be tried from here */
};

struct dispatch_check {
    const struct gate *gate;
    struct dispatch_standing *dispatch;
    struct visit *visits;
    size_t visit_count;
    enum gate_outcome *gravest; /* for each variant */
    size_t fresh_passed;
};

static bool is_stopped(const struct dispatch_check *check)
{
    return *check->gate->tuning->observer->stop;
}

/* It adds none if the spec no longer allows the variant there. */
static bool add_visit(struct dispatch_check *check, struct visit visit, struct error *error)
{
    const struct gate *gate = check->gate;
    const struct config *values = check->dispatch->dispatch.sizes[visit.size].values;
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
    }
    checked_release(&checked);
    return ok;
}

static double distance_between(const struct config *a, const struct config *b)
{
    double sum = 0, x, y;
    for (size_t k = 0; k < a->count; k++) {
        struct value own = a->items[k].value, other = config_get_at(b, k, a->items[k].name);
        sum += value_as_real(own, &x) && value_as_real(other, &y) && x > 0 && y > 0
                   ? fabs(log(x / y))
                   : !value_same(own, other);
    }
    return sum;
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
        double distance = size->variant == variant ? INFINITY : 0;
        for (size_t at = first; distance > 0 && at < check->visit_count; at++)
            distance =
                fmin(distance, distance_between(size->values,
                                                dispatch->sizes[check->visits[at].size].values));
        if (distance > 0 && distance * size->weight > most) {
            most = distance * size->weight;
            chosen = k;
        }
    }
    return chosen;
}

static bool goes_on(const struct dispatch_check *check, size_t variant)
{
    return !is_stopped(check) && check->gravest[variant] != GATE_FAILED;
}

static bool visit_variant(struct dispatch_check *check, size_t variant, struct error *error)
{
    struct dispatch_standing *dispatch = check->dispatch;
    size_t first = check->visit_count;
    bool ok = true;
    for (size_t k = 0; ok && goes_on(check, variant) && k < dispatch->tried_count; k++) {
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
    for (size_t k = 0, size; ok && goes_on(check, variant) && k < SERVED_SIZES &&
                             (size = next_served(check, variant, first)) != SIZE_MAX;
         k++)
        ok = add_visit(check, (struct visit){variant, .size = size}, error);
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

/*
 * A size on the line between two measured ones, and so no larger than both. Its numbers are rounded
 * to some power of two, or to none, as constraints often ask for multiples. It may be NULL.
 */
static struct config *draw_size(const struct dispatch_check *check, struct arena *arena,
                                struct rng *rng)
{
    const struct dispatch *dispatch = &check->dispatch->dispatch;
    const struct tuning *tuning = check->gate->tuning;
    const struct config *from = dispatch->sizes[rng_below(rng, dispatch->size_count)].values,
                        *to = dispatch->sizes[rng_below(rng, dispatch->size_count)].values;
    const struct problem *problem =
        problem_near(arena, tuning->task->problems->problem, &tuning->device, from);
    struct config *size = problem ? problem_to_config(problem) : NULL;
    double way = rng_uniform(rng), roundness = fmax(0, 1.5 * rng_uniform(rng) - 0.5), a, b;
    for (size_t k = 0; size && k < size->count; k++) {
        if (!other_sizes_vary(problem, k) || !value_as_real(size->items[k].value, &a) ||
            !value_as_real(config_get(to, size->items[k].name), &b) || b < 1 || a == b)
            continue;
        double value = a * pow(b / a, way), unit = exp2(floor(roundness * log2(value)));
        struct config *next = other_sizes_set(
            problem, size, k, (int64_t)fmax(floor(value / unit) * unit, fmin(a, b)));
        config_release(size);
        size = next;
    }
    return size;
}

/* From here on, the rule picks among the variants that this check has found right. */
static void count_right_variants(struct dispatch_check *check)
{
    for (size_t k = 0; k < check->dispatch->tried_count; k++)
        measurement_release(&check->dispatch->tried[k].row);
    for (struct visit *visit = check->visits; visit < check->visits + check->visit_count; visit++)
        if (serves_others(check, visit))
            visit->tried->row = (struct measurement){visit->pass.job->measurements->id,
                                                     .config = config_keep(visit->result.config)};
}

static void choose_fresh_sizes(struct dispatch_check *check)
{
    const struct tuning *tuning = check->gate->tuning;
    struct arena arena = {0};
    struct rng rng = {1};
    count_right_variants(check);
    for (int draw = 0; draw < DRAWS && !is_stopped(check); draw++) {
        struct config *size = draw_size(check, &arena, &rng);
        const struct problem *near = tuning->task->problems->problem,
                             *problem =
                                 size && dispatch_find_size(check->dispatch, size) == SIZE_MAX
                                     ? problem_near(&arena, near, &tuning->device, size)
                                     : NULL;
        const struct tried_variant *chosen =
            problem ? dispatch_choose(
                          check->dispatch,
                          &(struct dispatch_question){size, allowed_near(&arena, problem, near),
                                                      .device = &tuning->device})
                    : NULL;
        for (size_t k = 0; chosen && k < check->visit_count; k++)
            if (check->visits[k].tried == chosen && check->visits[k].fresh.count < FRESH_SIZES)
                config_list_add(&check->visits[k].fresh, size);
        config_release(size);
        arena_reset(&arena);
    }
    arena_release(&arena);
}

static bool try_fresh_sizes(struct dispatch_check *check, struct visit *visit, struct error *error)
{
    struct size_trials trials = {visit->pass.job->problem,
                                 .config = config_keep(visit->result.config)};
    size_trials_list(&trials, visit->fresh);
    visit->fresh = (struct config_list){0};
    bool ok = gate_run_size_trials(check->gate, &trials, error);
    struct size_verdict sizes = size_trials_verdict(&trials, NULL);
    check->fresh_passed += json_array_size(sizes.passed);
    ok = ok && take_size_verdict(check, visit, &sizes, error);
    size_verdict_release(&sizes);
    size_trials_release(&trials);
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
    if (ok)
        choose_fresh_sizes(check);
    for (struct visit *visit = check->visits; ok && visit < end; visit++)
        ok = !serves_others(check, visit) || try_fresh_sizes(check, visit, error);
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
    struct gate_result rest = {GATE_PASSED, .fresh_sizes = check->fresh_passed};
    if (!check->visit_count) {
        rest.outcome = GATE_UNDECIDED;
        strbuf_puts(&rest.detail, "the spec no longer allows any variant of the dispatch");
    }
    if (rest.fresh_sizes || !check->visit_count)
        gate->report(gate->context, NULL, rest);
}

bool gate_check_dispatch(const struct gate *gate, struct dispatch_standing *dispatch,
                         struct error *error)
{
    struct dispatch_check check = {gate, dispatch,
                                   .gravest = arena_alloc(&dispatch->dispatch.arena,
                                                          dispatch->dispatch.variant_count,
                                                          sizeof *check.gravest)};
    bool ok = run_check(&check, error);
    if (ok && !is_stopped(&check))
        report_visits(&check);
    for (size_t k = 0; k < check.visit_count; k++) {
        gate_result_release(&check.visits[k].result);
        job_free(check.visits[k].pass.job);
        config_list_release(&check.visits[k].fresh);
    }
    free(check.visits);
    return ok;
}
