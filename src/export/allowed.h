/*
 * Constraints and the values of parameters are no part of a revision, so a stored winner may be one
 * that its spec has since forbidden.
 */
#pragma once

#include "export/winner.h"

/*
 * If `problem`, of the revision's newest run, forbids the winner's row, this puts the best row that
 * it allows in its place, or zeroes it, and tells of that in the winner's warning. A value that no
 * spec of the revision has listed came from --set, and is allowed.
 */
bool allowed_choose(struct store *store, int64_t revision, const struct problem *problem,
                    struct winner *winner, struct error *error);

/*
 * Names the first rule of `newer` that the winner's own spec lacks, such as "the constraint N > 1",
 * for the caller to free; NULL if there is none. Rules are compared as written.
 */
char *allowed_find_missing_rule(const struct winner *winner, const struct spec *newer);
