#include "tune/gate_sizes.h"

#include <math.h>
#include <stdlib.h>

#include "base/rng.h"
#include "choose/other_sizes.h"
#include "measure/plan/binding.h"
#include "tune/size_trials.h"
#include "tune/workload/workload.h"

/* Further combinations of switches count as the last of these. */
enum { MOST_COMBINATIONS = 16 };

/* For the whole dispatch: of the landmarks that it has not measured, and again of the others. */
enum { MOST_LANDMARKS = 32 };

/* For each variant: sizes that are no landmarks, and were not measured. */
enum { FRESH_SIZES = 2 };

/* Between listed sizes. It takes many, as the rule seldom picks some variants. */
enum { DRAWS = 1024 };

double gate_size_distance(const struct config *a, const struct config *b)
{
    double sum = 0, x, y;
    for (size_t k = 0; k < a->count; k++) {
        struct value own = a->items[k].value, other = config_get_at(b, k, a->items[k].name);
        sum += value_as_real(own, &x) && value_as_real(other, &y) && x > 0 && y > 0
                   ? fabs(log(x / y))
                   : !value_same(own, other);
    }
    return sum;
}

double gate_size_bulk(const struct config *values)
{
    double sum = 0, value;
    for (size_t k = 0; k < values->count; k++)
        sum += value_as_real(values->items[k].value, &value) ? log1p(fabs(value)) : 0;
    return sum;
}

bool gate_size_fits_in_memory(const struct tuning *tuning, struct config *values)
{
    struct arena arena = {0};
    const struct plan *plan =
        plan_vary(&arena, tuning->task->problems->plan, (struct variation){.size = values});
    bool fits = !plan->problem || binding_fits_in_memory(plan);
    arena_release(&arena);
    return fits;
}

static const struct problem *problem_of(struct arena *arena, const struct gate_sizes *sizes,
                                        const struct config *values)
{
    return problem_near(arena, sizes->tuning->task->problems->problem, &sizes->tuning->device,
                        values);
}

static void add_size(struct gate_sizes *sizes, struct table *combinations,
                     const struct config *values, enum size_origin origin)
{
    struct arena arena = {0};
    const struct problem *problem = values ? problem_of(&arena, sizes, values) : NULL;
    if (problem) {
        struct gate_size size = {problem_to_config(problem), origin,
                                 .switches = MOST_COMBINATIONS - 1};
        struct hash key = size_trials_switches(problem);
        if (origin != ORIGIN_BETWEEN && combinations->count < MOST_COMBINATIONS)
            table_add(combinations, key, combinations->count);
        table_get(combinations, key, &size.switches);
        ARRAY_PUSH(sizes->items, sizes->count, size);
    }
    arena_release(&arena);
}

/*
 * A size on the line between two others, and so no larger than both. Its numbers are rounded to
 * some power of two, or to none, as constraints often ask for multiples. It may be NULL.
 */
static struct config *draw_between(const struct task *task, struct rng *rng)
{
    const struct task_problem *from = &task->problems[rng_below(rng, task->problem_count)],
                              *to = &task->problems[rng_below(rng, task->problem_count)];
    struct config *size = config_keep(from->values);
    double way = rng_uniform(rng), roundness = fmax(0, 1.5 * rng_uniform(rng) - 0.5), a, b;
    for (size_t k = 0; size && k < size->count; k++) {
        if (!other_sizes_vary(from->problem, k) || !value_as_real(size->items[k].value, &a) ||
            !value_as_real(config_get(to->values, size->items[k].name), &b) || b < 1 || a == b)
            continue;
        double value = a * pow(b / a, way), unit = exp2(floor(roundness * log2(value)));
        struct config *next = other_sizes_set(
            from->problem, size, k, (int64_t)fmax(floor(value / unit) * unit, fmin(a, b)));
        config_release(size);
        size = next;
    }
    return size;
}

bool gate_sizes_list(struct gate_sizes *sizes, const struct tuning *tuning, struct error *error)
{
    struct workload_options asked = {0};
    struct table combinations = {0}, drawn = {0};
    struct rng rng = {1};
    *sizes = (struct gate_sizes){.tuning = tuning};
    bool ok = workload_list_sizes(tuning->task, &tuning->device, &asked, error);
    for (size_t k = 0; ok && k < asked.size_count; k++) {
        const struct workload_size *size = &asked.sizes[k];
        table_put(&drawn, problem_key(size->values), 0);
        if (size->is_listed || gate_size_fits_in_memory(tuning, size->values))
            add_size(sizes, &combinations, size->values,
                     size->is_listed || size->is_corner ? ORIGIN_LANDMARK : ORIGIN_DRAWN);
        else
            sizes->has_too_large = true;
    }
    for (int k = 0; ok && !tuning->task->spec->has_ranges && k < DRAWS; k++) {
        struct config *size = draw_between(tuning->task, &rng);
        if (size && table_add(&drawn, problem_key(size), 0))
            add_size(sizes, &combinations, size, ORIGIN_BETWEEN);
        config_release(size);
    }
    sizes->combination_count = combinations.count;
    table_release(&combinations);
    table_release(&drawn);
    workload_release_sizes(&asked);
    return ok;
}

void gate_sizes_release(struct gate_sizes *sizes)
{
    for (size_t k = 0; k < sizes->count; k++)
        config_release(sizes->items[k].values);
    free(sizes->items);
}

struct choosing {
    struct arena *arena;
    const struct gate_sizes *sizes;
    const struct dispatch_standing *dispatch;
    struct ruling {
        const struct tried_variant *picked; /* by the rule; or NULL */
        struct hash category;
        bool is_measured;
    } * rulings; /* for each size */
    struct gate_test *tests;
    size_t test_count;
};

