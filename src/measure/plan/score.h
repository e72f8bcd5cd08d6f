/* A spec's metrics and objectives, computed from what was measured, and as the store gets them. */
#pragma once

#include "spec/problem.h"
#include "store/store.h"

/*
 * Sets `metrics`, and corrects `objective` and `costs` for drift. A formula that fails gives no
 * value, and no error.
 */
void score_measurement(const struct problem *problem, struct measurement *measurement);

/* Whether at this time it would cost more than `best_cost`, even were the time out by `factor`. */
bool score_loses(const struct problem *problem, const struct config *config, const json_t *observed,
                 double time_ms, double factor, double best_cost);

/* Fails if the first objective is not a number, even for a made-up measurement. */
bool score_check(const struct problem *problem, const struct config *config, struct error *error);

/* Changes whenever a metric's or an objective's value may. */
struct hash score_digest(const struct spec *spec);

/*
 * Sets what the spec tells of a revision: its problem, columns and scoring, and its name unless
 * it has one.
 */
void revision_describe(struct arena *arena, const struct problem *problem,
                       struct store_revision *revision);
void revision_release(struct store_revision *revision);
