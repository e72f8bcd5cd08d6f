/*
 * Keeps the leaders: the set of variants that would lose least, if each size got its best one. A
 * contender is measured further only while it might take a leader's place, and only at the sizes
 * that would show it.
 */
#include <stdlib.h>

#include "tune/workload/guess.h"

enum { MOST_CONTENDERS = 192, ASKED_AT_ONCE = 8 };

/* In the weighted mean of the losses. Less is not worth a variant, or a measurement. */
static const double LEAST_GAIN = 2e-4;

/* A gain that renews the search's patience. */
static const double NOTABLE_GAIN = 0.005;

/* In standard deviations: how far guesses are doubted to choose leaders, and trusted to measure. */
static const float CAUTION = 1, HOPE = 0.5F;

/* A set of contenders, and what it loses at each size of the panel. */
struct variant_set {
    const struct panel *panel;
    struct contender **members;
    size_t count, most;
    float first[MOST_IN_PANEL], second[MOST_IN_PANEL];
    size_t serving[MOST_IN_PANEL]; /* the member with the `first` loss; SIZE_MAX if none serves */
    double loss, gain;             /* the second is over the leaders that it started from */
    double *changes;               /* scratch, for each member */
};

static float cautious(struct guess guess)
{
    return guess.loss + CAUTION * guess.spread;
}

static void assess(struct variant_set *set)
{
    set->loss = 0;
    for (size_t at = 0; at < set->panel->count; at++) {
        set->first[at] = set->second[at] = UNSERVED;
        set->serving[at] = SIZE_MAX;
        for (size_t k = 0; k < set->count; k++) {
            float loss = cautious(set->members[k]->at[at]);
            set->second[at] = fminf(set->second[at], fmaxf(loss, set->first[at]));
            set->serving[at] = loss < set->first[at] ? k : set->serving[at];
            set->first[at] = fminf(set->first[at], loss);
        }
        set->loss += set->panel->shares[at] * set->first[at];
    }
}

static bool is_member(const struct variant_set *set, const struct contender *contender)
{
    for (size_t k = 0; k < set->count; k++)
        if (set->members[k] == contender)
            return true;
    return false;
}

static float certain_gain(struct guess guess, float rival)
{
    return fmaxf(rival - cautious(guess), 0);
}

/* That it loses less than `rival`. The logistic curve stands in for the normal one. */
static float chance(struct guess guess, float rival)
{
    return guess.spread > 0 ? 1 / (1 + expf(fminf(1.7F * (guess.loss - rival) / guess.spread, 80)))
                            : (float)(guess.loss < rival);
}

static float expected_gain(struct guess guess, float rival)
{
    float scale = guess.spread / 1.7F, lead = rival - guess.loss;
    return fmaxf(lead, 0) +
           (fabsf(lead) < 8 * scale ? scale * log1pf(expf(-fabsf(lead) / scale)) : 0);
}

/* What the set gains from a contender, which takes the place `*place`: a member's, or a new one.
 */
static double gain_from(struct variant_set *set, const struct contender *contender,
                        float (*gain)(struct guess guess, float rival), size_t *place)
{
    double added = 0;
    for (size_t k = 0; k < set->count; k++)
        set->changes[k] = 0;
    for (size_t at = 0; at < set->panel->count; at++) {
        double share = set->panel->shares[at], over_first = gain(contender->at[at], set->first[at]);
        added += share * over_first;
        if (set->count == set->most && set->serving[at] != SIZE_MAX)
            set->changes[set->serving[at]] +=
                share * (set->first[at] - set->second[at] +
                         gain(contender->at[at], set->second[at]) - over_first);
    }
    if ((*place = set->count) < set->most)
        return added;
    *place = 0;
    for (size_t k = 0; k < set->count; k++)
        *place = set->changes[k] > set->changes[*place] ? k : *place;
    return added + set->changes[*place];
}

