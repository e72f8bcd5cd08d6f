/* The course of a workload's search, and how its budget is shared out. */
#include <string.h>

#include "base/clock.h"
#include "tune/workload/state.h"
#include "tune/yardstick_rounds.h"

/* The panel starts small, while most contenders are soon displaced, and grows with the search. */
enum { FIRST_PANEL = 3 };

/* The leaders are chosen again after so many results. */
enum { RESULTS_PER_UPDATE = 8 };

/* With no budget, the search ends after so many proposals without a gain. */
enum { LEAST_PATIENCE = 200, PATIENCE_PER_VARIANT = 50 };

/*
 * Shares of the time that is left. The search takes the first, or the second if the sizes are
 * listed; the rest goes to the finalists, to further sizes and, the last share, to the trials.
 */
static const double SEARCH_SHARE = 0.65, SEARCH_SHARE_OF_LISTED = 0.85, TRIALS_SHARE = 0.04;

/* Of the whole time, for yardsticks if there are any. */
static const double YARDSTICK_SHARE = 0.06;

/*
 * Once the gains have stopped and this share has passed, further sizes tell more than further
 * configurations. If as much is still left after them, the search goes on.
 */
static const double LEAST_SEARCH_SHARE = 0.3;

/*
 * An interim dispatch is made once the search has run so long, and whenever that time has grown
 * fourfold. It shows early if the leaders fail their trials, and is what an interrupted run leaves.
 */
static const double FIRST_INTERIM_SECONDS = 12, INTERIM_GROWTH = 4;

/*
 * Sizes are added in batches, each a share of those so far, until the rule loses little more at new
 * sizes than at those it knows. Without a time limit there is one batch.
 */
static const double BATCH_SHARE = 0.5, SURE_LOSS = 0.005;

/* By clock_seconds(). They are infinite without a time limit. */
struct deadlines {
    double patience; /* from then on, the search also ends when the gains stop */
    double search, sizes;
};

static double yardstick_seconds(const struct workload *workload)
{
    return workload->has_yardsticks ? YARDSTICK_SHARE * workload->budget.seconds : 0;
}

static double seconds_left(const struct workload *workload)
{
    double spent = clock_seconds() - workload->started_at - workload->unbudgeted_seconds;
    return workload->budget.seconds ? workload->budget.seconds - yardstick_seconds(workload) - spent
                                    : INFINITY;
}

static struct deadlines plan_time(const struct workload *workload, bool may_run_out_of_gains)
{
    double now = clock_seconds(), left = seconds_left(workload);
    bool has_ranges = workload->options.usual_count;
    return (struct deadlines){
        has_ranges && may_run_out_of_gains ? now + LEAST_SEARCH_SHARE * left : INFINITY,
        now + (has_ranges ? SEARCH_SHARE : SEARCH_SHARE_OF_LISTED) * left,
        now + (1 - TRIALS_SHARE) * left,
    };
}

static uint64_t usual_patience(const struct workload *workload)
{
    return LEAST_PATIENCE + PATIENCE_PER_VARIANT * workload->options.most_variants;
}

static bool grow_panel(struct workload *workload, size_t count, struct error *error)
{
    size_t before = workload->panel.count;
    if (!sizes_grow_panel(workload, count, error))
        return false;
    for (size_t k = before; k < workload->panel.count; k++) {
        jobs_want(workload, workload->panel.sizes[k]->baseline);
        jobs_judge_size(workload, workload->panel.sizes[k]);
    }
    return true;
}

static enum stop_reason reason_to_stop(const struct workload *workload, struct deadlines deadlines)
{
    const struct budget *budget = &workload->budget;
    uint64_t patience = budget->patience || clock_seconds() < deadlines.patience
                            ? budget->patience
                            : usual_patience(workload);
    if (jobs_are_overdue(workload, deadlines.search))
        return STOP_TIME;
    return patience && workload->explored - workload->explored_at_gain >= patience ? STOP_NO_GAINS
                                                                                   : STOP_NOT_YET;
}

static enum stop_reason reason_for_no_proposals(const struct workload *workload)
{
    bool is_whole = true, has_target = !isnan(workload->open[0]->search.options.budget.target);
    for (size_t k = 0; k < workload->open_count; k++)
        is_whole &= (double)workload->open[k]->cells.count >=
                    space_size(workload->open[k]->search.options.space).valid;
    return is_whole ? STOP_WHOLE_SPACE : has_target ? STOP_TARGET : STOP_SEARCHER_DONE;
}

/* Under a count of evaluations, comparing may not take so many that little new is found. */
static bool may_compare(const struct workload *workload, bool is_exploring)
{
    enum { COMPARED_PER_EXPLORED = 2 };
    return !workload->budget.evaluations || !is_exploring ||
           workload->compared <= COMPARED_PER_EXPLORED * workload->explored;
}

static bool update(struct workload *workload, bool asks, struct error *error)
{
    double start = clock_seconds();
    size_t most = workload->options.usual_count ? workload->options.usual_count : SIZE_MAX;
    size_t count = FIRST_PANEL + (size_t)sqrt((double)workload->evaluations);
    if (!grow_panel(workload, count < most ? count : most, error))
        return false;
    compare_update(workload, asks);
    workload->reserved = finish_evaluations(workload);
    workload->searching_seconds += clock_seconds() - start;
    return true;
}

