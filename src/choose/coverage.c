#include "choose/coverage.h"

#include <math.h>

#include "spec/draw.h"

/* A value that is this many times beyond all measured ones is unlike them. */
static const double FAR = 2;

/* Finding that nothing is valid takes a look at the whole space, so that has a limit. */
static const double MOST_POINTS = 0x1p24;
enum { FEWEST_SPACES = 8 };

struct judging {
    struct arena arena;
    const struct spec *spec;
    const struct device_info *device;
    const struct dispatch_standing **dispatches;
    size_t count;
    const struct problem *near; /* the first that was judged */
    struct extent {
        double least, most;
    } * extents;   /* of the measured numbers, for each of the problem's values */
    double points; /* of the spaces that have been looked at, or that count as so large */
    struct coverage coverage;
};

static bool ships_beside(const struct dispatch_standing *dispatch,
                         const struct dispatch_standing *other)
{
    return dispatch->counting && dispatch_is_of(dispatch, other->tried->standing->target);
}

bool dispatch_is_first(const struct dispatches *dispatches,
                       const struct dispatch_standing *dispatch)
{
    for (size_t k = 0; k < dispatches->count; k++)
        if (ships_beside(dispatches->items[k], dispatch))
            return dispatches->items[k] == dispatch;
    return false;
}

static bool meets_own_constraints(struct arena *arena, const struct problem *problem)
{
    const struct spec *spec = problem->spec;
    for (size_t k = 0; k < spec->constraint_count; k++) {
        size_t count;
        const struct expr *const *terms = expr_split(arena, spec->constraints[k].expr, &count);
        /* No parameter has a value, so a term that needs one has no result. */
        struct value truth;
        for (size_t at = 0; at < count; at++)
            if (expr_eval(terms[at], problem->slots, arena, &truth, &(struct error){0}) &&
                !value_truth(truth))
                return false;
    }
    return true;
}

/* Past the limit it says no. So many have had none by then that the coverage has an example. */
static bool has_valid_config(struct judging *judging, struct allowed asked)
{
    double points = 1;
    for (size_t k = 0; k < judging->spec->parameter_count; k++)
        points *= (double)asked.problem->axes[k].count;
    struct config *baseline = judging->points < MOST_POINTS ? allowed_baseline(asked) : NULL;
    bool has = baseline;
    judging->points += fmin(points, MOST_POINTS / FEWEST_SPACES);
    config_release(baseline);
    return has;
}

static struct extent measure_extent(const struct judging *judging, const char *name)
{
    struct extent extent = {INFINITY, -INFINITY};
    for (size_t k = 0; k < judging->count; k++) {
        const struct dispatch *dispatch = &judging->dispatches[k]->dispatch;
        double real;
        for (size_t size = 0; size < dispatch->size_count; size++)
            if (value_as_real(config_get(dispatch->sizes[size].values, name), &real))
                extent = (struct extent){fmin(extent.least, real), fmax(extent.most, real)};
    }
    return extent;
}

static bool is_far(const struct judging *judging, const struct config *values)
{
    double real;
    for (size_t k = 0; k < values->count; k++)
        if (value_as_real(values->items[k].value, &real) && real > 0 &&
            (real * FAR < judging->extents[k].least || real > judging->extents[k].most * FAR))
            return true;
    return false;
}

static void keep_first(struct config **example, const struct config *values)
{
    if (!*example)
        *example = config_keep(values);
}

static void judge_problem(struct judging *judging, struct arena *arena, const struct config *values)
{
    const struct problem *problem = problem_near(arena, judging->near, judging->device, values);
    struct dispatch_question question = {values,
                                         .asked = allowed_near(arena, problem, judging->near)};
    struct coverage *coverage = &judging->coverage;
    bool is_served = false, is_measured = false;
    for (size_t k = 0; problem && k < judging->count; k++) {
        is_served = is_served || dispatch_choose(judging->dispatches[k], &question);
        is_measured |= dispatch_find_size(judging->dispatches[k], values) != SIZE_MAX;
    }
    if (problem && !is_served)
        keep_first(has_valid_config(judging, question.asked) ? &coverage->unserved
                                                             : &coverage->invalid,
                   values);
    else if (!is_measured && (!judging->spec->has_ranges || is_far(judging, values)))
        keep_first(&coverage->unmeasured, values);
}

/* The problems have no `axes`. */
static void judge_drawn(struct judging *judging, struct arena *arena, const struct problem *drawn)
{
    struct config *values = problem_to_config(drawn);
    if (!judging->near) {
        json_auto_t *object = config_to_json(values);
        judging->near = problem_at(&judging->arena, judging->spec, judging->device, object);
        judging->extents = arena_alloc(&judging->arena, values->count, sizeof *judging->extents);
        for (size_t k = 0; k < values->count; k++)
            judging->extents[k] = measure_extent(judging, values->items[k].name);
    }
    if (judging->near && meets_own_constraints(arena, drawn))
        judge_problem(judging, arena, values);
    config_release(values);
}

static bool is_mostly_elsewhere(const struct dispatch_standing *dispatch, const struct spec *spec)
{
    struct stored_target target = *dispatch->tried->standing->target;
    size_t listed = 0;
    for (size_t k = 0; k < dispatch->dispatch.size_count; k++) {
        json_auto_t *values = config_to_json(dispatch->dispatch.sizes[k].values);
        target.problem = values;
        listed += shipping_lists(dispatch->shipping, spec, &target);
    }
    return 2 * listed < dispatch->dispatch.size_count;
}

struct coverage coverage_judge(const struct dispatches *dispatches,
                               const struct dispatch_standing *first)
{
    const struct spec *spec = standing_spec_with_sets(first->tried->standing);
    if (!spec)
        return (struct coverage){0};
    struct judging judging = {.spec = spec, first->info};
    for (size_t k = 0; k < dispatches->count; k++)
        if (ships_beside(dispatches->items[k], first))
            ARENA_PUSH(&judging.arena, judging.dispatches, judging.count, dispatches->items[k]);
    struct drawing drawing = {0};
    while (!judging.coverage.unserved && !drawing_is_done(&drawing, spec)) {
        struct arena arena = {0}, scratch = {0};
        const struct problem *problems;
        size_t count;
        bool ok = drawing_next(&drawing, &arena, spec, first->info, &problems, &count,
                               &(struct error){0});
        for (size_t k = 0; ok && !judging.coverage.unserved && k < count; k++) {
            judge_drawn(&judging, &scratch, &problems[k]);
            arena_reset(&scratch);
        }
        arena_release(&scratch);
        arena_release(&arena);
    }
    drawing_release(&drawing);
    arena_release(&judging.arena);
    /* Whoever gives a problem with --set wants its variant, and knows that it may be a new one. */
    if (shipping_sets_problem(first->shipping, spec)) {
        config_release(judging.coverage.unmeasured);
        judging.coverage.unmeasured = NULL;
    } else {
        judging.coverage.is_mostly_elsewhere = is_mostly_elsewhere(first, spec);
    }
    return judging.coverage;
}

void coverage_release(struct coverage *coverage)
{
    config_release(coverage->unserved);
    config_release(coverage->invalid);
    config_release(coverage->unmeasured);
}
