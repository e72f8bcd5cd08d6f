/* What was measured under a revision's name for other problems, devices and revisions. */
#pragma once

#include "store/store.h"

struct relative {
    int64_t revision;
    bool same_problem, same_device, same_objective;
};

/* Up to `limit` that have a result, never `present` itself: the most alike first, then the newest.
 */
bool store_relatives(struct store *store, const struct store_revision *present, size_t limit,
                     struct relative *relatives, size_t *count, struct error *error);

/*
 * Visits at most `limit` configurations: the best few, and an arbitrary but repeatable sample of
 * the rest. The cost is the time unless the objective is the same, and NAN for a failure.
 */
bool store_visit_relative(struct store *store, const struct relative *relative, size_t limit,
                          void (*visit)(const struct config *config, double cost, void *context),
                          void *context, struct error *error);
