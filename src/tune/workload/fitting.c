/* Gives the fit what has been measured of the finalists. */
#include "base/clock.h"
#include "tune/workload/state.h"

struct cell *fitting_likeliest(struct workload *workload, struct size *size)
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
    if (size->cells.count == size->left_out_at)
        return false;
    if (!size->best || size->was_home || size == workload->open[0] ||
        has_measured(workload, &workload->leaders, size) ||
        has_measured(workload, &workload->former, size))
        return true;
    const struct cell *likeliest = fitting_likeliest(workload, size);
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

void fitting_run(struct workload *workload, const struct candidates *finalists,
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
