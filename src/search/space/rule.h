/* Rules are what a valid point obeys: the spec's constraints, and each parameter's `when`. */
#pragma once

#include "spec/problem.h"

struct rule {
    const struct formula *formula;
    const struct expr *expr; /* the formula, or one term of its `and`, with constants folded */
    size_t when_axis;        /* the axis whose `when` this is; SPEC_NONE for a constraint */
    size_t *axes;            /* the varying ones that it depends on, ascending */
    size_t axis_count;
    bool seeks_error; /* if set, it holds only where evaluation fails, to find such a point */
};

struct rulebook {
    const struct problem *problem;
    const uint32_t *origin; /* a point: the values of the axes that do not vary */
    const bool *varying;
    const struct value *slots; /* the spec's names, with their values at the origin */
    struct rule *rules;        /* every `when`, then the constraints in written order */
    size_t count;
};

/* Copies its arguments. An axis with one value never varies. */
struct rulebook *rulebook_make(struct arena *arena, const struct problem *problem,
                               const uint32_t *origin, const bool *varying);

/* The state that one thread needs to test rules. */
struct rule_tester {
    const struct rulebook *book;
    struct value *slots;
    struct arena scratch;
    bool *erred; /* optional; for each rule, set by any error but a division by zero */
};

struct rule_tester rule_tester_open(const struct rulebook *book, bool *erred);
void rule_tester_close(struct rule_tester *tester);

static inline void rule_tester_bind(struct rule_tester *tester, size_t axis, uint32_t index)
{
    const struct problem *problem = tester->book->problem;
    tester->slots[problem->spec->parameters[axis].slot] = problem->axes[axis].values[index];
}

/* Bind the rule's axes to their values in `point` first. A rule with an error does not hold. */
bool rule_holds(struct rule_tester *tester, const struct rule *rule, const uint32_t *point);

/* Whether this is a `when` whose parameter is at its default, which the `when` always allows. */
static inline bool rule_is_at_default(const struct rulebook *book, const struct rule *rule,
                                      const uint32_t *point)
{
    return rule->when_axis != SPEC_NONE &&
           point[rule->when_axis] == book->problem->axes[rule->when_axis].default_index;
}
