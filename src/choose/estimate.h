/* The estimates of a dispatch: expressions of a problem's numbers that say what a variant costs. */
#pragma once

#include "base/data/config.h"
#include "base/expr/expr.h"

/*
 * Its slots are the positions of the values of `problem`, of which only the names count. It lives
 * in `arena`, and always has a form in C. NULL if the text is damaged.
 */
const struct expr *estimate_parse(struct arena *arena, const char *text,
                                  const struct config *problem, struct error *error);

/* Only the order of a dispatch's estimates means anything. INFINITY if there is no result. */
double estimate_at(const struct expr *estimate, const struct config *problem);

/*
 * What an estimate calls a value of the problem. A recording's column may have any name, so one
 * that an expression could not hold is escaped: `batch size` becomes `_batch_20size`.
 */
const char *estimate_name(struct arena *arena, const char *name);
