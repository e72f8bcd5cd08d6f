/* The sizes of a spec, with their weights. */
#include <stdlib.h>

#include "spec/draw.h"
#include "tune/workload/workload.h"

/* The sizes that are measured in any case, for each combination of the listed values. */
enum { SIZES_PER_RANGE = 16, MOST_USUAL_SIZES = 256 };

struct listing {
    struct workload_options *options;
    struct table indices;
};

static bool add_size(struct listing *listing, const struct problem *problem, bool is_corner,
                     struct error *error)
{
    struct workload_options *options = listing->options;
    double weight;
    if (!problem_weight(problem, &weight, error))
        return false;
    struct config *values = problem_to_config(problem);
    size_t index = options->size_count;
    struct hash key = problem_key(values);
    if (table_get(&listing->indices, key, &index)) {
        config_release(values);
    } else {
        table_put(&listing->indices, key, index);
        ARRAY_PUSH(options->sizes, options->size_count,
                   ((struct workload_size){values, .is_listed = true, .is_corner = is_corner}));
    }
    options->sizes[index].weight += weight;
    options->sizes[index].draws++;
    return true;
}

static bool draw_sizes(struct listing *listing, struct task *task, const struct device_info *device,
                       struct error *error)
{
    struct workload_options *options = listing->options;
    struct drawing drawing = {0};
    size_t count = 0;
    bool ok = true;
    while (ok && !drawing_is_done(&drawing, task->spec)) {
        struct arena arena = {0};
        const struct problem *problems;
        ok = drawing_next(&drawing, &arena, task->spec, device, &problems, &count, error);
        for (size_t k = 0; ok && k < count; k++)
            ok = add_size(listing, &problems[k], drawing.number <= DRAW_CORNERS, error);
        arena_release(&arena);
    }
    /* A problem that every draw gives is a listed one, beside the ranges. */
    for (size_t k = 0; k < options->size_count; k++)
        options->sizes[k].is_listed = options->sizes[k].draws == drawing.number;
    options->usual_count =
        (size_t)fmin(MOST_USUAL_SIZES,
                     SIZES_PER_RANGE * ((double)drawing.range_count + 0.5) * sqrt((double)count));
    drawing_release(&drawing);
    return ok;
}

bool workload_list_sizes(struct task *task, const struct device_info *device,
                         struct workload_options *options, struct error *error)
{
    struct listing listing = {.options = options};
    bool ok = !task->spec->has_ranges || draw_sizes(&listing, task, device, error);
    for (size_t k = 0; ok && !task->spec->has_ranges && k < task->problem_count; k++)
        ok = add_size(&listing, task->problems[k].problem, false, error);
    table_release(&listing.indices);
    double total = 0;
    for (size_t k = 0; k < options->size_count; k++)
        total += options->sizes[k].weight;
    return ok && (total > 0 ||
                  place_error(task->spec->dispatch.weight.place, error,
                              "the weight is 0 for every problem%s",
                              task->spec->has_ranges
                                  ? " that was drawn from the ranges; list the sizes that count"
                                  : ""));
}

void workload_release_sizes(struct workload_options *options)
{
    for (size_t k = 0; k < options->size_count; k++)
        config_release(options->sizes[k].values);
    free(options->sizes);
}
