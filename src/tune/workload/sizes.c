/* Which sizes are measured, in which order, and what each stands for. */
#include <stdlib.h>
#include <string.h>

#include "choose/dispatched.h"
#include "store/encode.h"
#include "tune/size_trials.h"
#include "tune/workload/state.h"
#include "tune/yardstick_rounds.h"

/* In doublings of one value. */
static const double CATEGORY_DISTANCE = 32;

/* Each place in the order goes to the best of so many sizes. Past the last, they are as written. */
enum { TRIES_PER_PLACE = 12, ORDERED_PLACES = 256 };

bool sizes_share_categories(const struct size *a, const struct size *b)
{
    return hash_equal(a->categories, b->categories);
}

double sizes_distance(const struct size *a, const struct size *b)
{
    double sum = sizes_share_categories(a, b) ? 0 : CATEGORY_DISTANCE * CATEGORY_DISTANCE;
    for (size_t k = 0; k < a->given->values->count; k++)
        sum += (a->coordinates[k] - b->coordinates[k]) * (a->coordinates[k] - b->coordinates[k]);
    return sqrt(sum);
}

static double likeness_of(const struct workload *workload, const struct size *a,
                          const struct size *b)
{
    double apart = sizes_distance(a, b) / (0.5 * workload->usual_distance);
    return 1 / ((1 + apart * apart) * (1 + apart * apart));
}

double sizes_expense(const struct workload *workload, const struct size *size)
{
    /* A kernel of this length takes as long to sample as any job takes to set up. */
    static const double SHORT_MS = 0.3;
    bool counts = workload->budget.seconds && size->best && size->allowed.problem;
    return counts ? 1 + size->best->outcome.time_ms / SHORT_MS : 1;
}

static void locate(struct arena *arena, struct size *size)
{
    const struct config *values = size->given->values;
    size->coordinates = arena_alloc(arena, values->count, sizeof *size->coordinates);
    for (size_t k = 0; k < values->count; k++) {
        double value;
        if (!dispatch_is_category(values->items[k].value) &&
            value_as_real(values->items[k].value, &value))
            size->coordinates[k] = value > 0 ? log2(value) : -1 - log2(1 - value);
    }
    size->categories = dispatch_category_key(values, values);
}

static double find_usual_distance(struct workload *workload)
{
    enum { PAIRS = 512 };
    struct rng rng = {1};
    double sum = 1, count = 1;
    for (size_t k = 0; k < PAIRS; k++) {
        const struct size *a = &workload->sizes[rng_below(&rng, workload->options.size_count)],
                          *b = &workload->sizes[rng_below(&rng, workload->options.size_count)];
        if (a != b && sizes_share_categories(a, b)) {
            sum += sizes_distance(a, b);
            count++;
        }
    }
    return sum / count;
}

/* By weight, and by `gaps`: each size's distance from the nearest that has its place. */
static struct size *draw_by_gap(struct workload *workload, const double *gaps, double total,
                                struct rng *rng)
{
    double left = total * rng_uniform(rng);
    struct size *drawn = NULL;
    for (size_t k = 0; left >= 0 && k < workload->options.size_count; k++) {
        double need = workload->sizes[k].given->weight * gaps[k];
        drawn = need > 0 ? &workload->sizes[k] : drawn;
        left -= need;
    }
    return drawn;
}

static double total_gap(const struct workload *workload, const double *gaps,
                        const struct size *added)
{
    double total = 0;
    for (size_t k = 0; k < workload->options.size_count; k++)
        total += workload->sizes[k].given->weight *
                 fmin(gaps[k], sizes_distance(added, &workload->sizes[k]));
    return total;
}

