#include "choose/allowed.h"

#include "measure/plan/plan.h"
#include "search/space/space.h"

struct allowed allowed_near(struct arena *arena, const struct problem *problem,
                            const struct problem *near)
{
    size_t count = problem ? problem->spec->parameter_count : 0;
    struct lookup *lookups = arena_alloc(arena, count, sizeof *lookups);
    for (size_t k = 0; k < count; k++)
        if (!near || near->axes[k].values != problem->axes[k].values)
            lookups[k] = lookup_make(arena, &problem->axes[k]);
    return (struct allowed){problem, lookups};
}

struct allowed allowed_for(struct arena *arena, const struct problem *problem)
{
    return allowed_near(arena, problem, NULL);
}

const struct value *allowed_bind(struct arena *arena, const struct problem *problem,
                                 const struct config *config)
{
    return problem_bind(arena, problem, plan_parameters(arena, problem->spec, config));
}

bool allowed_holds(const struct formula *condition, const struct value *slots)
{
    struct arena arena = {0};
    struct error rejected;
    bool truth;
    bool holds =
        !condition->expr || (formula_truth(condition, slots, &arena, &truth, &rejected) && truth);
    arena_release(&arena);
    return holds;
}

bool allowed_by_constraints(const struct spec *spec, const struct value *slots)
{
    for (size_t k = 0; k < spec->constraint_count; k++)
        if (!allowed_holds(&spec->constraints[k], slots))
            return false;
    return true;
}

bool allowed_lists(struct allowed allowed, size_t parameter, const struct value *slots)
{
    uint32_t index;
    return lookup_find(&allowed.lookups[parameter],
                       slots[allowed.problem->spec->parameters[parameter].slot], &index);
}

bool allowed_offers(struct allowed allowed, size_t parameter, const struct value *slots)
{
    const struct spec_parameter *written = &allowed.problem->spec->parameters[parameter];
    uint32_t index;
    return lookup_find(&allowed.lookups[parameter], slots[written->slot], &index) &&
           (index == allowed.problem->axes[parameter].default_index ||
            allowed_holds(&written->when, slots));
}

/* The defaults usually are valid, which spares building the space. */
struct config *allowed_baseline(struct allowed allowed)
{
    const struct problem *problem = allowed.problem;
    size_t count = problem->spec->parameter_count;
    for (size_t k = 0; k < count; k++)
        if (!problem->axes[k].count)
            return NULL;
    struct arena arena = {0};
    uint32_t *point = arena_alloc(&arena, count, sizeof *point);
    for (size_t k = 0; k < count; k++)
        point[k] = (uint32_t)problem->axes[k].default_index;
    struct config *config = axes_config(problem->axes, count, point);
    if (!allowed_by_constraints(problem->spec, allowed_bind(&arena, problem, config))) {
        struct error is_empty;
        struct space *space = space_build(problem, &is_empty);
        config_release(config);
        config = NULL;
        if (space) {
            space_baseline(space, point);
            config = space_to_config(space, point);
            space_free(space);
        }
    }
    arena_release(&arena);
    return config;
}
