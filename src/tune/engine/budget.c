#include "tune/engine/budget.h"

#include <math.h>
#include <string.h>

enum { SMALL_SPACE = 500, DEFAULT_PATIENCE = 200 };

/* A smaller improvement is within the noise, and does not renew patience. */
static const double LEAST_GAIN = 0.005;

void budget_complete(struct budget *budget, const struct search_options *searcher, double valid,
                     double extent)
{
    if (budget->patience || budget->seconds || !isnan(budget->target))
        return;
    if (budget->evaluations)
        budget->whole = (double)budget->evaluations >= valid;
    else if (extent <= SMALL_SPACE || strcmp(searcher->searcher, "exhaustive") == 0)
        budget->whole = true;
    else if (strcmp(searcher->searcher, "auto") == 0 && !searcher->group_count)
        budget->until_gains_stop = true;
    else
        budget->patience = DEFAULT_PATIENCE;
    budget->whole &= !searcher->command.words.count; /* a user's program may end when it likes */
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

enum stop_reason budget_exhausted(const struct budget *budget, const struct tally *tally,
                                  bool maximize, double seconds)
{
    if (tally->best_cost <= (maximize ? -budget->target : budget->target))
        return STOP_TARGET;
    if (budget->patience && tally->since_gain >= budget->patience)
        return STOP_NO_GAINS;
    return budget->seconds && seconds >= budget->seconds ? STOP_TIME : STOP_NOT_YET;
}

const char *stop_reason_text(enum stop_reason reason)
{
    static const char NO_REFERENCE[] = "the baseline failed, and without validators it is the only "
                                       "reference; mend it, change the defaults, or add validators";
    static const char IN_DOUBT[] = "the baseline disagrees with configurations that agree among "
                                   "themselves; add validators, or change the defaults";
    static const char *const TEXTS[] = {
        [STOP_TARGET] = "the target is reached",
        [STOP_NO_GAINS] = "the gains have stopped",
        [STOP_TIME] = "the time is up",
        [STOP_EVALUATIONS] = "the evaluations are used up",
        [STOP_SEARCHER_DONE] = "the searcher has no more to try",
        [STOP_WHOLE_SPACE] = "the whole space is measured",
        [STOP_NO_REFERENCE] = NO_REFERENCE,
        [STOP_BASELINE_IN_DOUBT] = IN_DOUBT,
        [STOP_SIZE_FAILS] = "at one size, all fails that passes at the others",
        [STOP_INTERRUPTED] = "it was interrupted",
        [STOP_ERROR] = "of an error",
    };
    return TEXTS[reason];
}
