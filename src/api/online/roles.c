#include "api/online/roles.h"

#include "measure/plan/builds.h"

struct uses {
    const struct spec *spec;
    struct role *roles;
    bool *used; /* the slots that decide what is valid, compiled and launched */
};

static void mark(const struct uses *uses, const struct formula *formula)
{
    if (formula->expr)
        expr_mark_names_transitively(formula->expr, uses->used);
}

static void join_groups(const struct uses *uses, size_t a, size_t b)
{
    size_t from = uses->roles[a].swap_group, to = uses->roles[b].swap_group;
    for (size_t k = 0; k < uses->spec->argument_count; k++)
        if (uses->roles[k].swap_group == from)
            uses->roles[k].swap_group = to;
}

static void survey_step(const struct spec_step *step, void *context)
{
    const struct uses *uses = context;
    const struct formula *formulas[] = {&step->queue, &step->condition, &step->launch.block,
                                        &step->launch.threads, &step->launch.grid};
    for (size_t k = 0; k < COUNT_OF(formulas); k++)
        mark(uses, formulas[k]);
    for (size_t k = 0; k < step->assignment_count; k++) {
        const struct spec_assignment *assignment = &step->assignments[k];
        mark(uses, &assignment->formula);
        mark(uses, &assignment->fill.formula);
        if (assignment->slot != SPEC_NONE)
            uses->used[assignment->slot] = true;
    }
    if (step->kind == STEP_SWAP)
        join_groups(uses, step->from, step->to);
}

static void survey_kernel(const struct uses *uses, const struct spec_kernel *kernel)
{
    const struct formula *formulas[] = {&kernel->shared_memory, &kernel->arch, &kernel->cluster,
                                        &kernel->cooperative};
    for (size_t k = 0; k < COUNT_OF(formulas); k++)
        mark(uses, formulas[k]);
    for (size_t k = 0; k < kernel->define_count; k++)
        mark(uses, &kernel->defines[k].formula);
    builds_mark_substituted(uses->spec, kernel->entry, true, uses->used);
}

static void survey_argument(const struct uses *uses, size_t index)
{
    const struct spec_argument *argument = &uses->spec->arguments[index];
    const struct spec_tensor_map *map = &argument->tensor_map;
    const struct formula *formulas[] = {&map->shape, &map->box, &map->strides, &map->swizzle,
                                        &argument->value};
    binding_mark_shape(uses->spec, index, uses->roles[index].kind == ROLE_PRIVATE, uses->used);
    for (size_t k = 0; k < COUNT_OF(formulas); k++)
        mark(uses, formulas[k]);
}

/* The name of a parameter that varies and is among the used slots, or NULL. */
static const char *find_parameter(const struct problem *problem, const bool *used)
{
    for (size_t k = 0; k < problem->spec->parameter_count; k++)
        if (used[problem->spec->parameters[k].slot] && problem->axes[k].count > 1)
            return problem->axes[k].name;
    return NULL;
}

static bool holds_data(const struct spec *spec, size_t argument, const bool *used)
{
    const struct spec_fill *fill = &spec->arguments[argument].fill;
    bool reads_buffers = false;
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        reads_buffers |=
            spec->arguments[k].kind == ARGUMENT_BUFFER && used[spec->arguments[k].slot];
    return reads_buffers || spec_validates(spec, argument) || fill->kind == FILL_RANDOM ||
           fill->kind == FILL_NORMAL || fill->kind == FILL_FILE;
}

static bool assign_buffer(struct arena *arena, const struct problem *problem, size_t index,
                          struct role *role, struct error *error)
{
    const struct spec *spec = problem->spec;
    const struct spec_argument *argument = &spec->arguments[index];
    bool *used = arena_alloc(arena, spec->scope.count, sizeof *used);
    binding_mark_shape(spec, index, true, used);
    const char *parameter = find_parameter(problem, used);
    if (parameter && holds_data(spec, index, used))
        return place_error(argument->place, error,
                           "'%s' depends on the parameter %s, so no buffer of an application's "
                           "suits every configuration; set %s to one value",
                           argument->name, parameter, parameter);
    bool is_needed = argument->fill.kind != FILL_NONE || spec_validates(spec, index) ||
                     spec->compares_with_baseline;
    role->kind = parameter ? ROLE_PRIVATE : is_needed ? ROLE_REQUIRED : ROLE_OPTIONAL;
    return true;
}

static bool is_free_scalar(struct arena *arena, const struct problem *problem,
                           const struct uses *uses, size_t index)
{
    const struct spec *spec = problem->spec;
    const struct spec_argument *argument = &spec->arguments[index];
    if (argument->kind != ARGUMENT_SCALAR || uses->used[argument->slot])
        return false;
    bool *used = binding_uses(arena, spec, &argument->value);
    binding_mark_shape(spec, index, false, used);
    /* One that only repeats a problem value or a parameter is that value. */
    return !used[argument->slot] && !find_parameter(problem, used);
}

static bool check_swaps(const struct binding *baseline, const struct role *roles,
                        struct error *error)
{
    const struct spec_argument *arguments = baseline->plan->spec->arguments;
    for (size_t k = 0; k < baseline->plan->spec->declared_argument_count; k++)
        for (size_t other = 0; other < baseline->plan->spec->declared_argument_count; other++)
            if (roles[k].kind == ROLE_REQUIRED && roles[other].swap_group == roles[k].swap_group &&
                (roles[other].kind == ROLE_PRIVATE ||
                 baseline->arguments[other].size != baseline->arguments[k].size))
                return place_error(arguments[other].place, error,
                                   "'%s' is swapped with the application's '%s', and so must "
                                   "always have the same size",
                                   arguments[other].name, arguments[k].name);
    return true;
}

struct role *roles_assign(struct arena *arena, const struct binding *baseline, struct error *error)
{
    const struct plan *plan = baseline->plan;
    const struct spec *spec = plan->spec;
    struct role *roles = arena_alloc(arena, spec->argument_count, sizeof *roles);
    struct uses uses = {spec, roles, arena_alloc(arena, spec->scope.count, sizeof(bool))};
    for (size_t k = 0; k < spec->argument_count; k++) {
        roles[k].swap_group = k;
        if (spec->arguments[k].is_image || spec->arguments[k].kind == ARGUMENT_SAMPLER) {
            place_error(spec->arguments[k].place, error,
                        "online launches cannot take images or samplers, such as '%s'; tune "
                        "offline, or ask and tell",
                        spec->arguments[k].name);
            return NULL;
        }
        if (spec->arguments[k].kind == ARGUMENT_BUFFER &&
            !assign_buffer(arena, plan->problem, k, &roles[k], error))
            return NULL;
        survey_argument(&uses, k);
    }
    for (size_t k = 0; k < spec->kernel_count; k++)
        survey_kernel(&uses, &spec->kernels[k]);
    for (size_t k = 0; k < spec->constraint_count; k++)
        mark(&uses, &spec->constraints[k]);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        mark(&uses, &spec->parameters[k].values);
        mark(&uses, &spec->parameters[k].when);
    }
    spec_steps_visit(&spec->steps, survey_step, &uses);
    for (size_t k = 0; k < spec->declared_argument_count; k++)
        if (is_free_scalar(arena, plan->problem, &uses, k))
            roles[k].kind = ROLE_SCALAR;
    return check_swaps(baseline, roles, error) ? roles : NULL;
}
