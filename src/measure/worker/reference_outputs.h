/* What one run of a reference gives, on the host. Several of a recipe's checks may share a run. */
#pragma once

#include "measure/plan/recipe.h"
#include "measure/steps/contents.h"

struct reference_outputs {
    struct arena arena;
    struct contents *inputs;
    const struct check **checks; /* that the run serves */
    size_t check_count;
    struct array *arrays; /* for each argument; only those that are checked are created */
    size_t *items;        /* for each argument, how many the reference must give */
};

/*
 * For the run that serves the check `first` and maybe later ones. `wanted` has a bool for each
 * argument, or is NULL for all. Release the outputs even if this fails.
 */
bool reference_outputs_create(struct reference_outputs *outputs, struct contents *inputs,
                              const struct recipe *recipe, size_t first, const bool *wanted,
                              struct error *error);
void reference_outputs_release(struct reference_outputs *outputs);

/*
 * The reference cache is a memory file that the coordinator holds open and its workers inherit. A
 * worker that replaces a crashed one finds outputs there, and does not run a slow reference again.
 * The file empties itself when it would pass an eighth of the machine's memory.
 */
bool reference_cache_get(struct reference_outputs *outputs); /* false unless it has them all */
void reference_cache_put(const struct reference_outputs *outputs);

/* Runs a reference that is the user's own host code: a C function, or a command. */
bool host_reference_run(struct reference_outputs *outputs, struct error *error);
