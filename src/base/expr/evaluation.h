/*
 * The state of one evaluation, and the limits on its work and memory. Inside this folder, a
 * function that returns a value reports failure by filling `error` and returning VALUE_UNSET. That
 * is faster than an output parameter, because the result stays in registers.
 */
#pragma once

#include "base/expr/expr.h"

/* The item that a comprehension's `for` has reached. */
struct binding {
    struct value item;
    const struct binding *outer;
};

/* Memory that is freed after each iteration of a loop. */
struct temporaries {
    struct arena arena;
    struct temporaries *outer;
};

struct evaluation {
    const struct value *slots;
    const struct expr *root;
    struct error *error;
    struct arena *results;           /* the caller's */
    size_t held_before;              /* by `results`, at the start */
    struct temporaries *temporaries; /* of the innermost loop */
    const struct binding *bindings;
    int64_t steps_left;
    unsigned depth;
    bool is_wide;         /* see expr_eval_wide() */
    bool has_array_steps; /* EXPR_STEPS_PER_ITEM have been granted */
};

static inline struct evaluation evaluation_start(const struct expr *root, const struct value *slots,
                                                 int64_t steps, struct arena *results,
                                                 struct error *error)
{
    return (struct evaluation){
        .slots = slots,
        .root = root,
        .error = error,
        .results = results,
        .held_before = results ? results->held : 0,
        .steps_left = steps,
    };
}

static inline struct value no_value(void)
{
    return (struct value){VALUE_UNSET, .integer = 0};
}

static inline bool failed(struct value value)
{
    return __builtin_expect(value.kind == VALUE_UNSET, 0);
}

/* Both set an ERROR_INPUT. The first evaluates to VALUE_UNSET, and the second to false. */
#define evaluation_fail(evaluation, ...)                                                           \
    (error_format((evaluation)->error, ERROR_INPUT, __VA_ARGS__), no_value())
#define evaluation_refuse(evaluation, ...) error_set((evaluation)->error, ERROR_INPUT, __VA_ARGS__)

/* Where new text and lists go. */
static inline struct arena *evaluation_scratch(struct evaluation *evaluation)
{
    return evaluation->temporaries ? &evaluation->temporaries->arena : evaluation->results;
}

bool evaluation_find_more_steps(struct evaluation *evaluation);

static inline bool evaluation_spend(struct evaluation *evaluation, int64_t steps)
{
    evaluation->steps_left -= steps;
    return evaluation->steps_left >= 0 || evaluation_find_more_steps(evaluation);
}

/* Charges the steps for visiting all items of `value`. Fails if it is too large or too deep. */
bool evaluation_spend_on(struct evaluation *evaluation, struct value value);
bool evaluation_measure(struct evaluation *evaluation, struct value value, int64_t *size);

/* After success, the caller takes `levels` off `depth` again. */
bool evaluation_descend(struct evaluation *evaluation, unsigned levels);

bool evaluation_allows_count(struct evaluation *evaluation, uint64_t count);
bool evaluation_has_room(struct evaluation *evaluation, size_t bytes);

/* Each gives zeroed memory, or NULL past a limit. */
struct value *evaluation_new_items(struct evaluation *evaluation, struct arena *arena,
                                   uint64_t count);
char *evaluation_new_text(struct evaluation *evaluation, uint64_t length);

/* Copies a value that must outlive the present iteration of a loop into `arena`. */
struct value evaluation_keep(struct evaluation *evaluation, struct arena *arena,
                             struct value value);

/* `user` names what needs the number, for the message. */
bool evaluation_need_int(struct evaluation *evaluation, const char *user, struct value value,
                         int64_t *integer);
bool evaluation_need_real(struct evaluation *evaluation, const char *user, struct value value,
                          double *real);
