/* From the finalists to a stored dispatch. */
#include <stdlib.h>

#include "base/clock.h"
#include "choose/estimate.h"
#include "tune/workload/state.h"

/*
 * Finalists are timed at every size. They may take up to the first share of the evaluations, and
 * the leaders alone up to the second. With fewer evaluations than that needs, some sizes get none.
 */
static const double FINAL_SHARE = 0.35, LEADERS_SHARE = 0.6;

/* With so few, this part of them is kept for sizes at which the fit leaves no measured variant. */
enum { GAPS_DIVISOR = 10 };

/* After so many rounds of failed trials, only those that have passed are left to choose from. */
enum { MOST_REPLACEMENTS = 6 };

/* With few sizes, one lucky time can make a variant. So near ties are timed again, in turn. */
enum { MOST_SIZES_WITH_ROUNDS = 12, MOST_IN_ROUND = 8 };
static const double NEAR_TIE = 0.08, ROUND_SECONDS = 0.5;

static size_t count_finalists(const struct workload *workload)
{
    double most = 2 * (double)workload->options.most_variants + 4;
    if (workload->budget.evaluations)
        most = fmin(most, FINAL_SHARE * (double)workload->budget.evaluations /
                              (double)workload->open_count);
    return (size_t)most;
}

static uint64_t count_missing(const struct workload *workload)
{
    size_t count = count_finalists(workload);
    size_t most = workload->options.most_variants, known = workload->contenders.count;
    uint64_t missing = known < most ? (most - known) * workload->open_count : 0;
    for (size_t k = 0; k < workload->contenders.count; k++)
        if (k < count || k < workload->leaders.count)
            missing += workload->open_count - workload->contenders.items[k]->cells.count;
    for (size_t k = 0; k < workload->open_count; k++)
        missing += workload->open[k]->baseline->state == CELL_UNKNOWN;
    return missing;
}

uint64_t finish_evaluations(const struct workload *workload)
{
    return (uint64_t)fmin((double)count_missing(workload),
                          LEADERS_SHARE * (double)workload->budget.evaluations);
}

/*
 * A short budget goes first to one configuration at each listed size, and then to the leaders. Else
 * a size is done at one go, while its data is at hand.
 */
static void want_finalists(struct workload *workload, const struct candidates *finalists,
                           bool is_interim)
{
    for (size_t k = 0; workload->budget.evaluations && !is_interim && k < workload->open_count;
         k++) {
        struct cell *cell = fitting_likeliest(workload, workload->open[k]);
        if (cell)
            jobs_want(workload, cell);
    }
    size_t first = workload->budget.evaluations ? workload->leaders.count : finalists->count;
    for (size_t from = 0, to = first; from < finalists->count; from = to, to++)
        for (size_t k = 0; k < workload->open_count; k++) {
            struct size *size = workload->open[k];
            for (size_t at = from; at < to && (size->place_in_panel || !is_interim); at++)
                jobs_want(workload, cell_find(workload, finalists->items[at], size));
        }
}

static bool settle_ties(struct workload *workload, struct size *size,
                        const struct candidates *finalists, double seconds, struct error *error)
{
    struct config_list tied = {0};
    for (size_t k = 0; k < finalists->count && tied.count < MOST_IN_ROUND; k++) {
        const struct cell *cell = cell_find(workload, finalists->items[k], size);
        if (may_ship(cell->candidate) && isfinite(cell->cost) && cell_loss(cell) < NEAR_TIE)
            config_list_add(&tied, cell->candidate->config);
    }
    /* The device's speed is read first. */
    bool ok =
        tied.count < 2 ||
        (jobs_finish(workload, clock_seconds() + seconds, error) &&
         (jobs_are_halted(workload) || jobs_hold_round(workload, size, &tied, seconds, error)));
    config_list_release(&tied);
    return ok;
}

static bool hold_rounds(struct workload *workload, const struct candidates *finalists,
                        double deadline, struct error *error)
{
    size_t count = workload->open_count;
    bool ok = true, is_due = count <= MOST_SIZES_WITH_ROUNDS &&
                             workload->open[0]->allowed.problem && workload->progress.done &&
                             !workload->has_held_rounds;
    workload->has_held_rounds |= is_due;
    for (size_t k = 0; ok && is_due && k < count && !jobs_are_halted(workload); k++) {
        double seconds = fmin(ROUND_SECONDS, (deadline - clock_seconds()) / (double)(count - k));
        ok = seconds <= 0 || settle_ties(workload, workload->open[k], finalists, seconds, error);
    }
    return ok;
}

static size_t count_alive(const struct candidates *candidates)
{
    size_t count = 0;
    for (size_t k = 0; k < candidates->count; k++)
        count += may_ship(candidates->items[k]);
    return count;
}

/* Others take the places of finalists that turn out to fail, for as long as the budget lasts. */
static bool measure_finalists(struct workload *workload, const struct probes *probes,
                              bool is_interim, double deadline, struct error *error)
{
    struct candidates *finalists = &workload->finalists;
    bool ok = true, has_lost_some = true;
    for (int round = 0; ok && has_lost_some && round < MOST_REPLACEMENTS; round++) {
        compare_update(workload, false);
        unserved_pin(workload, probes);
        free(finalists->items);
        *finalists = compare_finalists(workload, is_interim ? 0 : count_finalists(workload));
        /* The baseline is measured everywhere, and is the likeliest to be right everywhere. */
        candidates_add(finalists, workload->open[0]->baseline->candidate);
        size_t before = count_alive(finalists);
        want_finalists(workload, finalists, is_interim);
        ok = jobs_finish(workload, deadline, error) && vet_by_database(workload, finalists, error);
        has_lost_some = count_alive(finalists) < before && !jobs_are_halted(workload);
    }
    return ok;
}

