#include "measure/plan/yardstick.h"

#include "measure/plan/recipe.h"

bool yardstick_is_for(const struct spec *spec, size_t index, enum backend_kind backend)
{
    return spec->kernels[spec->yardsticks[index].kernel].sources[backend].language;
}

struct hash yardstick_key(const struct sources *sources, size_t index)
{
    const struct spec_yardstick *yardstick = &sources->spec->yardsticks[index];
    const struct spec_kernel *written = &sources->spec->kernels[yardstick->kernel];
    const struct kernel_source *kernel = &sources->kernels[yardstick->kernel];
    if (!yardstick_is_for(sources->spec, index, sources->backend))
        return (struct hash){0};
    struct hash key = yardstick->digest;
    hash_add_text(&key, written->sources[sources->backend].language->name);
    hash_add_hash(&key, kernel->fault ? (struct hash){0} : kernel->source.texts);
    for (size_t k = 0; k < written->options[sources->backend].count; k++)
        hash_add_text(&key, written->options[sources->backend].items[k]);
    return key;
}

/* Whether a step moves data in the same way for every configuration. */
static bool is_common(struct arena *arena, const struct spec *spec, const struct spec_step *step)
{
    bool is_same = step->kind == STEP_FILL || step->kind == STEP_COPY;
    for (size_t k = 0; is_same && k < step->assignment_count; k++) {
        const bool *used = binding_uses(arena, spec, &step->assignments[k].fill.formula);
        for (size_t at = 0; at < spec->parameter_count; at++)
            is_same &= !used[spec->parameters[at].slot];
    }
    return is_same;
}

/* Adds the steps that a yardstick starts with. Gives the first other untimed one, or NULL. */
static const struct spec_step *add_set_up(struct arena *arena, const struct spec *spec,
                                          struct spec_steps *steps)
{
    const struct spec_step *lacking = NULL;
    bool has_timed = false;
    for (size_t k = 0; k < spec->steps.count; k++) {
        struct spec_step step = spec->steps.items[k];
        step.queue = (struct formula){0}; /* the launch must wait for it */
        has_timed |= step.timed;
        if (!has_timed && is_common(arena, spec, &step))
            ARENA_PUSH(arena, steps->items, steps->count, step);
        else if (!step.timed && !lacking)
            lacking = &spec->steps.items[k];
    }
    return lacking;
}

const struct spec_step *yardstick_lacking_step(const struct spec *spec)
{
    struct arena arena = {0};
    const struct spec_step *lacking = add_set_up(&arena, spec, &(struct spec_steps){0});
    arena_release(&arena);
    return lacking;
}

const struct plan *yardstick_plan(struct arena *arena, const struct plan *plan, size_t index,
                                  struct error *error)
{
    const struct spec_yardstick *yardstick = &plan->spec->yardsticks[index];
    const char *fault = plan->sources->kernels[yardstick->kernel].fault;
    if (fault) {
        error_format(error, ERROR_INPUT, "%s", fault);
        return NULL;
    }
    if (!plan_check_kernel(plan->spec, &plan->spec->kernels[yardstick->kernel], &plan->device,
                           error)) {
        error->kind = ERROR_MACHINE;
        return NULL;
    }
    struct spec *spec = arena_copy(arena, plan->spec, sizeof *spec);
    spec->kernel_count += spec->uncounted_kernels;
    spec->uncounted_kernels = 0;
    struct plan *own = arena_copy(arena, plan, sizeof *plan);
    own->arena = (struct arena){0};
    own->spec = spec;
    struct spec_yardstick *whole = arena_copy(arena, yardstick, sizeof *whole);
    whole->steps = (struct spec_steps){0};
    add_set_up(arena, spec, &whole->steps);
    ARENA_PUSH(arena, whole->steps.items, whole->steps.count, *yardstick->steps.items);
    own->yardstick = whole;
    return own;
}

struct config *yardstick_config(const struct plan *plan, size_t index, const struct config *anchor,
                                const struct config *rival)
{
    const struct spec *spec = plan->spec;
    struct arena arena = {0};
    bool *shapes = arena_alloc(&arena, spec->scope.count, sizeof *shapes);
    for (size_t k = 0; k < spec->validator_count; k++)
        recipe_mark_shapes(&arena, spec, &spec->yardsticks[index].steps,
                           spec->validators[k].argument, shapes);
    struct config_item *items = arena_alloc(&arena, spec->parameter_count, sizeof *items);
    for (size_t k = 0; k < spec->parameter_count; k++) {
        const char *name = spec->parameters[k].name;
        items[k] = (struct config_item){
            name, config_get_at(shapes[spec->parameters[k].slot] ? rival : anchor, k, name)};
    }
    struct config *config = config_create(items, spec->parameter_count);
    arena_release(&arena);
    return config;
}
