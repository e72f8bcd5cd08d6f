/* After a merge: one dispatch from those that several databases had for the same workload. */
#pragma once

#include "store/merge.h"

/*
 * `rivals` are all that the databases had. Of those for one name, device and --set, the store has
 * kept the latest. This fits that again, on the merged rows, from all their variants that count.
 */
bool refit_dispatches(struct store *store, const struct kept_dispatches *rivals,
                      struct error *error);
