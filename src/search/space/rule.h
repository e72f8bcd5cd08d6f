/* What a valid configuration obeys: the spec's constraints, and each parameter's `when`. */
#pragma once

#include "spec/problem.h"

struct rule {
    const struct formula *formula;
    const struct expr *expr; /* it or one term of its `and`, with what does not vary computed */
    size_t when_axis;        /* for a `when`, the axis that it holds at its default; or SPEC_NONE */
    size_t *axes;            /* the varying ones that it depends on, ascending */
    size_t axis_count;
    bool
        seeks_error; /* holds just where the formula fails, to find a configuration that shows it */
};

struct rulebook {
    const struct problem *problem;
    const uint32_t *origin; /* gives the axes that do not vary */
    const bool *varying;
    const struct value *slots; /* bound to the origin */
    struct rule *rules;        /* every `when`, then the constraints in written order */
    size_t count;
};

/* Copies its arguments. An axis with one value never varies. */
struct rulebook *rulebook_make(struct arena *arena, const struct problem *problem,
                               const uint32_t *origin, const bool *varying);

/* One thread's means of testing rules. */
struct judge {
    const struct rulebook *book;
    struct value *slots;
    struct arena scratch;
    bool *erred; /* NULL, or a flag for each rule, set when it fails other than by zero division */
};

struct judge judge_open(const struct rulebook *book, bool *erred);
void judge_close(struct judge *judge);

static inline void judge_bind(struct judge *judge, size_t axis, uint32_t index)
{
    const struct problem *problem = judge->book->problem;
    judge->slots[problem->spec->parameters[axis].slot] = problem->axes[axis].values[index];
}

/* The rule's axes are bound as in `config`. A rule that cannot be evaluated does not hold. */
bool judge_holds(struct judge *judge, const struct rule *rule, const uint32_t *config);

/* Whether this is a `when` that has nothing to forbid, as its parameter is at the default. */
static inline bool rule_is_moot(const struct rulebook *book, const struct rule *rule,
                                const uint32_t *config)
{
    return rule->when_axis != SPEC_NONE &&
           config[rule->when_axis] == book->problem->axes[rule->when_axis].default_index;
}