/* The cell that the rule picks at a size that has passes, but none of a variant; else NULL. */
static struct cell *find_gap(struct workload *workload, size_t index)
{
    const struct dispatch *dispatch = &workload->dispatch;
    struct size *size = workload->fitted_sizes[index];
    struct cell *picked = NULL;
    struct arena arena = {0};
    double least = INFINITY;
    for (size_t k = 0;
         dispatch->sizes[index].variant == DISPATCH_NO_VARIANT && k < dispatch->estimate_count;
         k++) {
        const struct dispatch_estimate *estimate = &dispatch->estimates[k];
        struct cell *cell = cell_find(
            workload, candidate_find(workload, dispatch->variants[estimate->variant].config), size);
        const struct cost_estimate *parsed =
            cell->is_allowed && cell->state == CELL_UNKNOWN &&
                    sizes_share_categories(size, workload->fitted_sizes[estimate->size])
                ? estimate_parse(&arena, estimate->cost, size->given->values, &(struct error){0})
                : NULL;
        double cost = parsed ? estimate_at(parsed, size->given->values) : INFINITY;
        picked = cost < least ? cell : picked;
        least = fmin(least, cost);
    }
    arena_release(&arena);
    return picked;
}

/* A size at which the budget cannot pay for any variant is left to the rule, as if never measured.
 */
static bool fit_and_fill(struct workload *workload, const struct probes *probes, double deadline,
                         struct error *error)
{
    for (size_t gaps = 1, round = 0; gaps && round < MOST_REPLACEMENTS; round++) {
        fitting_run(workload, &workload->finalists, probes);
        struct cells cells = {0};
        for (size_t k = 0; k < workload->dispatch.size_count; k++) {
            struct cell *cell = find_gap(workload, k);
            if (cell) {
                ARRAY_PUSH(cells.items, cells.count, cell);
                jobs_want(workload, cell);
            }
        }
        bool ok = round + 1 == MOST_REPLACEMENTS || jobs_finish(workload, deadline, error);
        for (size_t k = 0; k < cells.count; k++)
            cells.items[k]->size->left_out_at =
                cells.items[k]->state == CELL_MEASURED ? 0 : cells.items[k]->size->cells.count;
        gaps = cells.count;
        free(cells.items);
        workload->wanted.count = 0;
        if (!ok)
            return false;
    }
    return true;
}

bool finish_fit(struct workload *workload, bool is_interim, double deadline, struct error *error)
{
    struct probes probes = unserved_probes(workload);
    /* If the leaders cannot be measured everywhere, the fit may choose others, and leave gaps. */
    uint64_t budget = workload->budget.evaluations;
    bool is_short = budget && workload->evaluations + count_missing(workload) > budget;
    workload->reserved = is_short && workload->open[0]->allowed.problem ? budget / GAPS_DIVISOR : 0;
    bool ok = measure_finalists(workload, &probes, is_interim, deadline, error) &&
              (is_interim || hold_rounds(workload, &workload->finalists, deadline, error));
    workload->reserved = 0;
    if (ok && !jobs_are_halted(workload))
        ok = fit_and_fill(workload, &probes, deadline, error);
    config_list_release(&probes.sizes);
    return ok;
}

static bool vet_variants(struct workload *workload, size_t *failed, struct error *error)
{
    struct candidates variants = {0};
    for (size_t k = 0; k < workload->dispatch.variant_count; k++)
        candidates_add(&variants, candidate_find(workload, workload->dispatch.variants[k].config));
    bool ok = vet_by_trials(workload, &variants, failed, error);
    free(variants.items);
    return ok;
}

static void fit_vetted(struct workload *workload)
{
    struct probes probes = unserved_probes(workload);
    struct candidates vetted = {0};
    for (size_t k = 0; k < workload->candidates.count; k++)
        if (workload->candidates.items[k]->homes.count)
            candidates_add(&vetted, workload->candidates.items[k]);
    fitting_run(workload, &vetted, &probes);
    config_list_release(&probes.sizes);
    free(vetted.items);
}

static bool store(struct workload *workload, struct error *error)
{
    struct dispatch *dispatch = &workload->dispatch;
    const struct engine_options *common = &workload->options.common;
    for (size_t k = 0; k < dispatch->estimate_count; k++) {
        struct dispatch_estimate *estimate = &dispatch->estimates[k];
        const struct size *home =
            vet_home(candidate_find(workload, dispatch->variants[estimate->variant].config),
                     workload->fitted_sizes[estimate->size]);
        for (size_t at = 0; at < dispatch->size_count; at++)
            estimate->size = workload->fitted_sizes[at] == home ? at : estimate->size;
    }
    return store_add_dispatch(common->store, common->run, workload->options.sets, dispatch,
                              &workload->stored, error);
}

bool finish_store(struct workload *workload, bool is_interim, double deadline, struct error *error)
{
    size_t failed = 0;
    bool ok = vet_variants(workload, &failed, error);
    /* A fault is often shared by the configurations that would take its place. */
    for (int round = 0; ok && failed && !is_interim && !jobs_are_halted(workload); round++) {
        ok = vet_by_trials(workload, &workload->finalists, &failed, error);
        if (ok && round < MOST_REPLACEMENTS)
            ok = finish_fit(workload, false, deadline, error);
        else if (ok)
            fit_vetted(workload);
        ok = ok && vet_variants(workload, &failed, error);
    }
    return ok && (failed || jobs_are_halted(workload) || !workload->dispatch.variant_count ||
                  (store(workload, error) && (is_interim || binaries_fetch(workload, error))));
}
