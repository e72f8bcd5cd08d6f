#include "measure/plan/recipe.h"

#include <inttypes.h>
#include <math.h>

static bool routine_create(struct arena *arena, const struct plan *plan,
                           const struct value *parameters, const struct spec_steps *steps,
                           struct builds *builds, struct routine *routine, struct error *error)
{
    routine->steps = steps;
    return binding_create(arena, plan, parameters, &routine->binding, error) &&
           (routine->kernels = builds_add_steps(arena, builds, &routine->binding, steps, error));
}

static void mark_passed(const struct spec_step *step, void *context)
{
    bool *passed = context;
    for (size_t k = 0; step->kind == STEP_LAUNCH && k < step->launch.arguments.count; k++)
        passed[step->launch.arguments.items[k]] = true;
    if (step->kind == STEP_COPY || step->kind == STEP_SWAP)
        passed[step->from] = passed[step->to] = true;
}

/* Whether a buffer carries data in, as opposed to scratch space or a counter that starts at 0. */
static bool is_input(struct arena *arena, const struct spec *spec,
                     const struct spec_argument *argument)
{
    return argument->kind == ARGUMENT_BUFFER && argument->fill.kind != FILL_NONE &&
           (argument->fill.kind != FILL_EXPRESSION ||
            binding_uses(arena, spec, &argument->fill.formula)[spec->index_slot]);
}

void recipe_mark_shapes(struct arena *arena, const struct spec *spec,
                        const struct spec_steps *steps, size_t validated, bool *shapes)
{
    bool *passed = arena_alloc(arena, spec->argument_count, sizeof *passed);
    spec_steps_visit(steps, mark_passed, passed);
    for (size_t k = 0; !spec->compares_with_baseline && k < spec->declared_argument_count; k++) {
        const struct spec_argument *argument = &spec->arguments[k];
        if (k == validated || ((passed[k] || argument->symbol) && is_input(arena, spec, argument)))
            binding_mark_shape(spec, k, true, shapes);
    }
}

/*
 * The anchor's parameters, except those that shape the inputs or the validated buffer: a reference
 * must work on the same data as the configuration that it judges.
 */
static struct value *reference_parameters(struct arena *arena, const struct routine *tuned,
                                          const struct spec_steps *steps, size_t validated)
{
    const struct plan *plan = tuned->binding.plan;
    const struct spec *spec = plan->spec;
    bool *shapes = arena_alloc(arena, spec->scope.count, sizeof *shapes);
    recipe_mark_shapes(arena, spec, steps, validated, shapes);
    struct value *parameters = arena_alloc(arena, spec->parameter_count, sizeof *parameters);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        size_t slot = spec->parameters[k].slot;
        parameters[k] = shapes[slot] ? tuned->binding.slots[slot] : plan->anchor[k];
    }
    return parameters;
}

/* Two validators that name the same kernel, or the same configuration, share its run. */
static void identify_steps(struct hash *run, const struct spec_steps *steps)
{
    const struct spec_step *first = steps->items;
    if (steps->count != 1 || first->kind != STEP_LAUNCH) {
        hash_add_number(run, steps->count ? first->place.line : 0);
        hash_add_number(run, steps->count ? first->place.column : 0);
        return;
    }
    const struct spec_launch *launch = &first->launch;
    hash_add_number(run, launch->kernel);
    hash_add(run, launch->arguments.items, launch->arguments.count * sizeof(size_t));
    hash_add_text(run, launch->block.text);
    hash_add_text(run, launch->threads.text);
    hash_add_text(run, launch->grid.text);
}

