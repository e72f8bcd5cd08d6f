/* What one run of a reference gives, on the host. Several of a recipe's checks may share a run. */
#pragma once

#include "base/data/array.h"
#include "measure/plan/recipe.h"

struct reference_outputs {
    struct arena arena;
    size_t argument_count;
    struct array *arrays; /* for each argument; only those that are checked are created */
    size_t *items;        /* for each argument, how many the reference must give */
    bool *serves;         /* for each check, whether it is one of this run's */
};

/*
 * For the run that serves the check `first` and maybe later ones. `wanted` has a bool for each
 * argument, or is NULL for all. Release the outputs even if this fails.
 */
bool reference_outputs_create(struct reference_outputs *outputs, const struct recipe *recipe,
                              size_t first, const bool *wanted, struct error *error);
void reference_outputs_release(struct reference_outputs *outputs);

/* The bytes that one check compares. */
size_t reference_outputs_size(const struct recipe *recipe, const struct check *check);

/*
 * Where the baseline is the reference, a recipe's keys of expected outputs are the same for every
 * problem and every version of the sources. This adds the revision whose baseline is meant.
 */
void reference_outputs_qualify_keys(struct recipe *recipe, struct hash baseline_revision);
