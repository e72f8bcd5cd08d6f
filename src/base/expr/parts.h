/*
 * Partial evaluation: the parts of an expression that can be computed while only some of its names
 * have values. Counting a space uses them to merge partial configurations that behave alike.
 */
#pragma once

#include "base/expr/expr.h"

struct expr_slot {
    bool open;    /* it has no value yet */
    bool bounded; /* it only ever holds an integer or a boolean, of at most this magnitude */
    double magnitude;
};

struct expr_parts {
    const struct expr **items;
    size_t count;
};

/*
 * Expressions without open slots that sum up all that `expr` takes from the known slots. For `a +
 * open + b`, the one part is `a + b`. If two settings of the known slots give every part the same
 * value and kind (or kind of error), they give `expr` the same result, whatever the open slots
 * hold. The parts are as coarse as possible. The slots of names with definitions must stay unset.
 */
struct expr_parts expr_known_parts(struct arena *arena, const struct expr *expr,
                                   const struct expr_scope *scope, const struct expr_slot *slots);
