#include "choose/fit/rule.h"

#include <math.h>

/* The part of the loss that is taken at the measured sizes, where the measurements pick. */
static const double MEASURED_PART = 0.2;
static const double LISTED_PART = 0.9; /* the same, if a spec lists all its sizes */
static const double CAUTION = 0.03;    /* added to the logarithm of a cost that was not measured */

/* What a size loses, for its weight, if no variant is allowed there. */
static const double UNSERVED_LOSS = 5;
/* Whatever its weight, for a measured size where no variant is allowed, or none was measured. */
static const double UNSERVED_PENALTY = 10;
static const double UNMEASURED_PENALTY = 0.003;

static const float AFTER_ALL_MEASURED = 1000;

double rule_log_loss(const struct family *family, const struct model *models, size_t member,
                     size_t size)
{
    double cost = family->members[member].costs[size];
    if (!isnan(cost))
        return log(cost / family->best[size]);
    double expected = models[member].logarithms[size] + models_shared_error(family, models, size);
    return fmax(expected - log(family->best[size]), 0) + CAUTION;
}

static size_t add_case(struct cases *cases, double penalty)
{
    for (size_t k = 0; k < cases->candidate_count; k++)
        cases->outcomes[k][cases->count] = (struct outcome){INFINITY, 0};
    cases->penalties[cases->count] = (float)penalty;
    return cases->count++;
}

/* `losses` has the members' log losses at the size, or INFINITY for those that cannot serve it. */
static void add_measured_case(struct cases *cases, const struct fit_input *input,
                              const struct family *family, size_t size, const double *losses,
                              double weight)
{
    size_t at = add_case(cases, UNSERVED_PENALTY + weight * UNSERVED_LOSS);
    for (size_t k = 0; k < family->member_count; k++)
        if (isfinite(losses[k]))
            cases->outcomes[family->members[k].candidate][at] =
                (struct outcome){AFTER_ALL_MEASURED + (float)losses[k],
                                 (float)(weight * losses[k] + UNMEASURED_PENALTY)};
    for (size_t k = 0; k < input->candidate_count; k++) {
        double loss = log(input->candidates[k].costs[family->sizes[size]] / family->best[size]);
        if (isfinite(loss))
            cases->outcomes[k][at] = (struct outcome){(float)loss, (float)(weight * loss)};
    }
}

/* At a point near a size, each estimate is taken to be as wrong as it is at that size. */
static void add_estimated_case(struct cases *cases, const struct family *family,
                               const struct model *models, size_t point, const double *losses,
                               double weight)
{
    size_t at = add_case(cases, weight * UNSERVED_LOSS), size = point % family->size_count;
    double least = INFINITY;
    for (size_t k = 0; k < family->member_count; k++)
        least = fmin(least, losses[k] + models[k].logarithms[point] - models[k].logarithms[size]);
    for (size_t k = 0; k < family->member_count; k++) {
        double estimate = models[k].logarithms[point];
        double loss = losses[k] + estimate - models[k].logarithms[size] - least;
        if (isfinite(loss))
            cases->outcomes[family->members[k].candidate][at] =
                (struct outcome){(float)estimate, (float)(weight * loss)};
    }
}

static void add_family(const struct fit_plan *plan, size_t index, size_t fold, double scale,
                       struct rule *rule, struct cases *cases)
{
    const struct family *family = &plan->families[index];
    size_t *sizes = arena_alloc(&rule->arena, family->size_count, sizeof *sizes), count = 0;
    for (size_t size = 0; size < family->size_count; size++)
        if (plan->folds[family->sizes[size]] != fold)
            sizes[count++] = size;
    if (!count)
        return;
    const struct model *models = rule->models[index] =
        models_fit(&rule->arena, family, (struct size_set){sizes, count});
    double *losses = arena_alloc(&rule->arena, family->member_count, sizeof *losses);
    const struct problem *problem = plan->input->sizes->problem;
    double measured_part = problem && !problem->spec->has_ranges ? LISTED_PART : MEASURED_PART;
    double for_a_point =
        (1 - measured_part) * (double)family->size_count / (double)family->point_count;
    for (const size_t *size = sizes; size < sizes + count; size++) {
        double weight = scale * plan->weights[family->sizes[*size]];
        for (size_t k = 0; k < family->member_count; k++)
            losses[k] = models[k].terms.count ? rule_log_loss(family, models, k, *size) : INFINITY;
        add_measured_case(cases, plan->input, family, *size, losses, measured_part * weight);
        for (size_t point = *size; point < family->point_count; point += family->size_count)
            add_estimated_case(cases, family, models, point, losses, for_a_point * weight);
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

    double weight = 0;
    for (size_t size = 0; size < input->size_count; size++)
        weight += plan->folds[size] != fold ? plan->weights[size] : 0;
    rule->models = arena_alloc(&rule->arena, plan->family_count, sizeof *rule->models);
    for (size_t k = 0; k < plan->family_count; k++)
        add_family(plan, k, fold, weight > 0 ? 1 / weight : 0, rule, &cases);
    add_probes(&cases, input);
    rule->subsets = subsets_choose(&rule->arena, &cases, plan->subset_count);
    arena_release(&scratch);
}
