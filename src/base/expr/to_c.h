/*
 * Expressions as C, for code that runs without ktune. A number is a `ktune_number` of
 * src/output/export/numbers.inc, whose functions the text calls. They set a variable `bad` where
 * evaluation would fail.
 */
#pragma once

#include "base/expr/expr.h"

/*
 * Each expression is specialized. For each slot that still varies, `slots` has C text in which $
 * stands for the slot's definition; NULL for just that definition; or "" if it has no form in C.
 */
struct c_writer {
    struct strbuf *out;
    const char *const *slots;
};

/* Each is false, with some text written, for what has no such simple form. */
bool expr_write_c_number(const struct c_writer *writer, const struct expr *expr);
bool expr_write_c_truth(const struct c_writer *writer, const struct expr *expr);
bool expr_write_c_membership(const struct c_writer *writer, const struct expr *item,
                             const struct expr *list);

void expr_write_c_integer(struct strbuf *out, int64_t integer); /* as a long long */

/* The items of a list that is written out; for anything else, the expression itself. */
const struct expr *const *expr_items(struct arena *arena, const struct expr *expr, size_t *count);
