/* The built-in functions. */
#pragma once

#include "base/expr/sequence.h"

enum { FUNCTION_ARGUMENT_LIMIT = 3, FUNCTION_ANY_COUNT = 1 << 30 };

/* A call of a function that has `apply`, with its arguments worked out. */
struct call {
    const struct function *function;
    struct evaluation *evaluation;
    size_t count;
    struct value arguments[FUNCTION_ARGUMENT_LIMIT];
};

/* A function has either `apply`, which gets evaluated arguments, or the lazy `evaluate`. */
struct function {
    const char *name;
    size_t fewest, most; /* arguments */
    struct value (*apply)(const struct call *call);
    node_evaluator *evaluate;
    double (*unary)(double); /* for an `apply` that several functions share */
    double (*binary)(double, double);
    enum op op;           /* tells apart the functions that share an `apply` or `evaluate` */
    bool reads_all_items; /* of its first argument, which is then looped over, not stored */
};

/* Each ends with a row that has no name. */
extern const struct function LIST_FUNCTIONS[], NUMBER_FUNCTIONS[], COMPLEX_FUNCTIONS[];

/* Convert all the arguments to integers, or to reals. */
bool call_integers(const struct call *call, int64_t *integers);
bool call_reals(const struct call *call, double *reals);

bool function_is_range(const struct expr *node);
bool function_read_range(const struct expr *node, struct evaluation *evaluation,
                         struct range *range);
