/* From the finalists to a stored dispatch. */
#include <stdlib.h>

#include "base/clock.h"
#include "tune/workload/state.h"

/*
 * Finalists are timed at every size. They may take up to the first share of the evaluations, and
 * the leaders alone up to the second. With fewer evaluations than that needs, some sizes get none.
 */
static const double FINAL_SHARE = 0.35, LEADERS_SHARE = 0.6;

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

uint64_t finish_evaluations(const struct workload *workload)
{
    size_t count = count_finalists(workload);
    size_t most = workload->options.most_variants, known = workload->contenders.count;
    uint64_t missing = known < most ? (most - known) * workload->open_count : 0;
    for (size_t k = 0; k < workload->contenders.count; k++)
        if (k < count || k < workload->leaders.count)
            missing += workload->open_count - workload->contenders.items[k]->cells.count;
    for (size_t k = 0; k < workload->open_count; k++)
        missing += workload->open[k]->baseline->state == CELL_UNKNOWN;
    return (uint64_t)fmin((double)missing, LEADERS_SHARE * (double)workload->budget.evaluations);
}

/* The cell of the leader that serves the nearest size of the panel, if the spec lists this size. */
static struct cell *likeliest_cell(struct workload *workload, struct size *size)
{
    const struct panel *panel = &workload->panel;
    struct cell *likeliest = NULL;
    double least = INFINITY;
    for (size_t k = 0; size->given->is_listed && size->allowed.problem && k < panel->count; k++) {
        double distance = sizes_distance(size, panel->sizes[k]);
        struct cell *cell = distance < least && panel->served_by[k]
                                ? cell_find(workload, panel->served_by[k], size)
                                : NULL;
        if (cell && cell->is_allowed) {
            likeliest = cell;
            least = distance;
        }
    }
    return likeliest;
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
        struct cell *cell = likeliest_cell(workload, workload->open[k]);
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
    bool ok = tied.count < 2 || jobs_hold_round(workload, size, &tied, seconds, error);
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

static struct fit_candidate describe_candidate(struct workload *workload, struct arena *arena,
                                               struct candidate *candidate, size_t size_count)
{
    double *costs = arena_alloc(arena, size_count, sizeof *costs);
    bool is_missing = false;
    for (size_t k = 0; k < size_count; k++) {
        const struct cell *cell = cell_find(workload, candidate, workload->fitted_sizes[k]),
                          *best = cell->size->best;
        costs[k] = !cell->is_allowed              ? INFINITY
                   : cell->state != CELL_MEASURED ? NAN
                   : best                         ? cell->cost / best->cost * best->outcome.time_ms
                                                  : INFINITY;
        is_missing |= !cell->is_allowed && !cell->size->allowed.problem;
    }
    return (struct fit_candidate){candidate->config, costs, .keeps_to_measured_sizes = is_missing};
}

/* In the panel, comparing has shown which of them matter. */
static bool has_measured(struct workload *workload, const struct candidates *set, struct size *size)
{
    bool has_all = set->count;
    for (size_t k = 0; has_all && k < set->count; k++) {
        const struct cell *cell = cell_find(workload, set->items[k], size);
        has_all = cell->state == CELL_MEASURED || !cell->is_allowed || !may_ship(cell->candidate) ||
                  (size->place_in_panel &&
                   workload->panel.served_by[size->place_in_panel - 1] != cell->candidate);
    }
    return has_all;
}

/* Where the budget has ended midway, the best that was measured is no guide to what should ship. */
static bool is_complete(struct workload *workload, struct size *size)
{
    if (!size->cells.count)
        return false;
    if (!size->best || size->was_home || size == workload->open[0] ||
        has_measured(workload, &workload->leaders, size) ||
        has_measured(workload, &workload->former, size))
        return true;
    const struct cell *likeliest = likeliest_cell(workload, size);
    return likeliest && likeliest->state == CELL_MEASURED;
}

static struct fit_size *describe_sizes(struct workload *workload, struct arena *arena,
                                       size_t *count)
{
    *count = 0;
    for (size_t k = 0; k < workload->options.size_count; k++)
        if ((workload->sizes[k].is_fitted = is_complete(workload, &workload->sizes[k])))
            workload->fitted_sizes[(*count)++] = &workload->sizes[k];
    double *shares = arena_alloc(arena, *count, sizeof *shares);
    struct fit_size *sizes = arena_alloc(arena, *count, sizeof *sizes);
    sizes_share_weight(workload, workload->fitted_sizes, *count, shares);
    for (size_t k = 0; k < *count; k++) {
        const struct size *size = workload->fitted_sizes[k];
        sizes[k] = (struct fit_size){size->given->values, size->allowed.problem, size->revision,
                                     shares[k], size->best ? size->best->outcome.time_ms : NAN};
    }
    return sizes;
}

static void fit(struct workload *workload, const struct candidates *finalists,
                const struct probes *probes)
{
    struct arena arena = {0};
    struct fit_candidate *candidates = arena_alloc(&arena, finalists->count, sizeof *candidates);
    struct fit_input input = {workload->open[0]->search.options.revision.device_info,
                              .candidates = candidates,
                              .most_variants = workload->options.most_variants};
    double start = clock_seconds();
    input.sizes = describe_sizes(workload, &arena, &input.size_count);
    for (size_t k = 0; k < finalists->count; k++)
        if (may_ship(finalists->items[k]) && finalists->items[k]->has_passed)
            candidates[input.candidate_count++] =
                describe_candidate(workload, &arena, finalists->items[k], input.size_count);
    /* If a recording lacks each of them somewhere, it is sparse, and its gaps tell nothing. */
    bool is_sparse = true;
    for (size_t k = 0; k < input.candidate_count; k++)
        is_sparse &= candidates[k].keeps_to_measured_sizes;
    for (size_t k = 0; is_sparse && k < input.candidate_count; k++)
        candidates[k].keeps_to_measured_sizes = false;
    probes_give(&arena, probes, candidates, &input);
    dispatch_release(&workload->dispatch);
    workload->dispatch = (struct dispatch){0};
    if (input.candidate_count)
        fit_dispatch(&input, &workload->dispatch);
    workload->searching_seconds += clock_seconds() - start;
    arena_release(&arena);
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
        coverage_extend(workload, probes);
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

bool finish_fit(struct workload *workload, bool is_interim, double deadline, struct error *error)
{
    struct probes probes = coverage_probes(workload);
    bool ok = measure_finalists(workload, &probes, is_interim, deadline, error) &&
              (is_interim || hold_rounds(workload, &workload->finalists, deadline, error));
    if (ok && !jobs_are_halted(workload))
        fit(workload, &workload->finalists, &probes);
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
    struct probes probes = coverage_probes(workload);
    struct candidates vetted = {0};
    for (size_t k = 0; k < workload->candidates.count; k++)
        if (workload->candidates.items[k]->homes.count)
            candidates_add(&vetted, workload->candidates.items[k]);
    fit(workload, &vetted, &probes);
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
