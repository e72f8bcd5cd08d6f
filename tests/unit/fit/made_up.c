#include "made_up.h"

#include <math.h>

#include "choose/estimate.h"
#include "unit/spec/loading.h"

enum { MOST_NAMES = 12, NEW_SIZES = 100 };

static struct value evaluate(struct arena *arena, const char *text, const struct config_item *items,
                             size_t count)
{
    struct expr_name names[MOST_NAMES] = {0};
    struct value slots[MOST_NAMES] = {0}, result;
    for (size_t k = 0; k < count; k++) {
        names[k].name = estimate_name(arena, items[k].name);
        slots[k] = items[k].value;
    }
    struct error error;
    const struct expr_scope scope = {names, count};
    const struct expr *expr = expr_parse(arena, text, &scope, NULL, &error);
    assert_succeeds(expr && expr_eval(expr, slots, arena, &result, &error), error);
    return result;
}

static struct config *name_items(const char *const *names, struct value list)
{
    struct config_item items[MOST_NAMES];
    for (size_t k = 0; k < list.list->count; k++)
        items[k] = (struct config_item){names[k], list.list->items[k]};
    return config_create(items, list.list->count);
}

static struct config *draw_size(struct made_up *made, const char *text, size_t index)
{
    struct value uniform[COUNT_OF(made->recipe.names)];
    for (size_t k = 0; k < COUNT_OF(uniform); k++)
        uniform[k] = value_real(rng_uniform(&made->rng));
    const struct config_item items[] = {
        {"i", value_int((int64_t)index)},
        {"u", value_list(&made->arena, uniform, COUNT_OF(uniform))}};
    return name_items(made->recipe.names, evaluate(&made->arena, text, items, COUNT_OF(items)));
}

static double cost_of(const struct made_up *made, const struct config *size,
                      const struct config *config)
{
    struct config_item items[MOST_NAMES];
    memcpy(items, size->items, size->count * sizeof *items);
    memcpy(items + size->count, config->items, config->count * sizeof *items);
    struct arena scratch = {0};
    double cost = 0;
    assert_true(value_as_real(
        evaluate(&scratch, made->recipe.cost, items, size->count + config->count), &cost));
    arena_release(&scratch);
    return cost;
}

static void add_sizes(struct made_up *made)
{
    made->sizes = arena_alloc(&made->arena, made->recipe.size_count, sizeof *made->sizes);
    for (size_t k = 0; k < made->recipe.size_count; k++) {
        struct fit_size *size = &made->sizes[k];
        *size =
            (struct fit_size){draw_size(made, made->recipe.size, k), NULL, (int64_t)k + 1, 1, NAN};
        json_t *values = config_to_json(size->values);
        if (made->spec)
            size->problem = problem_at(&made->arena, made->spec, &made->device, values);
        json_decref(values);
        assert_int_equal(!size->problem, !made->spec);
    }
}

void made_up_create(struct made_up *made, struct cost_recipe recipe)
{
    *made = (struct made_up){.recipe = recipe, .rng = {1}, .device = TEST_DEVICE};
    made->spec = recipe.spec ? load(recipe.spec) : NULL;
    made->device.compute_units = recipe.compute_units;
    add_sizes(made);
    const struct value_list *configs = evaluate(&made->arena, recipe.configs, NULL, 0).list;
    made->candidates = arena_alloc(&made->arena, configs->count, sizeof *made->candidates);
    for (size_t k = 0; k < configs->count; k++) {
        struct config *config = name_items(recipe.parameters, configs->items[k]);
        double *costs = arena_alloc(&made->arena, recipe.size_count, sizeof *costs);
        for (size_t size = 0; size < recipe.size_count; size++) {
            costs[size] = cost_of(made, made->sizes[size].values, config) *
                          exp(recipe.noise * rng_normal(&made->rng));
            if (isfinite(costs[size]))
                made->sizes[size].best = fmin(made->sizes[size].best, costs[size]);
        }
        made->candidates[k] = (struct fit_candidate){.config = config, .costs = costs};
    }
    made->input = (struct fit_input){
        .device = made->spec ? &made->device : NULL,
        .sizes = made->sizes,
        .size_count = recipe.size_count,
        .candidates = made->candidates,
        .candidate_count = configs->count,
        .most_variants = recipe.most_variants ? recipe.most_variants : 8,
    };
}

