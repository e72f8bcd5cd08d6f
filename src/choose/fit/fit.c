/* Fits one rule to all sizes, which ships, and one without each fold of them, which judges it. */
#include "choose/fit/fit.h"

#include <math.h>
#include <stdlib.h>

#include "base/parallel.h"
#include "choose/fit/losses.h"
#include "choose/fit/model_text.h"

enum { EXTRA_SUBSETS = 2, FEWEST_SIZES_FOR_FOLDS = FOLD_COUNT };

static const double WORTH_MORE_VARIANTS = 0.001; /* in the logarithm of 1 + the mean loss */

struct fit {
    struct arena arena;
    struct fit_plan plan;
    struct rule rules[FOLD_COUNT + 1];
    enum method method; /* that ships */
};

static const double *normal_weights(struct arena *arena, const struct fit_input *input)
{
    double *weights = arena_alloc(arena, input->size_count, sizeof *weights), most = 0, sum = 0;
    for (size_t size = 0; size < input->size_count; size++)
        most = fmax(most, input->sizes[size].weight);
    for (size_t size = 0; size < input->size_count; size++)
        sum += weights[size] = most > 0 ? input->sizes[size].weight / most : 1;
    for (size_t size = 0; size < input->size_count; size++)
        weights[size] /= sum;
    return weights;
}

static struct fit_plan plan_fit(struct arena *arena, const struct fit_input *input)
{
    struct fit_plan plan = {.input = input, .weights = normal_weights(arena, input)};
    plan.families = families_create(arena, input, &plan.family_count);
    size_t *folds = arena_alloc(arena, input->size_count, sizeof *folds), dealt = 0;
    for (size_t k = 0; k < plan.family_count; k++)
        for (size_t at = 0; at < plan.families[k].size_count; at++)
            folds[plan.families[k].sizes[at]] = dealt++ % FOLD_COUNT;
    plan.folds = folds;
    const struct problem *problem = input->size_count ? input->sizes->problem : NULL;
    plan.is_listed = problem && !problem->spec->has_ranges;
    plan.has_folds = dealt >= FEWEST_SIZES_FOR_FOLDS;
    plan.subset_count = dealt ? input->candidate_count : 0;
    if (plan.subset_count > EXTRA_SUBSETS &&
        plan.subset_count - EXTRA_SUBSETS > input->most_variants)
        plan.subset_count = input->most_variants + EXTRA_SUBSETS;
    return plan;
}

static bool fit_rules(size_t begin, size_t end, void *context, struct error *error)
{
    (void)error;
    struct fit *fit = context;
    for (size_t k = begin; k < end; k++)
        rule_fit(&fit->plan, FOLD_COUNT - k, &fit->rules[FOLD_COUNT - k]);
    return true;
}

static size_t largest_allowed_subset(const struct fit_plan *plan)
{
    size_t most = plan->input->most_variants;
    return most < plan->subset_count ? most - (most > 0) : plan->subset_count - 1;
}

/* Regions, if there are too few sizes to tell. */
static enum method choose_method(struct fit *fit)
{
    const struct fit_plan *plan = &fit->plan;
    double means[METHOD_COUNT];
    for (enum method method = BY_MODELS; method <= BY_REGIONS; method++)
        means[method] = losses_sum_up(plan, losses_unseen(&fit->arena, plan, fit->rules, method,
                                                          largest_allowed_subset(plan)))
                            .mean;
    return means[BY_MODELS] <= means[BY_REGIONS] ? BY_MODELS : BY_REGIONS;
}

/*
 * The first of the subsets that is about as good as the largest one allowed. If noise has led to
 * it, a smaller one that serves as many sizes does clearly better at held-out sizes, and is taken.
 */
static size_t choose_subset(struct fit *fit)
{
    const struct fit_plan *plan = &fit->plan;
    const struct subset *subsets = fit->rules[FOLD_COUNT].subsets[fit->method];
    size_t chosen = 0;
    while (subsets[chosen].loss > subsets[largest_allowed_subset(plan)].loss + WORTH_MORE_VARIANTS)
        chosen++;
    double penalty = subsets[chosen].penalty + WORTH_MORE_VARIANTS;
    const double *losses = losses_unseen(&fit->arena, plan, fit->rules, fit->method, chosen);
    for (size_t k = chosen; !plan->is_listed && k--;) {
        const double *others = losses_unseen(&fit->arena, plan, fit->rules, fit->method, k);
        if (subsets[k].penalty <= penalty && losses_are_clearly_less(plan, others, losses)) {
            chosen = k;
            losses = others;
        }
    }
    return chosen;
}

