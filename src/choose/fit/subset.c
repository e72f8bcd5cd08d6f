/* Each subset starts as the one before it and the best addition, and is improved by swaps. */
#include "choose/fit/subset.h"

#include <math.h>

static const double LEAST_GAIN = 1e-6;

bool subset_has(const struct subset *subset, size_t candidate)
{
    for (size_t k = 0; k < subset->count; k++)
        if (subset->candidates[k] == candidate)
            return true;
    return false;
}

/* What the subset picks in each case if it lacks the candidate at `position`. */
static void pick_without(const struct cases *cases, const struct subset *subset, size_t position,
                         struct outcome *picks)
{
    for (size_t at = 0; at < cases->count; at++)
        picks[at] = (struct outcome){INFINITY, cases->penalties[at]};
    for (size_t k = 0; k < subset->count; k++) {
        if (k == position)
            continue;
        const struct outcome *outcomes = cases->outcomes[subset->candidates[k]];
        for (size_t at = 0; at < cases->count; at++)
            picks[at] = *(outcomes[at].rank < picks[at].rank ? &outcomes[at] : &picks[at]);
    }
}

static double loss_with(const struct cases *cases, const struct outcome *picks, size_t candidate)
{
    const struct outcome *outcomes = cases->outcomes[candidate];
    double sum = 0;
    for (size_t at = 0; at < cases->count; at++)
        sum += (outcomes[at].rank < picks[at].rank ? outcomes : picks)[at].loss;
    return sum;
}

/* Puts the best candidate at `position`, which may be the end. False if none lowers the loss. */
static bool replace(const struct cases *cases, struct subset *subset, size_t position,
                    struct outcome *picks)
{
    pick_without(cases, subset, position, picks);
    bool is_better = false;
    for (size_t candidate = 0; candidate < cases->candidate_count; candidate++) {
        double loss = loss_with(cases, picks, candidate);
        if (loss < subset->loss - LEAST_GAIN) {
            subset->loss = loss;
            subset->candidates[position] = candidate;
            is_better = true;
        }
    }
    subset->count += is_better && position == subset->count;
    return is_better;
}

struct subset *subsets_choose(struct arena *arena, const struct cases *cases, size_t most)
{
    struct subset *subsets = arena_alloc(arena, most, sizeof *subsets);
    struct outcome *picks = arena_alloc(arena, cases->count, sizeof *picks);
    struct subset subset = {.candidates = arena_alloc(arena, most, sizeof(size_t)),
                            .loss = INFINITY};
    bool grows = true;
    for (size_t k = 0; k < most; k++) {
        grows = grows && replace(cases, &subset, subset.count, picks);
        /* Swaps go round until each position holds the best candidate for it. */
        for (size_t settled = 1, at = 0; grows && settled < subset.count; at++)
            settled = replace(cases, &subset, at % subset.count, picks) ? 1 : settled + 1;
        subsets[k] = subset;
        pick_without(cases, &subset, subset.count, picks);
        for (size_t at = 0; at < cases->count; at++)
            subsets[k].penalty += isinf(picks[at].rank) ? picks[at].loss : 0;
        subsets[k].candidates = arena_copy(arena, subset.candidates, subset.count * sizeof(size_t));
    }
    return subsets;
}
