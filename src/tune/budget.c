#include "tune/budget.h"

#include <math.h>
#include <string.h>

enum { SMALL_SPACE = 500, DEFAULT_PATIENCE = 200 };

/* A smaller improvement is within the noise, and does not renew patience. */
static const double LEAST_GAIN = 0.005;

static bool resolve_count(const struct problem *problem, const struct formula *formula,
                          const char *key, double scale, uint64_t *count, struct error *error)
{
    if (!formula->expr)
        return true;
    struct arena arena = {0};
    double real;
    bool ok = formula_real(formula, problem->slots, &arena, &real, error);
    arena_release(&arena);
    if (ok && !(real > 0 && (scale || real == floor(real))))
        return place_error(formula->place, error, "%s must be a positive whole number%s", key,
                           strcmp(key, "patience") == 0 ? "" : ", or a share such as 5%");
    /* 7% of 100 must not become 8 through a rounding error. */
    if (ok)
        *count = (uint64_t)fmin(ceil(scale ? real * scale * (1 - 1e-12) : real), 0x1p63);
    return ok;
}

bool budget_resolve(const struct problem *problem, double valid, double extent, double seconds,
                    struct budget *budget, struct error *error)
{
    const struct spec_search *search = &problem->spec->search;
    *budget = (struct budget){.seconds = seconds, .target = NAN};
    struct arena arena = {0};
    bool ok =
        resolve_count(problem, &search->evaluations, "evaluations",
                      search->evaluations_are_share ? valid : 0, &budget->evaluations, error) &&
        resolve_count(problem, &search->patience, "patience", 0, &budget->patience, error) &&
        (!search->target.expr ||
         formula_real(&search->target, problem->slots, &arena, &budget->target, error));
    arena_release(&arena);
    bool may_stop_early = budget->patience || budget->seconds || !isnan(budget->target);
    if (!may_stop_early && budget->evaluations)
        budget->whole = (double)budget->evaluations >= valid;
    else if (!may_stop_early &&
             (extent <= SMALL_SPACE || strcmp(search->searcher, "exhaustive") == 0))
        budget->whole = true;
    else if (!may_stop_early && strcmp(search->searcher, "auto") == 0 &&
             !problem->spec->group_count)
        budget->until_gains_stop = true;
    else if (!may_stop_early)
        budget->patience = DEFAULT_PATIENCE;
    budget->whole &= !search->command.count; /* a user's program may end when it likes */
    return ok;
}

bool tally_add(struct tally *tally, double cost)
{
    bool first = isnan(tally->best_cost), best = !isnan(cost) && (first || cost < tally->best_cost);
    tally->count++;
    tally->since_gain++;
    if (best && (first || tally->cost_at_last_gain - cost > LEAST_GAIN * fabs(cost))) {
        tally->cost_at_last_gain = cost;
        tally->since_gain = 0;
    }
    if (best)
        tally->best_cost = cost;
    return best;
}

const char *budget_exhausted(const struct budget *budget, const struct tally *tally, bool maximize,
                             double seconds)
{
    if (tally->best_cost <= (maximize ? -budget->target : budget->target))
        return "the target is reached";
    if (budget->patience && tally->since_gain >= budget->patience)
        return "the gains have stopped";
    if (budget->seconds && seconds >= budget->seconds)
        return "the time is up";
    return NULL;
}