static void add_test(struct choosing *choosing, struct gate_test test)
{
    ARENA_PUSH(choosing->arena, choosing->tests, choosing->test_count, test);
}

static void test_rule_at(struct choosing *choosing, size_t size)
{
    add_test(choosing, (struct gate_test){choosing->rulings[size].picked,
                                          .size = &choosing->sizes->items[size]});
}

static struct ruling apply_rule(const struct gate_sizes *sizes,
                                const struct dispatch_standing *dispatch,
                                const struct config *values)
{
    struct arena arena = {0};
    struct dispatch_question question = {values,
                                         allowed_near(&arena, problem_of(&arena, sizes, values),
                                                      sizes->tuning->task->problems->problem),
                                         .device = &sizes->tuning->device};
    struct ruling ruling = {dispatch_choose(dispatch, &question),
                            dispatch_category_key(values, dispatch->kinds),
                            dispatch_find_size(dispatch, values) != SIZE_MAX};
    arena_release(&arena);
    return ruling;
}

/* Too many are thinned evenly. */
static void test_landmarks(struct choosing *choosing, bool are_measured)
{
    size_t *found = NULL, count = 0;
    for (size_t k = 0; k < choosing->sizes->count; k++)
        if (choosing->sizes->items[k].origin == ORIGIN_LANDMARK && choosing->rulings[k].picked &&
            choosing->rulings[k].is_measured == are_measured)
            ARENA_PUSH(choosing->arena, found, count, k);
    size_t taken = count < MOST_LANDMARKS ? count : MOST_LANDMARKS;
    for (size_t k = 0; k < taken; k++)
        test_rule_at(choosing, found[k * count / taken]);
}

static void test_fresh_sizes(struct choosing *choosing, const struct tried_variant *tried)
{
    for (size_t k = 0, taken = 0; taken < FRESH_SIZES && k < choosing->sizes->count; k++)
        if (choosing->sizes->items[k].origin != ORIGIN_LANDMARK &&
            choosing->rulings[k].picked == tried && !choosing->rulings[k].is_measured) {
            test_rule_at(choosing, k);
            taken++;
        }
}

/* Of the sizes with the greatest of some value, the largest; or the reverse, if `sign` is -1. */
static void test_extreme(struct choosing *choosing, const size_t *among, size_t count,
                         size_t position, double sign)
{
    size_t chosen = SIZE_MAX;
    double most = -INFINITY, most_bulk = -INFINITY, value;
    for (size_t k = 0; k < count; k++) {
        const struct config *values = choosing->sizes->items[among[k]].values;
        if (!value_as_real(values->items[position].value, &value) || sign * value < most)
            continue;
        double bulk = sign * gate_size_bulk(values);
        if (sign * value > most || bulk > most_bulk) {
            most = sign * value;
            most_bulk = bulk;
            chosen = among[k];
        }
    }
    if (chosen != SIZE_MAX)
        test_rule_at(choosing, chosen);
}

/*
 * At the extremes of the sizes that it serves. The trials at awkward sizes keep the switches as
 * they are, so it also has those around the size that is nearest to where it had its own.
 */
static void test_combination(struct choosing *choosing, const struct tried_variant *tried,
                             size_t switches)
{
    const struct gate_sizes *sizes = choosing->sizes;
    const struct config *home = choosing->dispatch->dispatch.sizes[tried->size].values;
    size_t *served = NULL, count = 0;
    const struct gate_size *nearest = NULL;
    double least = INFINITY;
    for (size_t k = 0; k < sizes->count; k++) {
        const struct gate_size *size = &sizes->items[k];
        if (size->switches != switches || size->origin == ORIGIN_BETWEEN ||
            !hash_equal(choosing->rulings[k].category, tried->category))
            continue;
        if (choosing->rulings[k].picked == tried)
            ARENA_PUSH(choosing->arena, served, count, k);
        double distance = gate_size_distance(size->values, home);
        if (distance < least &&
            other_sizes_allow(tried->standing->allowed.problem, &sizes->tuning->device,
                              tried->row.config, size->values)) {
            least = distance;
            nearest = size;
        }
    }
    for (size_t k = 0; k < sizes->items->values->count; k++) {
        test_extreme(choosing, served, count, k, 1);
        test_extreme(choosing, served, count, k, -1);
    }
    if (nearest && least > 0) {
        add_test(choosing, (struct gate_test){tried, nearest, .is_around = false});
        add_test(choosing, (struct gate_test){tried, nearest, .is_around = true});
    }
}

size_t gate_sizes_choose(struct arena *arena, const struct gate_sizes *sizes,
                         const struct dispatch_standing *dispatch, struct gate_test **tests)
{
    struct choosing choosing = {arena, sizes, dispatch,
                                .rulings = arena_alloc(arena, sizes->count, sizeof(struct ruling))};
    for (size_t k = 0; k < sizes->count; k++)
        choosing.rulings[k] = apply_rule(sizes, dispatch, sizes->items[k].values);
    test_landmarks(&choosing, false);
    if (sizes->tuning->task->spec->has_ranges)
        test_landmarks(&choosing, true);
    for (size_t k = 0; k < dispatch->dispatch.estimate_count; k++) {
        if (!dispatch->tried[k].row.id)
            continue;
        for (size_t switches = 0; switches < sizes->combination_count; switches++)
            test_combination(&choosing, &dispatch->tried[k], switches);
        test_fresh_sizes(&choosing, &dispatch->tried[k]);
    }
    *tests = choosing.tests;
    return choosing.test_count;
}
