/*
 * The steps are followed as far as that is possible with no device. What a `read` gives is unknown,
 * and so is all that depends on it. A formula that fails is left for the run to report.
 */
#include "measure/plan/variants.h"

#include <sys/param.h>

#include "device/variant.h"
#include "measure/plan/geometry.h"

/* Of all loops together. This is done for every configuration, and so must be quick. */
enum { TURN_LIMIT = 128 };

struct walk {
    struct arena *arena, scratch;
    struct builds *builds;
    const struct built_kernel *kernels;
    const struct binding *binding;
    struct value *slots;
    bool *unknown; /* for each slot */
    size_t turns;
    struct error ignored;
};

static struct hash variant_key(const struct program_variant *variant)
{
    struct hash key = {0};
    kernel_variant_hash(&key, &variant->choices);
    hash_add(&key, variant->block, sizeof variant->block);
    hash_add(&key, variant->work, sizeof variant->work);
    hash_add_number(&key, variant->dimensions);
    return key;
}

static void add_variant(struct arena *arena, struct build *build, struct program_variant variant)
{
    struct program_variant *variants = (struct program_variant *)build->program.variants;
    struct hash key = variant_key(&variant);
    for (size_t k = 0; k < build->program.variant_count; k++)
        if (hash_equal(variant_key(&variants[k]), key))
            return;
    ARENA_PUSH(arena, variants, build->program.variant_count, variant);
    build->program.variants = variants;
    hash_add_hash(&build->key, key);
}

static bool is_known(struct walk *walk, const struct formula *formula)
{
    const struct spec *spec = walk->binding->spec;
    return !formula->expr ||
           !binding_share_a_slot(spec, binding_uses(&walk->scratch, spec, formula), walk->unknown);
}

static bool evaluate(struct walk *walk, const struct formula *formula, struct value *value)
{
    return is_known(walk, formula) &&
           formula_eval(formula, walk->slots, &walk->scratch, value, &walk->ignored);
}

static bool foresee_choices(struct walk *walk, const struct spec_kernel *kernel,
                            struct kernel_variant *choices)
{
    struct specialization *constants =
        arena_alloc(walk->arena, kernel->specialization_count, sizeof *constants);
    for (size_t k = 0; k < kernel->specialization_count; k++) {
        constants[k].id = kernel->specialization[k].id;
        if (!evaluate(walk, &kernel->specialization[k].formula, &constants[k].value) ||
            constants[k].value.kind >= VALUE_TEXT)
            return false;
    }
    int64_t size = 0;
    if (kernel->subgroup_size.expr &&
        !(is_known(walk, &kernel->subgroup_size) &&
          formula_int(&kernel->subgroup_size, walk->slots, &walk->scratch, &size, &walk->ignored)))
        return false;
    *choices = (struct kernel_variant){constants, kernel->specialization_count, (unsigned)size};
    return size >= 0 && size <= INT32_MAX;
}

static bool foresee_block(struct walk *walk, const struct spec_launch *written,
                          struct program_variant *variant)
{
    struct binding without_plan = *walk->binding;
    without_plan.plan = NULL;
    struct launch launch;
    if (!is_known(walk, &written->block) ||
        !geometry_resolve(&walk->scratch, &without_plan, written, walk->slots, 0, &launch,
                          &walk->ignored) ||
        !launch.grid[0] || !launch.grid[1] || !launch.grid[2])
        return false;
    /* Work beyond the largest block changes no choice, so large problems share their builds. */
    for (int axis = 0; axis < 3; axis++) {
        if (written->block.expr)
            variant->block[axis] = launch.block[axis];
        else if (written->threads.expr)
            variant->work[axis] = MIN(launch.grid[axis], walk->binding->plan->device.max_block);
    }
    variant->dimensions = written->block.expr ? 0 : launch.dimensions;
    return true;
}

static bool is_shader(const struct binding *binding, size_t kernel)
{
    const struct language *language =
        binding->spec->kernels[kernel].sources[binding->backend].language;
    return language && language->is_shader;
}

static void walk_launch(struct walk *walk, const struct spec_launch *launch)
{
    size_t build = walk->kernels[launch->kernel].build;
    struct program_variant variant = {0};
    if (build != SPEC_NONE && is_shader(walk->binding, launch->kernel) &&
        foresee_choices(walk, &walk->binding->spec->kernels[launch->kernel], &variant.choices) &&
        foresee_block(walk, launch, &variant))
        add_variant(walk->arena, &walk->builds->items[build], variant);
}