/* Also puts the subset in the order of the variants. */
static void add_variants(struct dispatch *dispatch, const struct fit_plan *plan,
                         struct subset *subset)
{
    const struct fit_input *input = plan->input;
    struct dispatch_variant *variants =
        arena_alloc(&dispatch->arena, subset->count, sizeof *variants);
    for (size_t size = 0; size < input->size_count; size++) {
        size_t best = losses_best_variant(input, subset, size);
        if (best != DISPATCH_NO_VARIANT)
            variants[best].share += plan->weights[size];
    }
    for (size_t k = 0; k < subset->count; k++) {
        size_t candidate = subset->candidates[k], at = k;
        struct dispatch_variant variant = {config_keep(input->candidates[candidate].config),
                                           variants[k].share};
        for (; at && variants[at - 1].share < variant.share; at--) {
            variants[at] = variants[at - 1];
            subset->candidates[at] = subset->candidates[at - 1];
        }
        variants[at] = variant;
        subset->candidates[at] = candidate;
    }
    dispatch->variants = variants;
    dispatch->variant_count = subset->count;
}

/* The size of the input at which the member is least behind. */
static size_t best_size(const struct family *family, const struct member *member)
{
    size_t best = 0;
    double least = INFINITY;
    for (size_t size = 0; size < family->size_count; size++)
        if (member->costs[size] / family->best[size] < least) {
            least = member->costs[size] / family->best[size];
            best = size;
        }
    return family->sizes[best];
}

static void add_estimates(struct dispatch *dispatch, const struct family *family,
                          const struct family_rule *rule, enum method method,
                          const struct subset *subset)
{
    size_t *members = xcalloc(subset->count, sizeof *members), count = 0;
    for (size_t variant = 0; variant < subset->count; variant++)
        for (size_t k = 0; k < family->member_count; k++) {
            if (family->members[k].candidate != subset->candidates[variant] ||
                !rule->models[k].terms.count)
                continue;
            struct dispatch_estimate estimate = {variant, best_size(family, &family->members[k]),
                                                 NULL};
            ARENA_PUSH(&dispatch->arena, dispatch->estimates, dispatch->estimate_count, estimate);
            members[count++] = k;
        }
    for (size_t k = 0; k < count; k++)
        dispatch->estimates[dispatch->estimate_count - count + k].cost =
            method == BY_MODELS ? model_text(&dispatch->arena, &rule->models[members[k]])
                                : regions_text(&dispatch->arena, family, &rule->regions, members,
                                               count, members[k]);
    free(members);
}

static void add_sizes(struct dispatch *dispatch, const struct fit_plan *plan)
{
    const struct fit_input *input = plan->input;
    dispatch->sizes = arena_alloc(&dispatch->arena, input->size_count, sizeof *dispatch->sizes);
    dispatch->size_count = input->size_count;
    for (size_t k = 0; k < input->size_count; k++)
        dispatch->sizes[k] = (struct dispatch_size){config_keep(input->sizes[k].values),
                                                    input->sizes[k].revision,
                                                    plan->weights[k],
                                                    DISPATCH_NO_VARIANT,
                                                    NAN,
                                                    NAN};
}

static void add_losses(struct dispatch *dispatch, const struct fit *fit, size_t chosen)
{
    const struct fit_plan *plan = &fit->plan;
    const struct subset *subsets = fit->rules[FOLD_COUNT].subsets[fit->method];
    dispatch->loss_count = plan->subset_count;
    dispatch->losses =
        arena_alloc(&dispatch->arena, dispatch->loss_count, sizeof *dispatch->losses);
    for (size_t k = 0; k < dispatch->loss_count; k++) {
        struct arena scratch = {0};
        const double *measured = losses_measured(&scratch, plan, &subsets[k]);
        const double *unseen = losses_unseen(&scratch, plan, fit->rules, fit->method, k);
        dispatch->losses[k] =
            (struct dispatch_losses){losses_sum_up(plan, measured), losses_sum_up(plan, unseen)};
        for (size_t size = 0; k == chosen && size < dispatch->size_count; size++) {
            dispatch->sizes[size].variant = losses_best_variant(plan->input, &subsets[k], size);
            dispatch->sizes[size].loss = measured[size];
            dispatch->sizes[size].unseen_loss = unseen[size];
        }
        arena_release(&scratch);
    }
}

void fit_dispatch(const struct fit_input *input, struct dispatch *dispatch)
{
    struct fit fit = {0};
    fit.plan = plan_fit(&fit.arena, input);
    const struct fit_plan *plan = &fit.plan;
    *dispatch = (struct dispatch){.most_variants = input->most_variants};
    add_sizes(dispatch, plan);
    if (plan->subset_count) {
        struct error never;
        parallel_for_slow(plan->has_folds ? FOLD_COUNT + 1 : 1, fit_rules, &fit, &never);
        const struct rule *rule = &fit.rules[FOLD_COUNT];
        fit.method = choose_method(&fit);
        struct subset *subsets = rule->subsets[fit.method];
        size_t chosen = choose_subset(&fit);
        add_variants(dispatch, plan, &subsets[chosen]);
        for (size_t k = 0; k < plan->family_count; k++)
            add_estimates(dispatch, &plan->families[k], &rule->families[k], fit.method,
                          &subsets[chosen]);
        add_losses(dispatch, &fit, chosen);
    }
    for (size_t k = 0; k < COUNT_OF(fit.rules); k++)
        arena_release(&fit.rules[k].arena);
    families_release(plan->families, plan->family_count);
    arena_release(&fit.arena);
}
