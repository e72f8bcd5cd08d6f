/*
 * Finds new configurations. The spec's searcher works at one size of the panel for a while,
 * starting from all that is known there and nearby, and then moves to where the least has been
 * tried.
 */
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "search/space/lookup.h"
#include "tune/engine/priors.h"
#include "tune/workload/state.h"

/* So many proposals make a visit. A small budget has shorter ones, so that each variant gets some.
 */
enum { LONGEST_VISIT = 40, SHORTEST_VISIT = 8, EVALUATIONS_PER_PROPOSAL = 12 };

/* A searcher proposes worse, the more of its proposals await their results. */
enum { JOBS_PER_EXPLORER = 6 };

enum { MOST_PRIORS = 3, LEAST_PRIOR_ROWS = 12 };

/* How much exploring at one size counts for another that has another leader. */
static const double OTHER_LEADER = 0.3;

struct explorer {
    struct size *size; /* NULL between visits */
    struct search *search;
    struct arena arena;
    uint32_t *point; /* scratch */
    size_t left;     /* proposals */
};

void explore_tell(const struct cell *cell)
{
    struct explorer *explorer = cell->size->explorer;
    if (!explorer || !space_from_config(cell->size->search.options.space, cell->candidate->config,
                                        explorer->point))
        return;
    struct outcome outcome = cell->outcome;
    /* One that has failed elsewhere cannot ship, so the searcher must not follow it. */
    outcome.cost = cell->candidate->has_failed ? NAN : outcome.cost;
    if (cell->state == CELL_MEASURED)
        search_tell(explorer->search, explorer->point, outcome);
    else
        search_claim(explorer->search, explorer->point);
}

static double kinship(const struct panel *panel, size_t a, size_t b)
{
    return panel->likeness[a][b] * (panel->served_by[a] == panel->served_by[b] ? 1 : OTHER_LEADER);
}

static bool is_worth_a_visit(const struct size *size)
{
    const struct engine_options *options = &size->search.options;
    double target = options->objective.maximize ? -options->budget.target : options->budget.target;
    return !size->is_exhausted && !(size->best && size->best->outcome.cost <= target);
}

/* The size that stands for the most weight, for the effort so far. NULL if none is free. */
static struct size *choose_size(const struct workload *workload, bool *is_done)
{
    const struct panel *panel = &workload->panel;
    double needs[MOST_IN_PANEL], most = -1;
    for (size_t at = 0; at < panel->count; at++) {
        double effort = LONGEST_VISIT;
        for (size_t k = 0; k < panel->count; k++)
            effort += kinship(panel, at, k) * (double)panel->sizes[k]->explored;
        needs[at] = (panel->served_by[at] ? 1 : 10) * panel->shares[at] / effort;
    }
    struct size *chosen = NULL;
    *is_done = true;
    for (size_t at = 0; at < panel->count; at++) {
        struct size *size = panel->sizes[at];
        double need = 0;
        for (size_t k = 0; k < panel->count; k++)
            need += kinship(panel, at, k) * needs[k];
        need /= sqrt(sizes_expense(workload, size));
        *is_done &= !is_worth_a_visit(size);
        if (is_worth_a_visit(size) && !size->explorer && size->baseline->state == CELL_MEASURED &&
            need > most) {
            chosen = size;
            most = need;
        }
    }
    return chosen;
}

/* The sizes with many results that are most like this one. */
static void give_priors(const struct panel *panel, struct explorer *explorer,
                        struct search_options *options)
{
    static const double MOST_LIKENESS = 0.9, LEAST_LIKENESS = 0.4;
    const struct size *size = explorer->size;
    struct search_prior *priors = arena_alloc(&explorer->arena, MOST_PRIORS, sizeof *priors);
    double merits[MOST_IN_PANEL] = {0};
    for (size_t k = 0; k < panel->count; k++) {
        size_t rows = panel->sizes[k] == size ? 0 : panel->sizes[k]->cells.count;
        merits[k] = rows < LEAST_PRIOR_ROWS
                        ? 0
                        : kinship(panel, size->place_in_panel - 1, k) * sqrt((double)rows);
    }
    for (options->priors = priors; options->prior_count < MOST_PRIORS;) {
        size_t best = 0;
        for (size_t k = 0; k < panel->count; k++)
            best = merits[k] > merits[best] ? k : best;
        if (merits[best] == 0)
            return;
        merits[best] = 0;
        struct prior_rows rows = prior_rows_start(&explorer->arena, size->search.options.space);
        const struct cells *cells = &panel->sizes[best]->cells;
        for (struct cell **cell = cells->items; cell < cells->items + cells->count; cell++)
            prior_rows_add((*cell)->candidate->config,
                           (*cell)->candidate->has_failed ? NAN : (*cell)->outcome.cost, &rows);
        double likeness = LEAST_LIKENESS + panel->likeness[size->place_in_panel - 1][best];
        priors[options->prior_count++] = (struct search_prior){rows.points, rows.costs, rows.count,
                                                               fmin(likeness, MOST_LIKENESS)};
    }
}

