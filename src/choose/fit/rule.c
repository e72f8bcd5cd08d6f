#include "choose/fit/rule.h"

#include <float.h>
#include <math.h>

/* The part of the loss that is taken at the measured sizes, where the measurements pick. */
static const double MEASURED_PART = 0.2;
static const double LISTED_PART = 0.9; /* the same, if a spec lists all its sizes */
static const double CAUTION = 0.01;    /* added to the logarithm of a cost that was not measured */

/* What a size loses, for its weight, if no variant is allowed there. */
static const double UNSERVED_LOSS = 5;
/* Whatever its weight, for a measured size where no variant is allowed, or none was measured. */
static const double UNSERVED_PENALTY = 10;
static const double UNMEASURED_PENALTY = 0.003;

static const float AFTER_ALL_MEASURED = 1000;

const double *rule_ranks(const struct family_rule *rule, enum method method, size_t member)
{
    return method == BY_MODELS ? rule->models[member].logarithms : rule->regions.losses[member];
}

static const double **complete_losses(struct arena *arena, const struct family *family,
                                      const struct model *models)
{
    double *shared = arena_alloc(arena, family->size_count, sizeof *shared);
    for (size_t size = 0; size < family->size_count; size++)
        shared[size] = models_shared_error(family, models, size);
    const double **all = arena_alloc(arena, family->member_count, sizeof *all);
    for (size_t k = 0; k < family->member_count; k++) {
        double *losses = arena_alloc(arena, family->size_count, sizeof *losses);
        for (size_t size = 0; size < family->size_count; size++) {
            double cost = family->members[k].costs[size], best = log(family->best[size]);
            losses[size] = !models[k].terms.count ? INFINITY
                           : isnan(cost)
                               ? fmax(models[k].logarithms[size] + shared[size] - best, 0) + CAUTION
                               : log(cost) - best;
        }
        all[k] = losses;
    }
    return all;
}

static struct family_rule fit_family(struct arena *arena, const struct fit_plan *plan,
                                     const struct family *family, size_t fold)
{
    size_t *items = arena_alloc(arena, family->size_count, sizeof *items), count = 0;
    for (size_t size = 0; size < family->size_count; size++)
        if (plan->folds[family->sizes[size]] != fold)
            items[count++] = size;
    struct family_rule rule = {0};
    if (count) {
        const struct size_set sizes = {items, count};
        rule.models = models_fit(arena, family, sizes);
        rule.losses = complete_losses(arena, family, rule.models);
        rule.regions = regions_fit(arena, family, sizes, rule.losses);
    }
    return rule;
}

static size_t add_case(struct cases *cases, double penalty)
{
    for (size_t k = 0; k < cases->candidate_count; k++)
        cases->outcomes[k][cases->count] = (struct outcome){INFINITY, 0};
    cases->penalties[cases->count] = (float)penalty;
    return cases->count++;
}

static void add_measured_case(struct cases *cases, const struct fit_input *input,
                              const struct family *family, const struct family_rule *rule,
                              size_t size, double weight)
{
    size_t at = add_case(cases, UNSERVED_PENALTY + weight * UNSERVED_LOSS);
    for (size_t k = 0; k < family->member_count; k++) {
        double loss = rule->losses[k][size];
        if (isfinite(loss))
            cases->outcomes[family->members[k].candidate][at] = (struct outcome){
                AFTER_ALL_MEASURED + (float)loss, (float)(weight * loss + UNMEASURED_PENALTY)};
    }
    for (size_t k = 0; k < input->candidate_count; k++) {
        double loss = log(input->candidates[k].costs[family->sizes[size]] / family->best[size]);
        if (isfinite(loss))
            cases->outcomes[k][at] = (struct outcome){(float)loss, (float)(weight * loss)};
    }
}

/* At a point near a size, each estimate is taken to be as wrong as it is at that size. */
static double loss_near(const struct family *family, const struct family_rule *rule,
                        enum method method, size_t member, size_t point)
{
    const double *ranks = rule_ranks(rule, method, member);
    size_t size = point % family->size_count;
    return rule->losses[member][size] + ranks[point] - ranks[size];
}

static void add_estimated_case(struct cases *cases, const struct family *family,
                               const struct family_rule *rule, enum method method, size_t point,
                               double weight)
{
    size_t at = add_case(cases, weight * UNSERVED_LOSS);
    double least = INFINITY;
    for (size_t k = 0; k < family->member_count; k++)
        least = fmin(least, loss_near(family, rule, method, k, point));
    for (size_t k = 0; k < family->member_count; k++) {
        double loss = loss_near(family, rule, method, k, point) - least;
        if (isfinite(loss))
            cases->outcomes[family->members[k].candidate][at] =
                (struct outcome){(float)rule_ranks(rule, method, k)[point], (float)(weight * loss)};
    }
}

static void add_sizes(struct cases *cases, const struct fit_plan *plan, size_t fold,
                      const struct rule *rule, enum method method)
{
    const struct fit_input *input = plan->input;
    double measured_part = plan->is_listed ? LISTED_PART : MEASURED_PART;
    double all = DBL_MIN;
    for (size_t size = 0; size < input->size_count; size++)
        all += plan->folds[size] != fold ? plan->weights[size] : 0;
    for (size_t k = 0; k < plan->family_count; k++) {
        const struct family *family = &plan->families[k];
        double for_a_point =
            (1 - measured_part) * (double)family->size_count / (double)family->point_count;
        for (size_t point = 0; point < family->point_count; point++) {
            size_t size = family->sizes[point % family->size_count];
            if (plan->folds[size] == fold)
                continue;
            double weight = plan->weights[size] / all;
            if (point < family->size_count)
                add_measured_case(cases, input, family, &rule->families[k], point,
                                  measured_part * weight);
            add_estimated_case(cases, family, &rule->families[k], method, point,
                               for_a_point * weight);
        }
    }
}

static void add_probes(struct cases *cases, const struct fit_input *input)
{
    for (size_t probe = 0; probe < input->probe_count; probe++) {
        size_t at = add_case(cases, input->probes[probe].penalty);
        for (size_t k = 0; k < input->candidate_count; k++)
            if (!input->candidates[k].keeps_to_measured_sizes && input->candidates[k].serves[probe])
                cases->outcomes[k][at].rank = 0;
    }
}

void rule_fit(const struct fit_plan *plan, size_t fold, struct rule *rule)
{
    const struct fit_input *input = plan->input;
    struct arena scratch = {0};
    size_t most_cases = input->probe_count;
    for (size_t k = 0; k < plan->family_count; k++)
        most_cases += plan->families[k].size_count + plan->families[k].point_count;
    struct cases cases = {.candidate_count = input->candidate_count};
    cases.penalties = arena_alloc(&scratch, most_cases, sizeof *cases.penalties);
    cases.outcomes = arena_alloc(&scratch, input->candidate_count, sizeof *cases.outcomes);
    for (size_t k = 0; k < input->candidate_count; k++)
        cases.outcomes[k] = arena_alloc(&scratch, most_cases, sizeof **cases.outcomes);

    rule->families = arena_alloc(&rule->arena, plan->family_count, sizeof *rule->families);
    for (size_t k = 0; k < plan->family_count; k++)
        rule->families[k] = fit_family(&rule->arena, plan, &plan->families[k], fold);
    for (enum method method = BY_MODELS; method <= BY_REGIONS; method++) {
        cases.count = 0;
        add_sizes(&cases, plan, fold, rule, method);
        add_probes(&cases, input);
        rule->subsets[method] = subsets_choose(&rule->arena, &cases, plan->subset_count);
    }
    arena_release(&scratch);
}