/* Adds and exchanges members for as long as that gains anything. */
static void improve(struct variant_set *set, struct contender *contenders, size_t count)
{
    for (assess(set);; assess(set)) {
        struct contender *best = NULL;
        size_t best_place = 0, place = 0;
        double most = LEAST_GAIN;
        for (struct contender *each = contenders; each < contenders + count; each++) {
            double gain = is_member(set, each) ? 0 : gain_from(set, each, certain_gain, &place);
            if (gain > most) {
                most = gain;
                best = each;
                best_place = place;
            }
        }
        if (!best)
            return;
        set->members[best_place] = best;
        set->count += best_place == set->count;
    }
}

/* How much a measurement of the contender at a place in the panel might tell. */
static double doubt_at(const struct variant_set *set, const struct contender *contender, size_t at)
{
    struct guess guess = contender->at[at];
    size_t serving = set->serving[at];
    bool is_serving = serving != SIZE_MAX && set->members[serving] == contender;
    return guess.spread > 0 ? set->panel->shares[at] * guess.spread *
                                  chance(guess, is_serving ? set->second[at] : set->first[at])
                            : 0;
}

/* A member's promise is infinite. Another's is what it would gain if it turned out well. */
static void weigh(struct variant_set *set, struct contender *contender)
{
    size_t place;
    double doubt = 0;
    for (size_t at = 0; at < set->panel->count; at++)
        doubt += doubt_at(set, contender, at);
    contender->promise = is_member(set, contender)
                             ? INFINITY
                             : gain_from(set, contender, expected_gain, &place) + HOPE * doubt;
}

/* Wants up to `count` of the contender's most telling cells. False if none would tell anything. */
static bool ask_about(struct workload *workload, const struct variant_set *set,
                      const struct contender *contender, size_t count)
{
    double worth[MOST_IN_PANEL];
    for (size_t at = 0; at < set->panel->count; at++) {
        double doubt = doubt_at(set, contender, at);
        bool is_open = doubt > LEAST_GAIN / 4 &&
                       cell_in_panel(workload, contender->candidate, at)->state == CELL_UNKNOWN;
        worth[at] = is_open ? doubt / sizes_expense(workload, set->panel->sizes[at]) : 0;
    }
    for (size_t asked = 0; asked < count; asked++) {
        size_t best = 0;
        for (size_t at = 0; at < set->panel->count; at++)
            best = worth[at] > worth[best] ? at : best;
        if (!set->panel->count || worth[best] == 0)
            return asked;
        worth[best] = 0;
        jobs_want(workload, cell_in_panel(workload, contender->candidate, best));
    }
    return true;
}

static int most_promising_first(const void *left, const void *right)
{
    const struct contender *const *a = left, *const *b = right;
    return (*a)->promise != (*b)->promise ? ((*a)->promise < (*b)->promise ? 1 : -1)
                                          : (*a > *b) - (*a < *b);
}

static void drop_contenders(struct candidates *contenders, size_t most)
{
    size_t kept = 0;
    for (size_t k = 0; k < contenders->count; k++) {
        struct candidate *candidate = contenders->items[k];
        if ((candidate->is_contender =
                 may_ship(candidate) && (kept < most || candidate->is_pinned)))
            contenders->items[kept++] = candidate;
    }
    contenders->count = kept;
}

/* A leader that has failed leaves a gap, which one that it had displaced may fill. */
static void recall_contenders(struct workload *workload)
{
    for (size_t k = 0; k < workload->candidates.count; k++) {
        struct candidate *candidate = workload->candidates.items[k];
        if (candidate->has_passed && !candidate->is_contender)
            ARRAY_PUSH(workload->contenders.items, workload->contenders.count, candidate);
    }
}

static void note_gain(struct workload *workload, double gain)
{
    if ((workload->gain += gain) < NOTABLE_GAIN)
        return;
    workload->gain = 0;
    workload->explored_at_gain = workload->explored;
}

