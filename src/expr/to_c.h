/*
 * Expressions as C, for code that runs without ktune. All arithmetic is in doubles, which is exact
 * up to 2^53. The text calls the functions of src/export/prelude.inc, and has them set a variable
 * `bad` where evaluation would fail.
 */
#pragma once

#include "expr/expr.h"

/* Each expression is specialized. `slots` has the C text of each slot that still varies, or NULL.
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

/* The items of a list that is written out; for anything else, the expression itself. */
const struct expr *const *expr_items(struct arena *arena, const struct expr *expr, size_t *count);
