/*
 * Expressions as C, for code that runs without ktune. A number is a `ktune_number` of
 * src/output/export/numbers.inc, whose functions the text calls. They set a variable `bad` where
 * evaluation would fail.
 */
#pragma once

#include "base/expr/expr.h"

/*
 * Expressions must have been through expr_specialize(). For each slot that still varies, `slots`
 * has its C text, in which $ stands for the slot's definition. NULL means the definition alone, and
 * "" that the slot cannot be written in C.
 */
struct c_writer {
    struct strbuf *out;
    const char *const *slots;
};

/* Each returns false if the expression cannot be written in C. Some text may be in `out` then. */
bool expr_write_c_number(const struct c_writer *writer, const struct expr *expr);
bool expr_write_c_truth(const struct c_writer *writer, const struct expr *expr);
bool expr_write_c_membership(const struct c_writer *writer, const struct expr *item,
                             const struct expr *list);

/*
 * For the same numbers in C's own arithmetic, which is several times as quick. It is right while
 * each slot is an integer from 1 to `most`. `slots` has their texts as long longs, or NULL for one
 * that is no integer. The rest starts zeroed.
 */
struct plain_c {
    struct arena *arena;
    const char *const *slots;
    size_t slot_count;
    int64_t most;
    /* Constants that the texts use, and that are to be declared before them, in this order. */
    struct plain_c_local {
        const char *type, *name, *text;
    } * locals;
    size_t local_count;
};

/*
 * The last of `parts`, as a double. Each of the others defines one more slot for those after it.
 * NULL if something could overflow or fail, or is not simple enough.
 */
const char *expr_plain_c(struct plain_c *shared, const struct expr *const *parts, size_t count);

void expr_write_c_integer(struct strbuf *out, int64_t integer); /* as a long long */

/* The items of a list that is written out; for anything else, the expression itself. */
const struct expr *const *expr_items(struct arena *arena, const struct expr *expr, size_t *count);
