/*
 * What the compiler is asked, to show that a suspect has no effect anywhere in a task's spaces.
 *
 *   - In small spaces, whose programs the search has mostly compiled anyway: whether each
 *     configuration gives the same code with another of the suspect's values.
 *   - In others: whether the programs still compile when the suspect's macros are poisoned, so that
 *     expanding one is an error. That is asked for each combination of the parameters that may
 *     decide it. If those are too many, nothing is asked, and the suspect counts as in use.
 */
#pragma once

#include <stdatomic.h>

#include "tune/idle/suspects.h"
#include "tune/local/compile_pool.h"

struct question {
    const struct plan *plan;
    const struct build *builds[2]; /* two to compare; or a poisoned one, and NULL */
};

/* About one suspect. */
struct questions {
    struct question *items;
    size_t count;
    bool has_an_effect; /* or might have, for all that can be told */
    bool has_compiled;  /* some program has, without which nothing is shown */
};

/* An item for each suspect, in their arena. `compiles` is how many the search has made. */
struct questions *questions_prepare(struct suspects *suspects, size_t compiles);

/* It asks no more about a suspect once that shows an effect. False if it has had to give up. */
bool questions_ask(struct questions *questions, size_t count, struct compile_pool *pool,
                   double seconds, const atomic_int *stop);