/* The order owes nothing to the seed, so that all runs of a spec measure the same sizes. */
void sizes_arrange(struct workload *workload)
{
    size_t count = workload->options.size_count, placed = 0;
    workload->sizes = arena_alloc(&workload->arena, count, sizeof *workload->sizes);
    workload->order = arena_alloc(&workload->arena, count, sizeof(struct size *));
    workload->open = arena_alloc(&workload->arena, count, sizeof(struct size *));
    workload->fitted_sizes = arena_alloc(&workload->arena, count, sizeof(struct size *));
    double *gaps = xcalloc(count, sizeof *gaps), total = 0;
    bool *has_place = xcalloc(count, sizeof *has_place);
    for (size_t k = 0; k < count; k++) {
        workload->sizes[k].given = &workload->options.sizes[k];
        locate(&workload->arena, &workload->sizes[k]);
        total += workload->sizes[k].given->weight * (gaps[k] = 4 * CATEGORY_DISTANCE);
    }
    workload->usual_distance = find_usual_distance(workload);
    for (struct rng rng = {1}; total > 0 && placed < ORDERED_PLACES; placed++) {
        double least = INFINITY;
        for (size_t k = 0; k < TRIES_PER_PLACE; k++) {
            struct size *size = draw_by_gap(workload, gaps, total, &rng);
            double left = total_gap(workload, gaps, size);
            workload->order[placed] = left < least ? size : workload->order[placed];
            least = fmin(least, left);
        }
        total = least;
        has_place[workload->order[placed] - workload->sizes] = true;
        for (size_t k = 0; k < count; k++)
            gaps[k] = fmin(gaps[k], sizes_distance(workload->order[placed], &workload->sizes[k]));
    }
    for (size_t k = 0; k < count; k++)
        if (!has_place[k])
            workload->order[placed++] = &workload->sizes[k];
    free(has_place);
    free(gaps);
}

bool sizes_open(struct workload *workload, struct size *size, struct error *error)
{
    const struct workload_options *options = &workload->options;
    struct engine_options *own = &size->search.options;
    if (size->state != SIZE_CLOSED || *workload->observer->stop)
        return true;
    size->state = SIZE_PASSED_OVER;
    *own = options->common;
    if (!options->prepare(options->context, (size_t)(size - workload->sizes), size->given,
                          &size->search, error))
        return false;
    if (!own->space || *workload->observer->stop)
        return true;
    own->revision.objective = own->objective;
    if (!store_begin_revision(own->store, own->run, &own->revision, &size->revision, error) ||
        !yardsticks_begin(own, size->revision, error))
        return false;
    size->state = SIZE_OPEN;
    size->best_cost = NAN;
    workload->open[workload->open_count++] = size;
    workload->progress.size_count = workload->open_count;
    workload->budget.evaluations += own->budget.evaluations;
    size->allowed = allowed_for(&workload->arena, own->problem->problem);
    size->switches = size->categories;
    if (size->allowed.problem)
        hash_add_hash(&size->switches, size_trials_switches(size->allowed.problem));
    uint32_t *point = arena_alloc(&workload->arena, 1, space_point_size(own->space));
    space_baseline(own->space, point);
    struct config *baseline = space_to_config(own->space, point);
    size->baseline = cell_find(workload, candidate_find(workload, baseline), size);
    config_release(baseline);
    return own->fresh || cells_read(workload, size, error);
}

static bool find_stored(const struct workload *workload, struct table *stored, struct error *error)
{
    const struct engine_options *first = &workload->open[0]->search.options;
    struct catalog catalog = {0};
    struct stored_target *targets;
    size_t count = 0;
    bool ok = catalog_targets(
        &catalog, first->store,
        &(struct target_filter){first->revision.name, .backend = first->revision.backend}, &targets,
        &count, error);
    for (size_t k = 0; ok && k < count; k++)
        if (stored_target_is_on(&targets[k], first->revision.device, first->revision.device_info))
            table_put(stored, encode_identity(targets[k].problem), 0);
    catalog_release(&catalog);
    return ok;
}

bool sizes_open_known(struct workload *workload, struct error *error)
{
    struct table stored = {0};
    bool ok = true;
    for (size_t k = 0; ok && !workload->open_count && k < workload->options.size_count; k++)
        ok = sizes_open(workload, workload->order[k], error);
    ok = ok && (!workload->open_count || find_stored(workload, &stored, error));
    for (size_t k = 0; ok && k < workload->options.size_count; k++) {
        struct size *size = workload->order[k];
        if (size->given->is_listed ||
            table_get(&stored, encode_config_key(size->given->values), NULL))
            ok = sizes_open(workload, size, error);
    }
    table_release(&stored);
    return ok;
}

