/* Whether the references on the host still give what they did. They may read anything, so they are
 * run. */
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

/* Whether other configurations may give them other inputs, of which that hash then says nothing. */
bool references_follow_parameters(const struct spec *spec);
