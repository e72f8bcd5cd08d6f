/*
 * Has variants tried as any winner is, by an engine at one size: their home. One home does for each
 * combination of the problem's categories and switches, as the variants are validated at every
 * other size anyway.
 */
#include <stdlib.h>

#include "choose/dispatched.h"
#include "choose/size_rules.h"
#include "store/read.h"
#include "tune/driver.h"
#include "tune/workload/state.h"

struct size *vet_home(const struct candidate *candidate, const struct size *like)
{
    for (size_t k = 0; k < candidate->homes.count; k++)
        if (sizes_share_categories(candidate->homes.items[k]->size, like))
            return candidate->homes.items[k]->size;
    return NULL;
}

static bool is_vetted_for(const struct candidate *candidate, const struct size *size)
{
    for (size_t k = 0; k < candidate->homes.count; k++)
        if (hash_equal(candidate->homes.items[k]->size->switches, size->switches))
            return true;
    return false;
}

static void add_home(struct workload *workload, const struct config *config, struct size *home)
{
    struct candidate *candidate = candidate_find(workload, config);
    ARENA_PUSH(&workload->arena, candidate->homes.items, candidate->homes.count,
               cell_find(workload, candidate, home));
}

bool vet_by_database(struct workload *workload, const struct candidates *candidates,
                     struct error *error)
{
    const struct engine_options *first = &workload->open[0]->search.options;
    const char *backend = first->revision.backend, *device = first->revision.device;
    bool ok = true;
    for (size_t k = 0; ok && first->shipping && k < candidates->count; k++) {
        struct candidate *candidate = candidates->items[k];
        struct failures failures = {0};
        ok = !may_ship(candidate) ||
             dispatch_failures(&failures, first->shipping, first->revision.name, backend, device,
                               candidate->config, error);
        if (fallback_reach(&failures, backend, device, candidate->config) == REACH_OWN_PROBLEM ||
            fallback_has_failed_resized(&failures, backend, candidate->config))
            candidate_reject(candidate);
        failures_release(&failures);
    }
    return ok;
}

/* Those of the candidates that have passed at a size, and have no home like it. */
static struct config_list find_due(struct workload *workload, const struct candidates *candidates,
                                   struct size *size)
{
    struct config_list due = {0};
    for (size_t k = 0; k < candidates->count; k++) {
        struct candidate *candidate = candidates->items[k];
        if (may_ship(candidate) && isfinite(cell_find(workload, candidate, size)->cost) &&
            !is_vetted_for(candidate, size))
            config_list_add(&due, candidate->config);
    }
    return due;
}

static bool has_wrong_results(const struct size *size)
{
    for (size_t k = 0; k < size->cells.count; k++)
        if (size->cells.items[k]->outcome.status == STATUS_WRONG_RESULT)
            return true;
    return false;
}

/*
 * The most typical size at which the most are due; NULL if none is. Results that differ from the
 * baseline's may show that to be the wrong one, and an earlier home has verdicts already.
 */
static struct size *choose_home(struct workload *workload, const struct candidates *candidates)
{
    struct size *home = NULL;
    size_t most = 0;
    for (size_t k = 0; k < workload->options.size_count; k++) {
        struct size *size = workload->order[k];
        if (!size->is_fitted)
            continue;
        struct config_list due = find_due(workload, candidates, size);
        bool is_disputed = size->search.options.baseline_is_reference && has_wrong_results(size);
        size_t merit = due.count ? 4 * due.count + 2 * (size_t)is_disputed + size->was_home : 0;
        home = merit > most ? size : home;
        most = merit > most ? merit : most;
        config_list_release(&due);
    }
    return home;
}

struct passing_on {
    struct observer observer, *to;
};

static void pass_on_note(struct observer *observer, const char *text)
{
    struct observer *to = ((struct passing_on *)observer)->to;
    to->note(to, text);
}

static bool run_trials(struct workload *workload, struct size *home, const struct config_list *due,
                       struct error *error)
{
    struct passing_on quiet = {observer_silent(workload->observer->stop), workload->observer};
    struct engine_options options = home->search.options;
    struct engine_state state;
    quiet.observer.note = pass_on_note;
    options.observer = &quiet.observer;
    options.budget = (struct budget){.target = NAN};
    options.searcher = (struct search_options){.searcher = "random"};
    options.only_tries = due;
    bool ok = driver_run(&options, workload->options.scheduler, &state, error);
    if (state.doubts_baseline) {
        workload->troubled = home;
        workload->reason = STOP_BASELINE_IN_DOUBT;
    }
    home->was_home = true;
    return ok;
}

static bool read_verdict(struct workload *workload, struct size *home, const struct config *config,
                         size_t *failed, struct error *error)
{
    struct store *store = home->search.options.store;
    struct candidate *candidate = candidate_find(workload, config);
    struct measurement row;
    bool ok = store_find(store, home->revision, config, &row, error);
    if (ok && row.status != STATUS_OK)
        cells_add_row(workload, home, &row);
    if (ok && row.status == STATUS_OK && !measurement_awaits_trials(&row) &&
        size_verdict_allows(store, home->revision, home->allowed.problem, &row)) {
        add_home(workload, config, home);
    } else if (ok) {
        workload->tries_new_bests |= row.status != STATUS_OK;
        workload->rejected_at = home;
        candidate_reject(candidate);
        ++*failed;
    }
    measurement_release(&row);
    return ok;
}

bool vet_by_trials(struct workload *workload, const struct candidates *candidates, size_t *failed,
                   struct error *error)
{
    bool ok = true;
    *failed = 0;
    for (struct size *home;
         ok && !jobs_are_halted(workload) && (home = choose_home(workload, candidates));) {
        struct config_list due = find_due(workload, candidates, home);
        bool is_tried = home->search.options.trying;
        ok = !is_tried || run_trials(workload, home, &due, error);
        for (size_t k = 0; ok && !jobs_are_halted(workload) && k < due.count; k++)
            if (is_tried)
                ok = read_verdict(workload, home, due.items[k], failed, error);
            else
                add_home(workload, due.items[k], home);
        config_list_release(&due);
    }
    return ok;
}
