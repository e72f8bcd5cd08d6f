#include "tune/workload/guess.h"

#include <stdlib.h>

/*
 * How losses change from one size to another, over the contenders that are measured at both. Sizes
 * that lie near each other are taken to be alike, until so many contenders have shown otherwise.
 */
struct change {
    float count, mean, variance;
};

static const float PRIOR_COUNT = 4, USUAL_VARIANCE = 0.03F, LEAST_VARIANCE = 1e-4F;
static const float VARIANCE_PER_PARAMETER = 0.01F;

/* Losses far past this say little about the configurations that matter. */
static const float TELLING_LOSS = 0.7F;

typedef struct change change_table[MOST_IN_PANEL][MOST_IN_PANEL];

static bool is_known(struct guess guess)
{
    return guess.spread == 0 && guess.loss < UNSERVED;
}

/* Until they are divided by the count, the mean and the variance are sums. */
static void add_step(struct change *change, float step)
{
    change->count++;
    change->mean += step;
    change->variance += step * step;
}

/* Gives the number of the places in the panel that it is measured at, and lists them. */
static size_t list_known(const struct contender *contender, size_t panel_count, size_t *places)
{
    size_t count = 0;
    for (size_t k = 0; k < panel_count; k++)
        if (is_known(contender->at[k]))
            places[count++] = k;
    return count;
}

static void fill_known(struct workload *workload, struct contender *contender)
{
    const struct panel *panel = &workload->panel;
    for (size_t k = 0; k < panel->count; k++) {
        const struct cell *cell = cell_in_panel(workload, contender->candidate, k);
        bool is_measured = cell->state == CELL_MEASURED;
        contender->at[k] = !cell->is_allowed || (is_measured && !isfinite(cell->cost))
                               ? (struct guess){UNSERVED, 0}
                           : is_measured
                               ? (struct guess){(float)fmin(cell_loss(cell), UNSERVED / 2), 0}
                               : (struct guess){0, 1};
    }
}

static void count_changes(const struct contender *contender, size_t panel_count,
                          change_table changes)
{
    size_t places[MOST_IN_PANEL], count = list_known(contender, panel_count, places);
    for (size_t from = 0; from < count; from++) {
        float before = contender->at[places[from]].loss;
        for (size_t to = 0; before < TELLING_LOSS && to < count; to++)
            add_step(&changes[places[from]][places[to]],
                     fminf(contender->at[places[to]].loss, 2 * TELLING_LOSS) - before);
    }
}

static void conclude_changes(const struct panel *panel, change_table changes)
{
    float seen = PRIOR_COUNT * USUAL_VARIANCE, unlike = PRIOR_COUNT;
    for (size_t from = 0; from < panel->count; from++)
        for (size_t to = 0; to < panel->count; to++) {
            seen += changes[from][to].variance;
            unlike += changes[from][to].count * (1 - panel->likeness[from][to]);
        }
    for (size_t from = 0; from < panel->count; from++)
        for (size_t to = 0; to < panel->count; to++) {
            struct change *change = &changes[from][to];
            float count = change->count + PRIOR_COUNT, mean = change->mean / count,
                  prior = seen / unlike * (1 - panel->likeness[from][to]);
            change->variance = fmaxf((change->variance + PRIOR_COUNT * prior) / count - mean * mean,
                                     LEAST_VARIANCE);
            change->mean = mean;
        }
}

/*
 * How a contender's losses differ from a leader's, at the `known` places. The fewer parameters tell
 * the two apart, the likelier it is that the difference is the same everywhere.
 */
static struct change compare_with(const struct contender *leader, const struct contender *contender,
                                  const size_t *known)
{
    const struct config *own = contender->candidate->config, *other = leader->candidate->config;
    struct change change = {0};
    float differing = 0;
    for (size_t k = 0; k < own->count; k++)
        differing +=
            (float)!value_same(own->items[k].value, config_get_at(other, k, own->items[k].name));
    for (size_t k = 0; k < contender->known; k++) {
        float step = contender->at[known[k]].loss - leader->at[known[k]].loss;
        if (is_known(leader->at[known[k]]))
            add_step(&change, step);
    }
    if (change.count == 0)
        return (struct change){.variance = INFINITY};
    change.mean /= change.count;
    change.variance = fmaxf((change.variance - change.count * change.mean * change.mean +
                             differing * VARIANCE_PER_PARAMETER) /
                                change.count,
                            LEAST_VARIANCE);
    return change;
}

/* Several guesses at one loss, of which the surest count most. */
struct blend {
    float sum, total, least_variance;
};

static void blend_in(struct blend *blend, float loss, const struct change *change)
{
    float weight = 1 / (change->variance * change->variance);
    blend->sum += weight * (loss + change->mean);
    blend->total += weight;
    blend->least_variance = fminf(blend->least_variance, change->variance);
}

static void fill_unknown(struct contender *contender, size_t panel_count, change_table changes,
                         struct contender *const *leaders, size_t leader_count)
{
    size_t places[MOST_IN_PANEL];
    struct change from_leaders[SPEC_MOST_VARIANTS];
    contender->known = list_known(contender, panel_count, places);
    for (size_t k = 0; k < leader_count; k++)
        from_leaders[k] = compare_with(leaders[k], contender, places);
    for (size_t to = 0; to < panel_count; to++) {
        if (contender->at[to].spread == 0)
            continue;
        struct blend blend = {.least_variance = INFINITY};
        for (size_t k = 0; k < contender->known; k++)
            blend_in(&blend, contender->at[places[k]].loss, &changes[places[k]][to]);
        for (size_t k = 0; k < leader_count; k++)
            if (is_known(leaders[k]->at[to]))
                blend_in(&blend, leaders[k]->at[to].loss, &from_leaders[k]);
        contender->at[to] = blend.total > 0 ? (struct guess){fmaxf(blend.sum / blend.total, 0),
                                                             sqrtf(blend.least_variance)}
                                            : (struct guess){TELLING_LOSS / 2, TELLING_LOSS / 2};
    }
}

struct contender *guess_contenders(struct workload *workload)
{
    size_t count = workload->contenders.count, panel_count = workload->panel.count;
    struct contender *contenders = xcalloc(count + 1, sizeof *contenders);
    change_table *changes = xcalloc(1, sizeof *changes);
    struct contender *leaders[SPEC_MOST_VARIANTS];
    size_t leader_count = 0;
    for (size_t k = 0; k < count; k++) {
        if (candidates_have(&workload->leaders, workload->contenders.items[k]))
            leaders[leader_count++] = &contenders[k];
        contenders[k].candidate = workload->contenders.items[k];
        fill_known(workload, &contenders[k]);
        count_changes(&contenders[k], panel_count, *changes);
    }
    conclude_changes(&workload->panel, *changes);
    for (size_t k = 0; k < count; k++)
        fill_unknown(&contenders[k], panel_count, *changes, leaders, leader_count);
    free(changes);
    return contenders;
}