static void forget_assigned(const struct spec_step *step, void *unknown)
{
    for (size_t k = 0; step->kind != STEP_FILL && k < step->assignment_count; k++)
        ((bool *)unknown)[step->assignments[k].slot] = true;
}

/* A scalar holds the value as its type rounds it. */
static void assign(struct walk *walk, const struct spec_assignment *assignment, struct value value)
{
    struct formula constant = assignment->formula;
    const void *bytes;
    bool known = value.kind != VALUE_UNSET;
    if (known && assignment->argument != SPEC_NONE) {
        constant.expr = expr_constant(&walk->scratch, value);
        known = binding_scalar(&walk->scratch, walk->binding, assignment->argument, &constant,
                               walk->slots, &bytes, &value, &walk->ignored);
    }
    if (known)
        walk->slots[assignment->slot] = value;
    walk->unknown[assignment->slot] = !known;
}

static void walk_set(struct walk *walk, const struct spec_step *step)
{
    struct value *values = arena_alloc(&walk->scratch, step->assignment_count, sizeof *values);
    for (size_t k = 0; k < step->assignment_count; k++)
        if (!evaluate(walk, &step->assignments[k].formula, &values[k]))
            values[k].kind = VALUE_UNSET;
    for (size_t k = 0; k < step->assignment_count; k++)
        assign(walk, &step->assignments[k], values[k]);
}

static void walk_steps(struct walk *walk, const struct spec_steps *steps);

/* For steps that may run any number of times, or not at all. */
static void walk_uncertain(struct walk *walk, const struct spec_steps *steps)
{
    spec_steps_visit(steps, forget_assigned, walk->unknown);
    walk_steps(walk, steps);
    spec_steps_visit(steps, forget_assigned, walk->unknown);
}

static void walk_for(struct walk *walk, const struct spec_step *step)
{
    struct value list;
    bool is_list = evaluate(walk, &step->assignments->formula, &list) && list.kind == VALUE_LIST;
    size_t done = 0;
    for (; is_list && done < list.list->count && walk->turns++ < TURN_LIMIT; done++) {
        assign(walk, step->assignments, list.list->items[done]);
        walk_steps(walk, &step->body);
    }
    if (is_list && done == list.list->count)
        return;
    forget_assigned(step, walk->unknown);
    walk_uncertain(walk, &step->body);
}

static void walk_conditional(struct walk *walk, const struct spec_step *step)
{
    bool holds;
    while (is_known(walk, &step->condition) &&
           (step->kind == STEP_IF || walk->turns++ < TURN_LIMIT) &&
           formula_truth(&step->condition, walk->slots, &walk->scratch, &holds, &walk->ignored)) {
        walk_steps(walk, holds ? &step->body : &step->otherwise);
        if (!holds || step->kind == STEP_IF)
            return;
    }
    walk_uncertain(walk, &step->body);
    walk_uncertain(walk, &step->otherwise);
}

static void walk_steps(struct walk *walk, const struct spec_steps *steps)
{
    for (size_t k = 0; k < steps->count; k++) {
        const struct spec_step *step = &steps->items[k];
        if (step->kind == STEP_LAUNCH)
            walk_launch(walk, &step->launch);
        else if (step->kind == STEP_SET)
            walk_set(walk, step);
        else if (step->kind == STEP_READ)
            forget_assigned(step, walk->unknown);
        else if (step->kind == STEP_FOR)
            walk_for(walk, step);
        else if (step->kind == STEP_IF || step->kind == STEP_WHILE)
            walk_conditional(walk, step);
    }
}

void variants_add_steps(struct arena *arena, struct builds *builds,
                        const struct built_kernel *kernels, const struct binding *binding,
                        const struct spec_steps *steps)
{
    bool has_shader = false;
    for (size_t k = 0; k < binding->spec->kernel_count; k++)
        has_shader |= is_shader(binding, k);
    if (!has_shader)
        return;
    size_t count = binding->spec->scope.count;
    struct walk walk = {.arena = arena, .builds = builds, .kernels = kernels, .binding = binding};
    walk.slots = arena_copy(&walk.scratch, binding->slots, count * sizeof *walk.slots);
    walk.unknown = arena_alloc(&walk.scratch, count, sizeof *walk.unknown);
    walk_steps(&walk, steps);
    arena_release(&walk.scratch);
}

void variants_add_plain(struct arena *arena, struct build *build, enum backend_kind backend)
{
    if (backend_describe(backend)->languages[0]->is_shader)
        add_variant(arena, build, (struct program_variant){.dimensions = 1});
}
