/* Which of a revision's configurations may come to ship, and so must be tried. */
#include <stdlib.h>

#include "choose/fallback.h"
#include "choose/other_sizes.h"
#include "choose/size_rules.h"
#include "store/read.h"
#include "tune/engine/stages.h"

/* Past so many that fail at other sizes, the fault is probably common to all. */
enum { MOST_SIZE_FAILURES = 8 };

enum { MOST_ROWS_LOOKED_AT = 10000, MOST_OF_FRONT = 32 };

/*
 * Runners-up ship if the winner is unseated, or the spec comes to forbid it. The first few are
 * tried unless they are slow, and more while that costs next to nothing.
 */
enum { USUAL_RUNNERS_UP = 4, MOST_RUNNERS_UP = 16 };
static const double SLOW_MS = 1000, CHEAP_MS_IN_ALL = 4;

struct scan {
    struct engine *engine;
    const struct plan *plan;
    struct to_ship *to_ship;
    size_t rank;
    double time_ms; /* of the rows so far */

    /* Sizes that no row so far may serve; NULL for one that is served. */
    struct config_list sizes;
    size_t unserved, size_failures;
    bool lists_depend_on_size;

    bool has_best_in_space;
    struct config *safest;
    uint64_t least_risk;
};

static bool has_failed_at_other_size(const struct scan *scan, const struct measurement *row)
{
    const struct engine *engine = scan->engine;
    struct verdict verdict =
        store_read_verdict(engine->options.store, engine->state.revision, row->config);
    bool has_failed = verdict.sizes.outcome == OTHER_SIZES_FAILED &&
                      !size_verdict_is_due(&verdict.sizes, scan->plan->problem);
    size_verdict_release(&verdict.sizes);
    return has_failed;
}

static bool may_serve(const struct scan *scan, const struct config *config,
                      const struct config *size)
{
    const struct plan *plan = scan->plan;
    return size && (scan->lists_depend_on_size
                        ? other_sizes_allow(plan->problem, &plan->device, config, size)
                        : other_sizes_meet_constraints(plan->problem, config, size));
}

/* The best row that may serve a size ships for it. */
static void offer_for_other_sizes(struct scan *scan, const struct measurement *row)
{
    size_t first = 0;
    while (first < scan->sizes.count && !may_serve(scan, row->config, scan->sizes.items[first]))
        first++;
    if (first == scan->sizes.count)
        return;
    if (has_failed_at_other_size(scan, row)) {
        scan->unserved = ++scan->size_failures == MOST_SIZE_FAILURES ? 0 : scan->unserved;
        return;
    }
    config_list_add(&scan->to_ship->needed, row->config);
    for (size_t k = first; k < scan->sizes.count; k++)
        if (may_serve(scan, row->config, scan->sizes.items[k])) {
            config_release(scan->sizes.items[k]);
            scan->sizes.items[k] = NULL;
            scan->unserved--;
        }
}

static void offer_for_unknown_devices(struct scan *scan, const struct measurement *row)
{
    uint64_t risk = fallback_risk(scan->plan->problem, &scan->plan->device,
                                  scan->engine->options.problem->anchor, row);
    if (risk >= scan->least_risk)
        return;
    config_release(scan->safest);
    scan->safest = config_keep(row->config);
    scan->least_risk = risk;
}

/* Rows come best first. True once no later one can be needed. */
static bool consider(const struct measurement *row, void *context)
{
    struct scan *scan = context;
    struct engine *engine = scan->engine;
    bool is_in_space = space_from_config(engine->options.space, row->config, engine->point);
    if (!is_in_space && engine->options.stays_in_space)
        return false;
    scan->time_ms += row->time_ms;
    bool is_runner_up = scan->rank < USUAL_RUNNERS_UP
                            ? row->time_ms < SLOW_MS
                            : scan->rank < MOST_RUNNERS_UP && scan->time_ms < CHEAP_MS_IN_ALL;
    /* The best in this run's space ships for `export` with the same --set. */
    if (!scan->rank || (is_in_space && !scan->has_best_in_space))
        config_list_add(&scan->to_ship->needed, row->config);
    else if (is_runner_up)
        config_list_add(&scan->to_ship->runners_up, row->config);
    scan->has_best_in_space |= is_in_space;
    if (scan->unserved)
        offer_for_other_sizes(scan, row);
    if (scan->least_risk > FALLBACK_MODEST)
        offer_for_unknown_devices(scan, row);
    return ++scan->rank == MOST_ROWS_LOOKED_AT ||
           (scan->rank >= MOST_RUNNERS_UP && scan->has_best_in_space && !scan->unserved &&
            scan->least_risk <= FALLBACK_MODEST);
}

/* Without rules that depend on the size, every configuration serves all sizes, and one will do. */
static struct config_list sizes_to_serve(const struct problem *problem)
{
    json_t *rules = size_rules(problem);
    struct config_list sizes = {0};
    if (json_array_size(rules))
        sizes = other_sizes_sample(problem);
    else
        ARRAY_PUSH(sizes.items, sizes.count, problem_to_config(problem));
    json_decref(rules);
    return sizes;
}

bool to_ship_find(struct engine *engine, struct to_ship *to_ship, struct error *error)
{
    struct store *store = engine->options.store;
    const struct plan *plan = engine->options.problem->plan;
    struct scan scan = {engine,
                        plan,
                        to_ship,
                        .sizes = sizes_to_serve(plan->problem),
                        .lists_depend_on_size = size_rules_have_parameters(plan->problem),
                        .least_risk = UINT64_MAX};
    struct measurement last = {0}, baseline = {0}, *front = NULL;
    size_t front_count = 0;
    *to_ship = (struct to_ship){0};
    scan.unserved = scan.sizes.count;
    int64_t revision = engine->state.revision;
    bool ok =
        store_leader(store, revision, &(struct row_filter){consider, &scan, .sees_untried = true},
                     &last, error) &&
        store_find(store, revision, engine->baseline, &baseline, error) &&
        store_front(store, revision, NULL, &front, &front_count, error);
    if (baseline.id && baseline.status == STATUS_OK)
        config_list_add(&to_ship->needed, baseline.config);
    if (scan.safest)
        config_list_add(&to_ship->needed, scan.safest);
    for (size_t k = 0; k < front_count && k < MOST_OF_FRONT; k++)
        config_list_add(&to_ship->runners_up, front[k].config);
    measurements_free(front, front_count);
    measurement_release(&last);
    measurement_release(&baseline);
    config_release(scan.safest);
    config_list_release(&scan.sizes);
    return ok;
}

void to_ship_release(struct to_ship *to_ship)
{
    config_list_release(&to_ship->needed);
    config_list_release(&to_ship->runners_up);
}
