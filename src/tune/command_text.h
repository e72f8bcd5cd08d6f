/* Commands that a user can paste into a shell. Each text lives in `arena`, or is the one given. */
#pragma once

#include "tune/task.h"

/* One word, quoted if it must be. */
const char *shell_word(struct arena *arena, const char *word);

/* " --set NAME=VALUE" for each item. */
const char *set_options(struct arena *arena, const struct config *values);

/*
 * Rewrites the message of a failure in a trial, or at another `size`, so that it names those, and
 * gives the `ktune run` command that repeats it. `size` may be NULL. Other rows stay as they are.
 */
void explain_failed_trial(const struct task_problem *problem, const struct config *size,
                          struct measurement *row);

/* As in "m=64 n=127". */
const char *size_text(struct arena *arena, const struct config *size);