/* The leaders so far start the set. Free its two arrays. */
static struct variant_set form_set(struct workload *workload, struct contender *contenders,
                                   size_t most)
{
    struct variant_set set = {&workload->panel, xcalloc(most, sizeof(struct contender *)),
                              .most = most, .changes = xcalloc(most, sizeof(double))};
    for (size_t k = 0; k < workload->contenders.count; k++)
        if (candidates_have(&workload->leaders, contenders[k].candidate))
            set.members[set.count++] = &contenders[k];
    assess(&set);
    double before = set.loss;
    improve(&set, contenders, workload->contenders.count);
    set.gain = before - set.loss;
    return set;
}

void compare_update(struct workload *workload, bool asks)
{
    struct panel *panel = &workload->panel;
    bool has_lost_leader = false;
    for (size_t k = 0; k < workload->leaders.count; k++)
        has_lost_leader |= workload->leaders.items[k]->has_failed;
    if (has_lost_leader)
        recall_contenders(workload);
    drop_contenders(&workload->contenders, SIZE_MAX);
    size_t count = workload->contenders.count;
    struct contender *contenders = guess_contenders(workload);
    struct variant_set set = form_set(workload, contenders, workload->options.most_variants);
    note_gain(workload, set.gain);
    workload->leaders.count = 0;
    for (size_t k = 0; k < set.count; k++)
        candidates_add(&workload->leaders, set.members[k]->candidate);
    for (size_t at = 0; at < panel->count; at++)
        panel->served_by[at] =
            set.serving[at] == SIZE_MAX ? NULL : set.members[set.serving[at]]->candidate;

    struct contender **ranked = xcalloc(count + 1, sizeof(struct contender *));
    for (size_t k = 0; k < count; k++)
        weigh(&set, ranked[k] = &contenders[k]);
    qsort(ranked, count, sizeof(struct contender *), most_promising_first);
    for (size_t k = 0, asked = 0; k < count; k++) {
        workload->contenders.items[k] = ranked[k]->candidate;
        if (asks && ranked[k]->promise > LEAST_GAIN && asked < ASKED_AT_ONCE + workload->width)
            asked += ask_about(workload, &set, ranked[k], 1 + ranked[k]->known / 6);
    }
    drop_contenders(&workload->contenders, MOST_CONTENDERS + set.most);
    free(ranked);
    free(set.members);
    free(set.changes);
    free(contenders);
}

/*
 * Half of the further places go to those that would add most to the leaders, and the rest to those
 * that come nearest to replacing one. The best single one shows what fewer variants would lose.
 */
struct candidates compare_finalists(struct workload *workload, size_t count)
{
    struct candidates finalists = {0};
    compare_update(workload, false);
    size_t most = workload->options.most_variants;
    struct contender *contenders = guess_contenders(workload);
    struct variant_set larger = form_set(workload, contenders, most + 1 + most / 2),
                       single = {&workload->panel, larger.members + larger.most - 1, .most = 1,
                                 .changes = larger.changes};
    for (size_t k = 0; k < workload->leaders.count; k++)
        candidates_add(&finalists, workload->leaders.items[k]);
    for (size_t k = 0; k < larger.count && finalists.count < count; k++)
        candidates_add(&finalists, larger.members[k]->candidate);
    improve(&single, contenders, workload->contenders.count);
    if (single.count && finalists.count < count)
        candidates_add(&finalists, single.members[0]->candidate);
    for (size_t k = 0; k < workload->contenders.count && finalists.count < count; k++)
        candidates_add(&finalists, workload->contenders.items[k]);
    for (size_t k = 0; k < workload->candidates.count; k++)
        if (workload->candidates.items[k]->is_pinned && may_ship(workload->candidates.items[k]))
            candidates_add(&finalists, workload->candidates.items[k]);
    free(larger.members);
    free(larger.changes);
    free(contenders);
    return finalists;
}
