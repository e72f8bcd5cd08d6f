/*
 * Which revisions pruning must keep, so that the rule for shipping and `ktune check` answer as
 * before. The rule is asked with each form that a spec is known in: on the disk, as it was last
 * used, and on each git branch. The reasons are for users to read.
 */
#pragma once

#include "choose/shipping.h"

/*
 * Tells `pruned`, which is between store_prune_begin() and store_prune(), of one name, or of all if
 * that is NULL. The shipping has another store of the same database, the one at `path`, as judging
 * may score rows again.
 */
bool needed_keep(struct shipping *shipping, const char *name, const char *path,
                 struct store *pruned, struct error *error);
