/* References that are the user's own host code: a C function, or a command. */
#pragma once

#include "measure/plan/recipe.h"
#include "measure/steps/contents.h"

/*
 * Runs the check's reference on the starting contents. `outputs` has an array for each argument:
 * those that the caller has created receive what the reference leaves in them, of which it must
 * give at least that argument's `items`.
 */
bool host_reference_run(struct contents *contents, const struct check *check, struct array *outputs,
                        const size_t *items, struct error *error);