void made_up_release(struct made_up *made)
{
    dispatch_release(&made->dispatch);
    for (size_t k = 0; k < made->input.size_count; k++)
        config_release(made->sizes[k].values);
    for (size_t k = 0; k < made->input.candidate_count; k++)
        config_release(made->candidates[k].config);
    if (made->spec)
        spec_free(made->spec);
    arena_release(&made->arena);
}

static double estimate_of(const char *text, const struct config *size)
{
    struct arena scratch = {0};
    struct error error;
    const struct cost_estimate *estimate = estimate_parse(&scratch, text, size, &error);
    require(estimate, "%s: %s", text, error.message);
    double cost = estimate_at(estimate, size);
    require(isfinite(cost) && cost > 0, "%s gives %g", text, cost);
    arena_release(&scratch);
    return cost;
}

static double measured_cost(const struct made_up *made, size_t variant, size_t size)
{
    const struct fit_candidate *candidate = made->candidates;
    while (candidate->config != made->dispatch.variants[variant].config)
        candidate++;
    return candidate->costs[size];
}

const struct dispatch *made_up_fit(struct made_up *made)
{
    struct dispatch *dispatch = &made->dispatch;
    dispatch_release(dispatch);
    fit_dispatch(&made->input, dispatch);
    assert_int_equal(dispatch->size_count, made->input.size_count);
    assert_true(dispatch->variant_count <= made->input.most_variants);
    assert_true(dispatch->variant_count <= dispatch->loss_count);
    for (size_t k = 1; k < dispatch->variant_count; k++)
        assert_true(dispatch->variants[k].share <= dispatch->variants[k - 1].share);
    double weight = 0;
    for (size_t k = 0; k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        weight += size->weight;
        assert_int_equal(size->revision, made->sizes[k].revision);
        double cost =
            size->variant == DISPATCH_NO_VARIANT ? INFINITY : measured_cost(made, size->variant, k);
        for (size_t variant = 0; variant < dispatch->variant_count; variant++)
            assert_false(measured_cost(made, variant, k) < cost);
        assert_true(isinf(cost) ? isnan(size->loss) : size->loss == cost / made->sizes[k].best - 1);
    }
    assert_true(fabs(weight - 1) < 1e-9);
    for (size_t k = 0; k < dispatch->estimate_count; k++) {
        const struct dispatch_estimate *estimate = &dispatch->estimates[k];
        assert_true(isfinite(measured_cost(made, estimate->variant, estimate->size)));
        estimate_of(estimate->cost, made->sizes[estimate->size].values);
    }
    return dispatch;
}

static bool have_same_categories(const struct config *a, const struct config *b)
{
    for (size_t k = 0; k < a->count; k++)
        if (dispatch_is_category(a->items[k].value) &&
            !value_equal(a->items[k].value, b->items[k].value))
            return false;
    return true;
}

static const struct config *pick(const struct made_up *made, const struct config *size)
{
    const struct dispatch *dispatch = &made->dispatch;
    const struct config *picked = NULL;
    double least = INFINITY;
    for (size_t k = 0; k < dispatch->estimate_count; k++) {
        const struct dispatch_estimate *estimate = &dispatch->estimates[k];
        const struct config *config = dispatch->variants[estimate->variant].config;
        if (have_same_categories(size, dispatch->sizes[estimate->size].values) &&
            !isinf(cost_of(made, size, config)) && estimate_of(estimate->cost, size) < least) {
            least = estimate_of(estimate->cost, size);
            picked = config;
        }
    }
    require(picked, "no variant fits");
    return picked;
}

const struct config *made_up_pick(struct made_up *made, const char *size)
{
    struct config *values = draw_size(made, size, 0);
    const struct config *picked = pick(made, values);
    config_release(values);
    return picked;
}

double made_up_loss(struct made_up *made, const char *size)
{
    double sum = 0;
    for (size_t k = 0; k < NEW_SIZES; k++) {
        struct config *values = draw_size(made, size, k);
        double least = INFINITY;
        for (size_t variant = 0; variant < made->dispatch.variant_count; variant++)
            least = fmin(least, cost_of(made, values, made->dispatch.variants[variant].config));
        sum += cost_of(made, values, pick(made, values)) / least - 1;
        config_release(values);
    }
    return sum / NEW_SIZES;
}

void assert_estimates_hold(const struct dispatch *dispatch, const char *part)
{
    assert_true(dispatch->estimate_count > 1);
    for (size_t k = 0; k < dispatch->estimate_count; k++)
        assert_contains(dispatch->estimates[k].cost, part);
}