bool sizes_open_usual(struct workload *workload, struct error *error)
{
    bool ok = true;
    for (size_t k = 0; ok && k < workload->options.size_count; k++)
        ok = !workload->sizes[k].given->is_corner ||
             sizes_open(workload, &workload->sizes[k], error);
    for (size_t k = 0, drawn = 0;
         ok && k < workload->options.size_count && drawn < workload->options.usual_count; k++) {
        struct size *size = workload->order[k];
        ok = sizes_open(workload, size, error);
        drawn += size->state == SIZE_OPEN && !size->given->is_listed;
    }
    return ok;
}

/* What the rule lost near a size, at sizes that it was not fitted on. */
static double loss_near(const struct workload *workload, const struct size *size)
{
    double sum = 0, total = 1e-9;
    for (size_t k = 0; k < workload->dispatch.size_count; k++) {
        double loss = workload->dispatch.sizes[k].unseen_loss;
        double likeness = likeness_of(workload, size, workload->fitted_sizes[k]);
        sum += isfinite(loss) ? likeness * likeness * loss : 0;
        total += likeness * likeness;
    }
    return sum / total;
}

bool sizes_open_unsure(struct workload *workload, size_t count, struct error *error)
{
    static const double LEAST_DOUBT = 0.005;
    size_t all = workload->options.size_count;
    double *doubts = xcalloc(all, sizeof *doubts), *gaps = xcalloc(all, sizeof *gaps);
    for (size_t k = 0; k < all; k++) {
        const struct size *size = &workload->sizes[k];
        if (size->state == SIZE_CLOSED)
            doubts[k] = size->given->weight * (LEAST_DOUBT + loss_near(workload, size));
        gaps[k] = INFINITY;
    }
    bool ok = true;
    for (size_t wanted = workload->open_count + count, counted = 0;
         ok && workload->open_count < wanted;) {
        for (; counted < workload->open_count; counted++)
            for (size_t k = 0; k < all; k++)
                gaps[k] =
                    fmin(gaps[k], sizes_distance(workload->open[counted], &workload->sizes[k]));
        size_t worst = 0;
        for (size_t k = 0; k < all; k++)
            worst = doubts[k] * gaps[k] > doubts[worst] * gaps[worst] ? k : worst;
        if (!(doubts[worst] * gaps[worst] > 0))
            break;
        doubts[worst] = 0;
        ok = sizes_open(workload, &workload->sizes[worst], error);
    }
    free(doubts);
    free(gaps);
    return ok;
}

void sizes_share_weight(const struct workload *workload, struct size *const *among, size_t count,
                        double *shares)
{
    size_t *places = xcalloc(workload->options.size_count, sizeof *places); /* from 1 */
    double total = 0;
    for (size_t k = 0; k < count; k++) {
        places[among[k] - workload->sizes] = k + 1;
        shares[k] = 0;
    }
    for (size_t k = 0; count && k < workload->options.size_count; k++) {
        const struct size *size = &workload->sizes[k];
        size_t nearest = places[k] ? places[k] - 1 : 0;
        double least = INFINITY;
        for (size_t at = 0; !places[k] && at < count; at++) {
            double distance = sizes_distance(size, among[at]);
            nearest = distance < least ? at : nearest;
            least = fmin(least, distance);
        }
        double weight = size->state == SIZE_PASSED_OVER ? 0 : size->given->weight;
        shares[nearest] += weight;
        total += weight;
    }
    for (size_t k = 0; k < count; k++)
        shares[k] = total > 0 ? shares[k] / total : 1 / (double)count;
    free(places);
}

bool sizes_grow_panel(struct workload *workload, size_t count, struct error *error)
{
    struct panel *panel = &workload->panel;
    size_t before = panel->count;
    while (panel->count < count && panel->count < MOST_IN_PANEL &&
           workload->next_for_panel < workload->options.size_count) {
        struct size *size = workload->order[workload->next_for_panel++];
        if (!sizes_open(workload, size, error))
            return false;
        if (size->state != SIZE_OPEN)
            continue;
        size_t place = panel->count++;
        panel->sizes[place] = size;
        size->place_in_panel = place + 1;
        for (size_t k = 0; k <= place; k++)
            panel->likeness[place][k] = panel->likeness[k][place] =
                (float)likeness_of(workload, size, panel->sizes[k]);
    }
    if (panel->count > before)
        sizes_share_weight(workload, panel->sizes, panel->count, panel->shares);
    return true;
}