static size_t visit_length(const struct workload *workload)
{
    uint64_t length =
        workload->budget.evaluations / (EVALUATIONS_PER_PROPOSAL * workload->options.most_variants);
    return !workload->budget.evaluations || length > LONGEST_VISIT ? LONGEST_VISIT
           : length < SHORTEST_VISIT                               ? SHORTEST_VISIT
                                                                   : length;
}

static bool begin_visit(struct workload *workload, struct explorer *explorer, struct size *size,
                        struct error *error)
{
    const struct engine_options *engine = &size->search.options;
    struct search_options options = engine->searcher;
    *explorer = (struct explorer){size, .left = visit_length(workload)};
    explorer->point = arena_alloc(&explorer->arena, 1, space_point_size(engine->space));
    options.seed = rng_next(&workload->rng);
    options.budget = size->cells.count + explorer->left;
    options.patience = UINT64_MAX;
    size_t stored_rows = 0;
    if (strcmp(options.searcher, "auto") == 0) {
        give_priors(&workload->panel, explorer, &options);
        if (!options.prior_count &&
            !priors_find(&explorer->arena, engine, &options, &stored_rows, error))
            return false;
    }
    if (!(explorer->search = search_open(engine->space, &options, error)))
        return false;
    size->explorer = explorer;
    size->explored += explorer->left;
    for (size_t k = 0; k < size->cells.count; k++)
        explore_tell(size->cells.items[k]);
    for (size_t k = 0; k < workload->out.count; k++)
        if (workload->out.items[k]->size == size)
            explore_tell(workload->out.items[k]);
    return true;
}

static void end_visit(struct explorer *explorer)
{
    if (explorer->size)
        explorer->size->explorer = NULL;
    search_close(explorer->search);
    arena_release(&explorer->arena);
    *explorer = (struct explorer){0};
}

static enum proposal propose(struct workload *workload, struct explorer *explorer,
                             struct error *error)
{
    struct size *size = explorer->size;
    enum proposal proposal;
    while ((proposal = search_ask(explorer->search, explorer->point, error)) == PROPOSAL_MADE) {
        struct config *config = space_to_config(size->search.options.space, explorer->point);
        struct cell *cell = cell_find(workload, candidate_find(workload, config), size);
        config_release(config);
        if (!cell->candidate->has_failed) {
            cell->is_exploring = true;
            workload->explored++;
            jobs_submit(workload, cell);
            explorer->left--;
            break;
        }
        search_tell(explorer->search, explorer->point,
                    (struct outcome){STATUS_LAUNCH_FAILED, .cost = NAN});
    }
    size->is_exhausted = proposal == PROPOSAL_DONE;
    if (!explorer->left || !is_worth_a_visit(size))
        end_visit(explorer);
    return proposal;
}

static enum proposal take_turns(struct workload *workload, struct error *error)
{
    enum proposal outcome = PROPOSAL_DONE;
    for (size_t turn = 0; turn < workload->explorer_count;) {
        struct explorer *explorer =
            &workload->explorers[(workload->explored + turn) % workload->explorer_count];
        bool is_done = false;
        struct size *size = explorer->size ? NULL : choose_size(workload, &is_done);
        if (size && !begin_visit(workload, explorer, size, error))
            return PROPOSAL_ERROR;
        bool is_visiting = explorer->size;
        enum proposal proposal = is_visiting ? propose(workload, explorer, error)
                                 : is_done   ? PROPOSAL_DONE
                                             : PROPOSAL_WAIT;
        if (proposal == PROPOSAL_MADE || proposal == PROPOSAL_ERROR)
            return proposal;
        if (proposal != PROPOSAL_DONE && outcome != PROPOSAL_LATER)
            outcome = proposal;
        turn += !is_visiting || proposal != PROPOSAL_DONE;
    }
    return outcome;
}

enum proposal explore_next(struct workload *workload, struct error *error)
{
    if (!workload->explorers) {
        workload->explorer_count = (workload->width + JOBS_PER_EXPLORER - 1) / JOBS_PER_EXPLORER;
        workload->explorers = xcalloc(workload->explorer_count, sizeof *workload->explorers);
    }
    double start = clock_seconds();
    enum proposal proposal = take_turns(workload, error);
    workload->searching_seconds += clock_seconds() - start;
    return proposal;
}

void explore_close(struct workload *workload)
{
    for (size_t k = 0; workload->explorers && k < workload->explorer_count; k++)
        end_visit(&workload->explorers[k]);
    free(workload->explorers);
    workload->explorers = NULL;
}
