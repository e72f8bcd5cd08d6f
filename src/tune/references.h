/* References on the host may read anything, so only running them tells if they have changed. */
#pragma once

#include "tune/task.h"

/*
 * Sets `*hash` from what they give the baseline of a planned problem: to zero if the spec has none,
 * or the run is told to stop. `link` keeps the worker for the next call; stop it at the end.
 * `reference_cache`, or -1, receives the outputs, so that the device's worker need not compute them
 * again.
 */
bool references_hash(struct link *link, int reference_cache, const struct task_problem *problem,
                     const atomic_int *stop, struct hash *hash, struct error *error);

/*
 * Asks the generators for a configuration, and gives a new object as launch_choices_answers() does.
 * It is NULL if the spec does not take the configuration, or the run is told to stop.
 */
bool references_ask_generators(struct link *link, int reference_cache,
                               const struct task_problem *problem, struct config *config,
                               const atomic_int *stop, json_t **answers, struct error *error);

/* Whether their inputs depend on parameters. The hash then covers the baseline's inputs only. */
bool references_follow_parameters(const struct spec *spec);
