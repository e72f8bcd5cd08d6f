/* Whether a verdict on other sizes still holds. The spec's rules chose the sizes that were tried.
 */
#pragma once

#include "spec/problem.h"
#include "store/verdict.h"

/* A new array that stands for the constraints, lists and conditions that depend on the problem. */
json_t *size_rules(const struct problem *problem);

/* Whether some parameter's list or condition is among them. */
bool size_rules_have_parameters(const struct problem *problem);

/* Whether trying other sizes again could give another verdict. */
bool size_verdict_is_due(const struct size_verdict *sizes, const struct problem *problem);

/*
 * Whether a row may be handed out for other problems. It must not have failed at another size. If
 * it needs trials, it must have been tried there, and under no rule that the spec has dropped
 * since.
 */
bool size_verdict_allows(struct store *store, int64_t revision, const struct problem *problem,
                         const struct measurement *row);