static bool add_device_reference(struct arena *arena, struct recipe *recipe, struct check *check,
                                 struct error *error)
{
    const struct plan *plan = recipe->tuned.binding.plan;
    const struct spec_validator *validator = &check->validator;
    const struct spec_steps *steps = &plan->spec->steps;
    if (validator->reference == REFERENCE_STEPS) {
        steps = arena_copy(arena, &validator->steps, sizeof *steps);
        identify_steps(&check->run, steps);
    }
    struct value *parameters =
        reference_parameters(arena, &recipe->tuned, steps, validator->argument);
    for (size_t given = 0; given < validator->config_count; given++)
        for (size_t k = 0; k < plan->spec->parameter_count; k++)
            if (plan->spec->parameters[k].slot == validator->config[given].slot &&
                !formula_eval(&validator->config[given].formula, recipe->tuned.binding.slots, arena,
                              &parameters[k], error))
                return false;
    for (size_t k = 0; k < plan->spec->parameter_count; k++)
        value_hash(&check->run, parameters[k]);
    for (size_t k = 0; k < recipe->check_count; k++)
        if (hash_equal(recipe->checks[k].run, check->run)) {
            check->reference = recipe->checks[k].reference;
            return true;
        }
    return routine_create(arena, plan, parameters, steps, &recipe->builds, &check->reference,
                          error);
}

/* A function or a command is given every argument. */
static void identify_host_run(struct arena *arena, const struct binding *binding,
                              struct check *check)
{
    const struct spec *spec = binding->spec;
    const struct spec_validator *validator = &check->validator;
    hash_add_text(&check->run, validator->file.path);
    hash_add_text(&check->run, validator->function);
    for (size_t k = 0; k < validator->command.count; k++)
        hash_add_text(&check->run, validator->command.items[k]);
    for (size_t k = 0; k < spec->declared_argument_count; k++) {
        const struct spec_argument *argument = &spec->arguments[k];
        if (argument->kind == ARGUMENT_SCALAR)
            value_hash(&check->run, binding->slots[argument->slot]);
        else if (is_input(arena, spec, argument) || argument->fill.kind == FILL_EXPRESSION)
            hash_add_hash(&check->run, binding->arguments[k].contents);
        else if (argument->kind == ARGUMENT_BUFFER && !binding->arguments[k].elements)
            hash_add_number(&check->run, k);
    }
}

static bool resolve_tolerance(struct arena *arena, const struct binding *binding,
                              const struct formula *formula, double *tolerance, struct error *error)
{
    *tolerance = NAN;
    if (!formula->expr)
        return true;
    if (!formula_real(formula, binding->slots, arena, tolerance, error))
        return false;
    return (*tolerance >= 0 && isfinite(*tolerance)) ||
           place_error(formula->place, error, "a tolerance must be 0 or more, and finite");
}

static bool resolve_count(struct arena *arena, const struct binding *binding, struct check *check,
                          struct error *error)
{
    const struct bound_argument *buffer = &binding->arguments[check->validator.argument];
    const struct formula *formula = &check->validator.count;
    int64_t count = (int64_t)buffer->elements;
    if (formula->expr && !formula_int(formula, binding->slots, arena, &count, error))
        return false;
    if (count < 1 || (size_t)count > buffer->elements)
        return place_error(formula->place, error,
                           "count must be from 1 to the buffer's %zu elements, not %" PRId64,
                           buffer->elements, count);
    check->type = &buffer->type;
    check->items = (size_t)count * type_items_per_element(check->type);
    check->size = (size_t)count * check->type->size;
    return true;
}

static bool add_check(struct arena *arena, struct recipe *recipe,
                      const struct spec_validator *validator, const struct source *c_source,
                      struct error *error)
{
    const struct binding *binding = &recipe->tuned.binding;
    const struct plan *plan = binding->plan;
    if (!binding->arguments[validator->argument].elements)
        return true; /* a null pointer has nothing to check */
    struct check check = {*validator, plan->spec->arguments[validator->argument].name,
                          .c_source = c_source};
    check.is_of_baseline =
        plan->spec->compares_with_baseline && validator->reference == REFERENCE_CONFIG;
    if (!resolve_count(arena, binding, &check, error) ||
        !resolve_tolerance(arena, binding, &validator->rtol, &check.rtol, error) ||
        !resolve_tolerance(arena, binding, &validator->atol, &check.atol, error))
        return false;
    /* Without validators, every revision of the sources shares one baseline output as reference. */
    check.run = plan->spec->compares_with_baseline ? plan->spec->digest : plan->revision;
    hash_add_number(&check.run, validator->reference);
    plan_hash_inputs(&check.run, plan);
    if (validator->reference == REFERENCE_STEPS || validator->reference == REFERENCE_CONFIG) {
        if (!add_device_reference(arena, recipe, &check, error))
            return false;
    } else if (spec_runs_on_host(validator)) {
        identify_host_run(arena, binding, &check);
    } else {
        hash_add_number(&check.run, recipe->check_count);
        binding_hash_inputs(&check.run, binding, &validator->expression, binding->slots);
    }
    check.expected = check.run;
    hash_add_number(&check.expected, validator->argument);
    hash_add_number(&check.expected, check.items);
    type_hash(&check.expected, check.type);
    if (plan->spec->compares_with_baseline)
        hash_add_hash(&check.expected, plan->baseline_revision);
    ARENA_PUSH(arena, recipe->checks, recipe->check_count, check);
    return true;
}

