#include "tune/search_hints.h"

#include <math.h>

static bool evaluate(struct search_hints *hints, const struct formula *formula,
                     const uint32_t *point, struct value *value)
{
    const struct spec *spec = hints->problem->spec;
    for (size_t k = 0; k < spec->parameter_count; k++)
        hints->slots[spec->parameters[k].slot] = hints->problem->axes[k].values[point[k]];
    arena_reset(&hints->scratch);
    struct error ignored;
    return expr_eval(formula->expr, hints->slots, &hints->scratch, value, &ignored);
}

static double estimate_cost(void *context, const uint32_t *point)
{
    struct search_hints *hints = context;
    struct value value;
    double cost;
    bool known = evaluate(hints, &hints->problem->spec->search.model, point, &value) &&
                 value_as_real(value, &cost);
    return known ? cost : NAN;
}

static bool find_extents(void *context, const uint32_t *point, double extents[3])
{
    struct search_hints *hints = context;
    struct value value;
    if (!evaluate(hints, hints->block, point, &value))
        return false;
    const struct value *items = value.kind == VALUE_LIST ? value.list->items : &value;
    size_t count = value.kind == VALUE_LIST ? value.list->count : 1;
    for (size_t k = 0; k < 3; k++) {
        extents[k] = 1;
        if (k < count && !(value_as_real(items[k], &extents[k]) && extents[k] >= 1))
            return false;
    }
    return true;
}

struct block_choice {
    struct search_hints *hints;
    size_t parameters; /* that the chosen block depends on */
};

/* The main kernel is taken to be the timed one whose block the most parameters shape. */
static void consider_block(const struct spec_step *step, void *context)
{
    struct block_choice *choice = context;
    struct search_hints *hints = choice->hints;
    const struct spec *spec = hints->problem->spec;
    if (step->kind != STEP_LAUNCH || !step->timed || !step->launch.block.expr)
        return;
    bool *used = arena_alloc(&hints->scratch, spec->scope.count, sizeof *used);
    expr_mark_names_transitively(step->launch.block.expr, used);
    size_t parameters = 0;
    for (size_t k = 0; k < spec->parameter_count; k++)
        parameters += used[spec->parameters[k].slot] && hints->problem->axes[k].count > 1;
    if (parameters > choice->parameters) {
        choice->parameters = parameters;
        hints->block = &step->launch.block;
    }
}

bool search_hints_give(struct search_hints *hints, const struct space *space,
                       struct search_options *options, struct error *error)
{
    const struct spec *spec = hints->problem->spec;
    spec_steps_visit(&spec->steps, consider_block, &(struct block_choice){hints, 0});
    if (!hints->block && !spec->search.model.expr)
        return true;
    uint32_t *baseline = arena_alloc(&hints->arena, spec->parameter_count, sizeof *baseline);
    struct value *values = arena_alloc(&hints->arena, spec->parameter_count, sizeof *values);
    space_baseline(space, baseline);
    space_values(space, baseline, values);
    hints->slots = problem_bind(&hints->arena, hints->problem, values);
    if (hints->block)
        options->block = (struct search_block){find_extents, hints};
    if (!spec->search.model.expr)
        return true;
    options->model = (struct search_model){estimate_cost, hints};
    double cost;
    return formula_real(&spec->search.model, hints->slots, &hints->scratch, &cost, error) ||
           error->kind == ERROR_ZERO_DIVISION;
}

void search_hints_release(struct search_hints *hints)
{
    arena_release(&hints->arena);
    arena_release(&hints->scratch);
}
