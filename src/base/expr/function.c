#include "base/expr/function.h"

#include <math.h>
#include <string.h>

#include "base/expr/eval.h"

static const struct function *const TABLES[] = {LIST_FUNCTIONS, NUMBER_FUNCTIONS};

static const struct {
    const char *name;
    double real;
} CONSTANTS[] = {{"pi", M_PI}, {"e", M_E}, {"tau", 2 * M_PI}, {"inf", INFINITY}, {"nan", NAN}};

static const char *without_prefix(const char *name)
{
    static const char PREFIX[] = "math.";
    return strncmp(name, PREFIX, strlen(PREFIX)) == 0 ? name + strlen(PREFIX) : name;
}

static const struct function *find_exactly(const char *name)
{
    for (size_t k = 0; k < COUNT_OF(TABLES); k++)
        for (const struct function *function = TABLES[k]; function->name; function++)
            if (strcmp(function->name, name) == 0)
                return function;
    return NULL;
}

const struct function *function_find(const char *name)
{
    const struct function *function = find_exactly(name);
    return function ? function : find_exactly(without_prefix(name));
}

bool function_find_constant(const char *name, struct value *constant)
{
    for (size_t k = 0; k < COUNT_OF(CONSTANTS); k++)
        if (strcmp(CONSTANTS[k].name, without_prefix(name)) == 0) {
            *constant = value_real(CONSTANTS[k].real);
            return true;
        }
    return false;
}

void function_offer_names(struct suggestion *suggestion)
{
    suggestion->typed = without_prefix(suggestion->typed);
    for (size_t k = 0; k < COUNT_OF(TABLES); k++)
        for (const struct function *function = TABLES[k]; function->name; function++)
            suggestion_offer(suggestion, function->name);
}

void function_offer_constants(struct suggestion *suggestion)
{
    suggestion->typed = without_prefix(suggestion->typed);
    for (size_t k = 0; k < COUNT_OF(CONSTANTS); k++)
        suggestion_offer(suggestion, CONSTANTS[k].name);
}

bool expr_is_builtin(const char *name)
{
    struct value constant;
    return expr_is_keyword(name) || function_find(name) || function_find_constant(name, &constant);
}

struct value function_call(const struct expr *node, struct evaluation *evaluation)
{
    if (node->function->evaluate)
        return node->function->evaluate(node, evaluation);
    struct call call = {.function = node->function, .evaluation = evaluation, .count = node->count};
    if (!eval_operands(node, evaluation, call.arguments))
        return no_value();
    return node->function->apply(&call);
}

bool call_integers(const struct call *call, int64_t *integers)
{
    for (size_t k = 0; k < call->count; k++)
        if (!evaluation_need_int(call->evaluation, call->function->name, call->arguments[k],
                                 &integers[k]))
            return false;
    return true;
}

bool call_reals(const struct call *call, double *reals)
{
    for (size_t k = 0; k < call->count; k++)
        if (!evaluation_need_real(call->evaluation, call->function->name, call->arguments[k],
                                  &reals[k]))
            return false;
    return true;
}