static bool parameters_shape(struct arena *arena, const struct plan *plan, size_t argument)
{
    const struct spec *spec = plan->spec;
    bool *used = arena_alloc(arena, spec->scope.count, sizeof *used);
    binding_mark_shape(spec, argument, false, used);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        size_t slot = spec->parameters[k].slot;
        const struct axis *axis = &plan->problem->axes[k];
        if (used[slot] && (axis->count > 1 || !value_same(axis->values[0], plan->anchor[k])))
            return true;
    }
    return false;
}

/*
 * Sets `has_common_buffers`. Where the baseline is the reference, it also adds a check for each
 * such buffer that may be an output: which of them the baseline writes is only known once it has
 * run.
 */
static bool survey_buffers(struct arena *arena, struct recipe *recipe, struct error *error)
{
    const struct plan *plan = recipe->tuned.binding.plan;
    recipe->has_common_buffers = true;
    for (size_t k = 0; k < plan->spec->declared_argument_count; k++) {
        const struct spec_argument *argument = &plan->spec->arguments[k];
        struct spec_validator validator = {
            .argument = k, .place = argument->place, .reference = REFERENCE_CONFIG};
        if (argument->kind != ARGUMENT_BUFFER)
            continue;
        if (parameters_shape(arena, plan, k))
            recipe->has_common_buffers = false;
        else if (plan->spec->compares_with_baseline && argument->access != ACCESS_READ &&
                 !spec_validates(plan->spec, k) &&
                 !add_check(arena, recipe, &validator, NULL, error))
            return false;
    }
    return true;
}

static bool choose_precision(struct recipe *recipe, struct error *error)
{
    const struct binding *binding = &recipe->tuned.binding;
    bool has_double = binding->plan->device.features & FEATURE_DOUBLE;
    for (size_t k = 0; k < recipe->check_count; k++) {
        const struct check *check = &recipe->checks[k];
        for (size_t lane = 0; lane < check->type->lane_count; lane++) {
            enum number number = check->type->lanes[lane].number;
            if (number == NUMBER_DOUBLE && !has_double)
                return place_error(check->validator.place, error,
                                   "double is not available on %s through %s",
                                   binding->plan->device.name, backend_name(binding->backend));
            if (number == NUMBER_DOUBLE ||
                (!number_is_real(number) && check_loosens_integers(check)))
                recipe->inspects_double = has_double;
        }
    }
    return true;
}

bool recipe_create(struct arena *arena, const struct plan *plan, const struct config *config,
                   struct recipe *recipe, struct error *error)
{
    const struct spec *spec = plan->spec;
    *recipe = (struct recipe){0};
    if (!routine_create(arena, plan, plan_parameters(arena, spec, config),
                        plan->yardstick ? &plan->yardstick->steps : &spec->steps, &recipe->builds,
                        &recipe->tuned, error))
        return false;
    recipe->tuned_build_count = recipe->builds.count;
    for (size_t k = 0; k < spec->validator_count; k++)
        if (!add_check(arena, recipe, &spec->validators[k], &plan->sources->references[k], error))
            return false;
    /* Otherwise a size that rounds down to 0 would win, by doing nothing. */
    if (spec->validator_count && !recipe->check_count)
        return place_error(spec->validators->place, error,
                           "every validated buffer has a size of 0, so no result could be checked");
    if (!survey_buffers(arena, recipe, error) || !choose_precision(recipe, error))
        return false;
    recipe->local_filler = builds_add_local_filler(arena, &recipe->builds, plan);
    builds_add_inspector(arena, &recipe->builds, plan, recipe->inspects_double);
    return true;
}
