/* When a search is to end. */
#pragma once

#include "tune/observer.h"

/*
 * From the spec's `search`. `extent` is how many configurations the searcher would visit, and
 * `seconds` this problem's share of the time. With no limit at all, a small space is searched
 * whole and a large one until the gains stop.
 */
bool budget_resolve(const struct problem *problem, double valid, double extent, double seconds,
                    struct budget *budget, struct error *error);

/* The course of a search so far, stored evaluations included. Start from `{.best_cost = NAN}`. */
struct tally {
    double best_cost;
    double cost_at_last_gain;
    uint64_t count, since_gain;
};

/* True if it is the best so far. A failure's cost is NAN. */
bool tally_add(struct tally *tally, double cost);

/* Why the search should end now, with proposals still out, or NULL. */
const char *budget_exhausted(const struct budget *budget, const struct tally *tally, bool maximize,
                             double seconds);
