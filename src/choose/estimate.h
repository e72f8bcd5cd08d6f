/*
 * The estimates of a dispatch: expressions of a problem's numbers that say what a variant costs.
 * Definitions may come first, as in `blocks = ceil_div(n, 64); 2.5 + 0.1 * ceil_div(blocks, 132)`.
 */
#pragma once

#include "base/data/config.h"
#include "base/expr/expr.h"

/*
 * Its parts are the definitions and then the cost. All are evaluated, in order. Their slots are the
 * positions of the values of the problem, followed by one for each definition.
 */
struct cost_estimate {
    const struct expr **parts;
    size_t part_count;
};

/*
 * Only the names of the values of `problem` count. The estimate lives in `arena`, and always has a
 * form in C. NULL if the text is damaged.
 */
const struct cost_estimate *estimate_parse(struct arena *arena, const char *text,
                                           const struct config *problem, struct error *error);

/* Only the order of a dispatch's estimates means anything. INFINITY if a part has no result. */
double estimate_at(const struct cost_estimate *estimate, const struct config *problem);

/*
 * What an estimate calls a value of the problem. A recording's column may have any name, so one
 * that an expression could not hold is escaped: `batch size` becomes `_batch_20size`.
 */
const char *estimate_name(struct arena *arena, const char *name);
