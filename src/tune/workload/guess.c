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

/* Losses far past this say little about the configurations that matter. */
static const float TELLING_LOSS = 0.7F;

typedef struct change change_table[MOST_IN_PANEL][MOST_IN_PANEL];

/* Gives the number of the places in the panel that it is measured at, and lists them. */
static size_t list_known(const struct contender *contender, size_t panel_count, size_t *places)
{
    size_t count = 0;
    for (size_t k = 0; k < panel_count; k++)
        if (contender->at[k].spread == 0 && contender->at[k].loss < UNSERVED)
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
        for (size_t to = 0; before < TELLING_LOSS && to < count; to++) {
            struct change *change = &changes[places[from]][places[to]];
            float step = fminf(contender->at[places[to]].loss, 2 * TELLING_LOSS) - before;
            change->count++;
            change->mean += step;
            change->variance += step * step;
        }
    }
}

/* Turns the sums into what their names say. */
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

static void fill_unknown(struct contender *contender, size_t panel_count, change_table changes)
{
    size_t places[MOST_IN_PANEL];
    contender->known = list_known(contender, panel_count, places);
    for (size_t to = 0; to < panel_count; to++) {
        if (contender->at[to].spread == 0)
            continue;
        float sum = 0, total = 0, least = INFINITY;
        for (size_t k = 0; k < contender->known; k++) {
            const struct change *change = &changes[places[k]][to];
            float weight = 1 / (change->variance * change->variance);
            sum += weight * (contender->at[places[k]].loss + change->mean);
            total += weight;
            least = fminf(least, change->variance);
        }
        contender->at[to] = total > 0 ? (struct guess){fmaxf(sum / total, 0), sqrtf(least)}
                                      : (struct guess){TELLING_LOSS / 2, TELLING_LOSS / 2};
    }
}

struct contender *guess_contenders(struct workload *workload)
{
    size_t count = workload->contenders.count, panel_count = workload->panel.count;
    struct contender *contenders = xcalloc(count + 1, sizeof *contenders);
    change_table *changes = xcalloc(1, sizeof *changes);
    for (size_t k = 0; k < count; k++) {
        contenders[k].candidate = workload->contenders.items[k];
        fill_known(workload, &contenders[k]);
        count_changes(&contenders[k], panel_count, *changes);
    }
    conclude_changes(&workload->panel, *changes);
    for (size_t k = 0; k < count; k++)
        fill_unknown(&contenders[k], panel_count, *changes);
    free(changes);
    return contenders;
}