/* Explores and compares side by side, until `pause` or until it sets the reason to stop. */
static bool search(struct workload *workload, struct deadlines deadlines, double pause,
                   struct error *error)
{
    enum proposal proposal = PROPOSAL_WAIT;
    uint64_t update_at = 0;
    while (!jobs_are_halted(workload) && clock_seconds() < pause &&
           !(workload->reason = reason_to_stop(workload, deadlines))) {
        bool is_idle = !workload->out.count && proposal != PROPOSAL_MADE,
             asks = !workload->wanted.count && may_compare(workload, proposal != PROPOSAL_DONE);
        if (workload->progress.done >= update_at || (is_idle && proposal != PROPOSAL_LATER)) {
            if (!update(workload, asks, error))
                return false;
            update_at = workload->progress.done + RESULTS_PER_UPDATE + workload->width;
        }
        if (is_idle && !jobs_have_budget(workload)) {
            workload->reason = STOP_EVALUATIONS;
            break;
        }
        jobs_feed(workload);
        bool has_room = workload->exploring < workload->width && jobs_have_budget(workload);
        if ((proposal = has_room ? explore_next(workload, error) : PROPOSAL_WAIT) == PROPOSAL_ERROR)
            return false;
        if (proposal == PROPOSAL_DONE && is_idle && asks && !workload->out.count) {
            size_t before = workload->panel.count;
            if (!grow_panel(workload, before + FIRST_PANEL, error))
                return false;
            if (workload->panel.count == before) {
                workload->reason = reason_for_no_proposals(workload);
                break;
            }
        }
        double seconds = proposal == PROPOSAL_LATER                          ? THINKING_SECONDS
                         : proposal == PROPOSAL_MADE || !workload->out.count ? 0
                                                                             : TICK_SECONDS;
        if (!jobs_wait(workload, seconds, error))
            return false;
    }
    explore_close(workload);
    workload->wanted.count = workload->next_wanted = 0;
    workload->reserved = 0;
    /* The second has the device's speed read, before the results so far choose finalists. */
    return jobs_finish(workload, 0, error) && jobs_finish(workload, deadlines.sizes, error);
}

static bool search_with_interims(struct workload *workload, struct deadlines deadlines,
                                 struct error *error)
{
    bool is_recording = workload->options.scheduler->has_recording, ok = true;
    double start = clock_seconds(),
           seconds = fmax(FIRST_INTERIM_SECONDS, start - workload->started_at);
    for (workload->reason = STOP_NOT_YET; ok && !workload->reason && !jobs_are_halted(workload);
         seconds *= INTERIM_GROWTH) {
        bool has_time = !is_recording && start + 2 * seconds < deadlines.search;
        workload->progress.stage = STAGE_SEARCH;
        ok = search(workload, deadlines, has_time ? start + seconds : INFINITY, error) &&
             (workload->reason || jobs_are_halted(workload) ||
              (finish_fit(workload, true, deadlines.search, error) &&
               finish_store(workload, true, deadlines.search, error)));
    }
    return ok;
}

static bool is_sure(const struct dispatch *dispatch)
{
    if (!dispatch->variant_count)
        return true;
    const struct dispatch_losses *losses = &dispatch->losses[dispatch->variant_count - 1];
    return losses->unseen.mean - losses->measured.mean < SURE_LOSS;
}

static bool finish(struct workload *workload, double deadline, struct error *error)
{
    workload->progress.stage = STAGE_FINAL;
    bool ok = sizes_open_usual(workload, error) && finish_fit(workload, false, deadline, error);
    size_t most = isfinite(deadline) && !workload->budget.evaluations
                      ? SIZE_MAX
                      : (size_t)((1 + BATCH_SHARE) * (double)workload->options.usual_count);
    for (size_t before = 0; ok && !jobs_are_halted(workload) && clock_seconds() < deadline &&
                            before < workload->open_count && workload->open_count < most &&
                            !is_sure(&workload->dispatch);) {
        before = workload->open_count;
        ok = sizes_open_unsure(workload, (size_t)(BATCH_SHARE * (double)before), error) &&
             (before == workload->open_count || finish_fit(workload, false, deadline, error));
    }
    return ok && (jobs_are_halted(workload) || finish_store(workload, false, deadline, error));
}

static bool search_and_finish(struct workload *workload, bool may_run_out_of_gains,
                              struct error *error)
{
    struct deadlines deadlines = plan_time(workload, may_run_out_of_gains);
    return search_with_interims(workload, deadlines, error) &&
           (jobs_are_halted(workload) || finish(workload, deadlines.sizes, error));
}

bool phases_begin(struct workload *workload, struct error *error)
{
    const struct engine_options *first = &workload->open[0]->search.options;
    struct budget *budget = &workload->budget;
    budget->seconds = workload->options.seconds;
    budget->patience = first->budget.patience;
    budget->target = first->budget.target;
    if (!budget->evaluations && !budget->seconds && !budget->patience && isnan(budget->target) &&
        strcmp(first->searcher.searcher, "exhaustive") != 0)
        budget->patience = usual_patience(workload);
    workload->has_yardsticks = yardsticks_runnable(first);
    workload->rng = (struct rng){first->searcher.seed + workload->evaluations};
    /* The evaluations are for each size, so the sizes must be known before they are spent. */
    return (!budget->evaluations || sizes_open_usual(workload, error)) &&
           grow_panel(workload, FIRST_PANEL, error);
}

static bool make_dispatch(struct workload *workload, struct error *error)
{
    if (!search_and_finish(workload, true, error))
        return false;
    if (workload->reason != STOP_NO_GAINS || workload->budget.patience || jobs_are_halted(workload))
        return true;
    workload->reason = STOP_TIME;
    return seconds_left(workload) < LEAST_SEARCH_SHARE * workload->budget.seconds ||
           search_and_finish(workload, false, error);
}

bool phases_run(struct workload *workload, struct error *error)
{
    return make_dispatch(workload, error) &&
           (!workload->stored || workload_time_yardsticks(workload,
                                                          clock_seconds() + seconds_left(workload) +
                                                              yardstick_seconds(workload),
                                                          error));
}
