/* What an expression can have learnt when only some of its names have values. */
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
 * Expressions that name no open slot, and that stand for all that `expr` takes from the others. If
 * each gives the same value of the same kind, or the same kind of error, under two settings of
 * those slots, then so does `expr`, whatever the open ones come to hold. They tell apart as few
 * settings as they can: for `a + open + b`, the one part is `a + b`. Names with definitions must
 * stay unset.
 */
struct expr_parts expr_known_parts(struct arena *arena, const struct expr *expr,
                                   const struct expr_scope *scope, const struct expr_slot *slots);
