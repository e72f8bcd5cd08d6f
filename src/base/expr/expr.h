/*
 * The expression language: parse once against a scope of names, then evaluate many times against
 * an array of values, one slot for each name. A parsed expression is immutable, and any number of
 * threads may evaluate it at once.
 */
#pragma once

#include "base/error.h"
#include "base/expr/value.h"

struct expr;

/* The manual states each of these. */
enum {
    EXPR_NESTING_LIMIT = 100,    /* brackets in brackets, and lists in lists */
    EXPR_HEIGHT_LIMIT = 500,     /* operations that each work on the last one's result */
    EXPR_DEPTH_LIMIT = 2000,     /* the same, through all the definitions that are being used */
    EXPR_STEP_LIMIT = 1 << 29,   /* operations and items in one evaluation */
    EXPR_STEPS_PER_ITEM = 256,   /* extra steps for each item of the largest array named */
    EXPR_MEMORY_LIMIT = 1 << 30, /* bytes that one evaluation holds at once */
};

struct expr_name {
    const char *name; /* may hold one dot, as device.name does */
    /*
     * Optional. Where the name's slot is VALUE_UNSET, this is evaluated in its place. It may be
     * filled in after expressions that use the name are parsed. Definitions must form no cycle.
     */
    const struct expr *definition;
};

/* A name's slot is its index. The scope and its names outlive the expressions parsed against it. */
struct expr_scope {
    const struct expr_name *names;
    size_t count;
};

/* On failure, `*error_offset` is the byte of `text` at fault. It and `scope` may be NULL. */
const struct expr *expr_parse(struct arena *arena, const char *text, const struct expr_scope *scope,
                              size_t *error_offset, struct error *error);

const struct expr *expr_constant(struct arena *arena, struct value value);
const struct expr *expr_list(struct arena *arena, const struct expr *const *items, size_t count);

/* Built-in names are keywords, functions and constants. A scope may reuse any but a keyword. */
bool expr_is_builtin(const char *name);
bool expr_is_keyword(const char *name);

/*
 * Text and lists in the result live in `scratch`, or wherever the expression's and the slots' do.
 * Arithmetic allocates nothing. Fails with ERROR_ZERO_DIVISION or ERROR_INPUT.
 */
bool expr_eval(const struct expr *expr, const struct value *slots, struct arena *scratch,
               struct value *result, struct error *error);

/* The same, with `steps` in place of EXPR_STEP_LIMIT. */
bool expr_eval_within(const struct expr *expr, const struct value *slots, int64_t steps,
                      struct arena *scratch, struct value *result, struct error *error);

/*
 * As expr_eval(), for the contents of scalars and buffers: integers may grow to 128 bits, in
 * `scratch`. Elsewhere they must stay in an int64_t, which is all that an exported header has.
 */
bool expr_eval_wide(const struct expr *expr, const struct value *slots, struct arena *scratch,
                    struct value *result, struct error *error);

/*
 * Splits a condition into terms that must all be true: `a and b < c < d` gives `a`, `b < c` and `c
 * < d`. There is at least one. A term may guard a later one, as in `n and 1 / n`, so an error in a
 * term counts only if all the terms before it are true.
 */
const struct expr *const *expr_split(struct arena *arena, const struct expr *expr, size_t *count);

/*
 * Sets `used[slot]` for each name in the expression. The transitive form goes on into definitions,
 * skipping names that are set already.
 */
void expr_mark_names(const struct expr *expr, bool *used);
void expr_mark_names_transitively(const struct expr *expr, bool *used);

/*
 * An equivalent of `expr` that is faster in a loop where only the `varying` slots change: every
 * part that does not depend on them is computed now. A part that fails is kept, and fails when
 * reached.
 */
const struct expr *expr_specialize(struct arena *arena, const struct expr *expr,
                                   const struct value *slots, const bool *varying);
const struct expr *expr_specialize_within(struct arena *arena, const struct expr *expr,
                                          const struct value *slots, const bool *varying,
                                          int64_t steps);
const struct expr *expr_specialize_wide(struct arena *arena, const struct expr *expr,
                                        const struct value *slots, const bool *varying);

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
