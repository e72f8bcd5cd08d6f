#include "tune/advice.h"

#include <math.h>
#include <string.h>

#include "search/space/lookup.h"
#include "store/relatives.h"

enum { RELATIVE_LIMIT = 6, ROW_LIMIT = 24576 /* of all relatives together */ };

static const double OTHER_REVISION = 0.9, OTHER_PROBLEM = 0.7, OTHER_DEVICE = 0.5,
                    OTHER_OBJECTIVE = 0.8;

static bool evaluate(struct advice *advice, const struct formula *formula, const uint32_t *config,
                     struct value *value)
{
    const struct spec *spec = advice->problem->spec;
    for (size_t k = 0; k < spec->parameter_count; k++)
        advice->slots[spec->parameters[k].slot] = advice->problem->axes[k].values[config[k]];
    arena_reset(&advice->scratch);
    struct error ignored;
    return expr_eval(formula->expr, advice->slots, &advice->scratch, value, &ignored);
}

static double estimate_cost(void *context, const uint32_t *config)
{
    struct advice *advice = context;
    struct value value;
    double cost;
    bool known = evaluate(advice, &advice->problem->spec->search.model, config, &value) &&
                 value_as_real(value, &cost);
    return known ? cost : NAN;
}

static bool find_extents(void *context, const uint32_t *config, double extents[3])
{
    struct advice *advice = context;
    struct value value;
    if (!evaluate(advice, advice->block, config, &value))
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
    struct advice *advice;
    size_t parameters; /* that the chosen block depends on */
};

/* The main kernel is taken to be the timed one whose block the most parameters shape. */
static void consider_block(const struct spec_step *step, void *context)
{
    struct block_choice *choice = context;
    struct advice *advice = choice->advice;
    const struct spec *spec = advice->problem->spec;
    if (step->kind != STEP_LAUNCH || !step->timed || !step->launch.block.expr)
        return;
    bool *used = arena_alloc(&advice->scratch, spec->scope.count, sizeof *used);
    expr_mark_names_transitively(step->launch.block.expr, used);
    size_t parameters = 0;
    for (size_t k = 0; k < spec->parameter_count; k++)
        parameters += used[spec->parameters[k].slot] && advice->problem->axes[k].count > 1;
    if (parameters > choice->parameters) {
        choice->parameters = parameters;
        advice->block = &step->launch.block;
    }
}

bool advice_from_spec(struct advice *advice, struct search_options *options, struct error *error)
{
    const struct spec *spec = advice->problem->spec;
    spec_steps_visit(&spec->steps, consider_block, &(struct block_choice){advice, 0});
    if (!advice->block && !spec->search.model.expr)
        return true;
    uint32_t *baseline = arena_alloc(&advice->arena, spec->parameter_count, sizeof *baseline);
    struct value *values = arena_alloc(&advice->arena, spec->parameter_count, sizeof *values);
    space_baseline(advice->space, baseline);
    space_values(advice->space, baseline, values);
    advice->slots = problem_bind(&advice->arena, advice->problem, values);
    if (advice->block)
        options->block = (struct search_block){find_extents, advice};
    if (!spec->search.model.expr)
        return true;
    options->model = (struct search_model){estimate_cost, advice};
    double cost;
    return formula_real(&spec->search.model, advice->slots, &advice->scratch, &cost, error) ||
           error->kind == ERROR_ZERO_DIVISION;
}

struct gathering {
    struct advice *advice;
    const struct lookup *lookups;
    uint32_t *configs;
    double *costs;
    size_t count;
};

static void gather(const struct config *config, double cost, void *context)
{
    struct gathering *gathering = context;
    struct arena *arena = &gathering->advice->arena;
    const struct axis *axes = space_axes(gathering->advice->space);
    size_t axis_count = space_axis_count(gathering->advice->space), size = sizeof(uint32_t);
    uint32_t *row = arena_alloc(&gathering->advice->scratch, axis_count, size);
    bool tells = false;
    for (size_t k = 0; k < axis_count; k++) {
        if (!lookup_find_equal(&gathering->lookups[k], config_get(config, axes[k].name), &row[k]))
            row[k] = SEARCH_NO_INDEX;
        tells |= row[k] != SEARCH_NO_INDEX && axes[k].count > 1;
    }
    if (tells) {
        gathering->configs =
            arena_grow(arena, gathering->configs, gathering->count, axis_count * size);
        memcpy(gathering->configs + gathering->count * axis_count, row, axis_count * size);
        ARENA_PUSH(arena, gathering->costs, gathering->count, cost);
    }
    arena_reset(&gathering->advice->scratch);
}

static double likeness(const struct relative *relative)
{
    double other =
        (relative->same_problem ? 1 : OTHER_PROBLEM) * (relative->same_device ? 1 : OTHER_DEVICE);
    return fmin(other, OTHER_REVISION) * (relative->same_objective ? 1 : OTHER_OBJECTIVE);
}

bool advice_from_store(struct advice *advice, struct store *store,
                       const struct store_revision *revision, struct search_options *options,
                       struct error *error)
{
    struct relative relatives[RELATIVE_LIMIT];
    size_t count, axis_count = space_axis_count(advice->space);
    if (!store_relatives(store, revision, RELATIVE_LIMIT, relatives, &count, error))
        return false;
    struct lookup *lookups = arena_alloc(&advice->arena, axis_count, sizeof *lookups);
    for (size_t k = 0; count && k < axis_count; k++)
        lookups[k] = lookup_make(&advice->arena, &space_axes(advice->space)[k]);
    struct search_prior *priors = arena_alloc(&advice->arena, count, sizeof *priors);
    for (size_t k = 0; k < count; k++) {
        struct gathering rows = {.advice = advice, .lookups = lookups};
        size_t limit = (ROW_LIMIT - advice->prior_rows) / (count - k);
        if (!store_visit_relative(store, &relatives[k], limit, gather, &rows, error))
            return false;
        if (rows.count < 2)
            continue; /* it ranks nothing */
        priors[advice->prior_count++] =
            (struct search_prior){rows.configs, rows.costs, rows.count, likeness(&relatives[k])};
        advice->prior_rows += rows.count;
    }
    options->priors = priors;
    options->prior_count = advice->prior_count;
    return true;
}

void advice_release(struct advice *advice)
{
    arena_release(&advice->arena);
    arena_release(&advice->scratch);
}
