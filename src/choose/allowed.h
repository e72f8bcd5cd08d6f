/* What one problem of a spec allows: its constraints, and its parameters' values. */
#pragma once

#include "base/data/config.h"
#include "search/space/lookup.h"

struct allowed {
    const struct problem *problem; /* NULL if the spec has no such problem */
    const struct lookup *lookups;  /* for each parameter */
};

/* `problem` may be NULL. */
struct allowed allowed_for(struct arena *arena, const struct problem *problem);

/* For a problem from problem_near(). The lists that it shares with `near` cannot be asked about. */
struct allowed allowed_near(struct arena *arena, const struct problem *problem,
                            const struct problem *near);

/* The slots that the functions below take. */
const struct value *allowed_bind(struct arena *arena, const struct problem *problem,
                                 const struct config *config);

/* A condition that cannot be worked out does not hold. */
bool allowed_holds(const struct formula *condition, const struct value *slots);

bool allowed_by_constraints(const struct spec *spec, const struct value *slots);

/* Whether the parameter's list has the value, whatever its `when` says. */
bool allowed_lists(struct allowed allowed, size_t parameter, const struct value *slots);

/* Whether a search could give the parameter this value, beside the values of the others. */
bool allowed_offers(struct allowed allowed, size_t parameter, const struct value *slots);

/* A new reference; NULL if the problem has no valid configuration. */
struct config *allowed_baseline(struct allowed allowed);
