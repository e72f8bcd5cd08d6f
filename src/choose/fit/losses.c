#include "choose/fit/losses.h"

#include <math.h>
#include <stdlib.h>

static const double STANDARD_ERRORS = 1.2;

size_t losses_best_variant(const struct fit_input *input, const struct subset *subset, size_t size)
{
    size_t best = DISPATCH_NO_VARIANT;
    double least = INFINITY;
    for (size_t k = 0; k < subset->count; k++) {
        double cost = input->candidates[subset->candidates[k]].costs[size];
        if (cost < least) {
            least = cost;
            best = k;
        }
    }
    return best;
}

static double *unknown_losses(struct arena *arena, const struct fit_input *input)
{
    double *losses = arena_alloc(arena, input->size_count, sizeof *losses);
    for (size_t size = 0; size < input->size_count; size++)
        losses[size] = NAN;
    return losses;
}

double *losses_measured(struct arena *arena, const struct fit_plan *plan,
                        const struct subset *subset)
{
    const struct fit_input *input = plan->input;
    double *losses = unknown_losses(arena, input);
    for (size_t k = 0; k < plan->family_count; k++) {
        const struct family *family = &plan->families[k];
        for (size_t at = 0; at < family->size_count; at++) {
            size_t size = family->sizes[at], best = losses_best_variant(input, subset, size);
            if (best != DISPATCH_NO_VARIANT)
                losses[size] =
                    input->candidates[subset->candidates[best]].costs[size] / family->best[at] - 1;
        }
    }
    return losses;
}

/* The member with the least rank among those that are allowed, or SIZE_MAX. */
static size_t pick(const struct family *family, const struct family_rule *rule, enum method method,
                   const struct subset *subset, size_t size)
{
    size_t picked = SIZE_MAX;
    double least = INFINITY;
    for (size_t k = 0; rule->models && k < family->member_count; k++)
        if (isfinite(rule->losses[k][size]) && rule_ranks(rule, method, k)[size] < least &&
            subset_has(subset, family->members[k].candidate)) {
            picked = k;
            least = rule_ranks(rule, method, k)[size];
        }
    return picked;
}

double *losses_unseen(struct arena *arena, const struct fit_plan *plan, const struct rule *rules,
                      enum method method, size_t index)
{
    double *losses = unknown_losses(arena, plan->input);
    for (size_t k = 0; plan->has_folds && k < plan->family_count; k++) {
        const struct family *family = &plan->families[k];
        for (size_t at = 0; at < family->size_count; at++) {
            const struct rule *rule = &rules[plan->folds[family->sizes[at]]];
            size_t member =
                pick(family, &rule->families[k], method, &rule->subsets[method][index], at);
            if (member != SIZE_MAX)
                losses[family->sizes[at]] = expm1(rules[FOLD_COUNT].families[k].losses[member][at]);
        }
    }
    return losses;
}

struct weighted_loss {
    double loss, weight;
};

static int by_loss(const void *a, const void *b)
{
    const struct weighted_loss *x = a, *y = b;
    return (x->loss > y->loss) - (x->loss < y->loss);
}

struct dispatch_loss losses_sum_up(const struct fit_plan *plan, const double *losses)
{
    struct weighted_loss *known = xcalloc(plan->input->size_count, sizeof *known);
    size_t count = 0;
    double sum = 0, weight = 0;
    for (size_t size = 0; size < plan->input->size_count; size++)
        if (!isnan(losses[size]) && plan->weights[size] > 0) {
            known[count++] = (struct weighted_loss){losses[size], plan->weights[size]};
            sum += plan->weights[size] * log1p(losses[size]);
            weight += plan->weights[size];
        }
    struct dispatch_loss loss = {NAN, NAN, NAN};
    if (count) {
        qsort(known, count, sizeof *known, by_loss);
        size_t at = count - 1;
        double above = known[at].weight;
        while (at && above <= (0.05 + 1e-9) * weight)
            above += known[--at].weight;
        loss = (struct dispatch_loss){expm1(sum / weight), known[at].loss, known[count - 1].loss};
    }
    free(known);
    return loss;
}

bool losses_are_clearly_less(const struct fit_plan *plan, const double *a, const double *b)
{
    double sum = 0, squares = 0;
    for (size_t size = 0; size < plan->input->size_count; size++) {
        double gain = plan->weights[size] * (log1p(b[size]) - log1p(a[size]));
        sum += isnan(gain) ? 0 : gain;
        squares += isnan(gain) ? 0 : gain * gain;
    }
    return sum > STANDARD_ERRORS * sqrt(squares);
}
