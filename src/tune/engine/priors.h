/* Priors: what was measured for other problems, devices and revisions, for a searcher to learn
 * from. */
#pragma once

#include "search/space/lookup.h"
#include "tune/engine/engine.h"

/* Sets the searcher's priors from the database, in `arena`. `*rows` counts their results. */
bool priors_find(struct arena *arena, const struct engine_options *options,
                 struct search_options *searcher, size_t *rows, struct error *error);

/* The results of one prior, as points of a space. They live in the arena. */
struct prior_rows {
    struct arena *arena;
    const struct space *space;
    const struct lookup *lookups;
    uint32_t *points;
    double *costs;
    size_t count;
};

struct prior_rows prior_rows_start(struct arena *arena, const struct space *space);
void prior_rows_add(const struct config *config, double cost, void *rows);
