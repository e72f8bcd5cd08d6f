#include "search/space/rule.h"

#include <stdlib.h>

static void add_rule(struct arena *arena, struct rulebook *book, const struct formula *formula,
                     const struct expr *expr, size_t when_axis, const bool *varying_slots)
{
    const struct spec *spec = book->problem->spec;
    struct rule rule = {
        .formula = formula,
        .expr = expr_specialize(arena, expr, book->slots, varying_slots),
        .when_axis = when_axis,
    };
    bool *used = xcalloc(spec->scope.count, sizeof *used);
    expr_mark_names_transitively(rule.expr, used);
    for (size_t axis = 0; axis < spec->parameter_count; axis++)
        if (book->varying[axis] && (axis == when_axis || used[spec->parameters[axis].slot]))
            ARENA_PUSH(arena, rule.axes, rule.axis_count, axis);
    free(used);
    ARENA_PUSH(arena, book->rules, book->count, rule);
}

struct rulebook *rulebook_make(struct arena *arena, const struct problem *problem,
                               const uint32_t *origin, const bool *varying)
{
    const struct spec *spec = problem->spec;
    size_t axis_count = spec->parameter_count;
    struct value *values = arena_alloc(arena, axis_count, sizeof *values);
    bool *varying_axes = arena_alloc(arena, axis_count, sizeof *varying_axes);
    bool *varying_slots = arena_alloc(arena, spec->scope.count, sizeof *varying_slots);
    for (size_t axis = 0; axis < axis_count; axis++) {
        values[axis] = problem->axes[axis].values[origin[axis]];
        varying_axes[axis] = varying[axis] && problem->axes[axis].count > 1;
        varying_slots[spec->parameters[axis].slot] = varying_axes[axis];
    }

    struct rulebook *book = arena_alloc(arena, 1, sizeof *book);
    book->problem = problem;
    book->origin = arena_copy(arena, origin, axis_count * sizeof *origin);
    book->varying = varying_axes;
    book->slots = problem_bind(arena, problem, values);
    for (size_t axis = 0; axis < axis_count; axis++) {
        const struct formula *when = &spec->parameters[axis].when;
        if (when->expr && problem->axes[axis].count > 1)
            add_rule(arena, book, when, when->expr, axis, varying_slots);
    }
    for (size_t k = 0; k < spec->constraint_count; k++) {
        size_t count;
        const struct expr *const *terms = expr_split(arena, spec->constraints[k].expr, &count);
        for (size_t term = 0; term < count; term++)
            add_rule(arena, book, &spec->constraints[k], terms[term], SPEC_NONE, varying_slots);
    }
    return book;
}

struct rule_tester rule_tester_open(const struct rulebook *book, bool *erred)
{
    size_t size = book->problem->spec->scope.count * sizeof *book->slots;
    return (struct rule_tester){.book = book, .slots = xmemdup(book->slots, size), .erred = erred};
}

void rule_tester_close(struct rule_tester *tester)
{
    free(tester->slots);
    arena_release(&tester->scratch);
}

bool rule_holds(struct rule_tester *tester, const struct rule *rule, const uint32_t *point)
{
    if (rule_is_at_default(tester->book, rule, point))
        return !rule->seeks_error;
    struct value value;
    struct error error;
    bool evaluated = expr_eval(rule->expr, tester->slots, &tester->scratch, &value, &error);
    bool holds = evaluated && value_truth(value);
    bool erred = !evaluated && error.kind != ERROR_ZERO_DIVISION;
    if (tester->scratch.newest)
        arena_reset(&tester->scratch);
    if (erred && tester->erred)
        tester->erred[rule - tester->book->rules] = true;
    return rule->seeks_error ? erred : holds;
}
