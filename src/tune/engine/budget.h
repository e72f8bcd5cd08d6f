/* When a search is to end, and why it did. */
#pragma once

#include "search/search.h"

/* Each limit is 0, or NAN for the target, where there is none. */
struct budget {
    uint64_t evaluations;
    uint64_t patience; /* evaluations in a row without a gain */
    double seconds, target;
    /* budget_complete() sets these. */
    bool whole;            /* nothing will stop the search short of the whole space */
    bool until_gains_stop; /* there is no limit, and the searcher judges when to end */
};

/*
 * With no limit at all, a small space is searched whole, and a large one until the gains stop.
 * `extent` is how many configurations the searcher would visit, which with groups is not `valid`.
 */
void budget_complete(struct budget *budget, const struct search_options *searcher, double valid,
                     double extent);

/* The course of a search so far, stored evaluations included. Start from `{.best_cost = NAN}`. */
struct tally {
    double best_cost;
    double cost_at_last_gain;
    uint64_t count, since_gain;
};

/* True if it is the best so far. A failure's cost is NAN. */
bool tally_add(struct tally *tally, double cost);

enum stop_reason {
    STOP_NOT_YET,
    STOP_TARGET,
    STOP_NO_GAINS,
    STOP_TIME,
    STOP_EVALUATIONS,
    STOP_SEARCHER_DONE,
    STOP_WHOLE_SPACE,
    STOP_NO_REFERENCE,
    STOP_BASELINE_IN_DOUBT,
    STOP_SIZE_FAILS,
    STOP_INTERRUPTED,
    STOP_ERROR,
};

/* It continues "stopped because". */
const char *stop_reason_text(enum stop_reason reason);

/* Why the search should end now, even with proposals still out. */
enum stop_reason budget_exhausted(const struct budget *budget, const struct tally *tally,
                                  bool maximize, double seconds);
