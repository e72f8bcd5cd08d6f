#include "output/dispatch_map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/divisor.h"
#include "choose/dispatched.h"
#include "choose/other_sizes.h"

enum { MOST_CELLS = 32768, MOST_POINTS = 128, MOST_POINTS_OF_STRIP = 1024 };

/* The measured values of one name. */
struct extent {
    struct value *distinct; /* ascending */
    size_t count;
    int64_t unit; /* divides them all; 0 unless they are positive integers */
    size_t most;  /* points that it could have */
};

static struct extent measure_extent(struct arena *arena, const struct dispatch *dispatch,
                                    const char *name)
{
    struct sized_value *sorted = sized_values_sort(dispatch, name);
    struct extent extent = {0};
    bool is_size = true;
    for (size_t k = 0; k < dispatch->size_count; k++) {
        struct value value = sorted[k].value;
        if (!k || !value_same(value, sorted[k - 1].value))
            ARENA_PUSH(arena, extent.distinct, extent.count, value);
        is_size &= value.kind == VALUE_INT && value.integer > 0;
        extent.unit = is_size ? common_divisor(value.integer, extent.unit) : 0;
    }
    extent.most = extent.count;
    if (extent.unit) {
        int64_t span = sorted[dispatch->size_count - 1].value.integer - sorted->value.integer;
        extent.most = (size_t)(span / extent.unit) + 1;
    }
    free(sorted);
    return extent;
}

/* The points of a size are multiples of its unit, as constraints often ask for that. */
static void spread_points(struct arena *arena, struct extent extent, size_t count,
                          struct map_axis *axis)
{
    struct value first = extent.distinct[0], last = extent.distinct[extent.count - 1];
    axis->is_size = extent.unit && count > 1;
    for (size_t k = 0; k < count; k++) {
        struct value point =
            extent.distinct[count > 1 ? k * (extent.count - 1) / (count - 1) : extent.count / 2];
        if (axis->is_size && k && k + 1 < count) {
            int64_t unit = extent.unit, least = axis->points[k - 1].integer / unit + 1,
                    most = last.integer / unit - (int64_t)(count - 1 - k);
            double low = (double)first.integer,
                   wanted = low * pow((double)last.integer / low, (double)k / (double)(count - 1)) /
                            (double)unit;
            int64_t units = wanted < (double)most ? llround(wanted) : most;
            point = value_int(unit * (units < least ? least : units > most ? most : units));
        }
        ARENA_PUSH(arena, axis->points, axis->point_count, point);
    }
}

/* The axes take turns to gain a point. */
static void share_cells(struct arena *arena, struct dispatch_map *map, const struct extent *extents)
{
    size_t *counts = arena_alloc(arena, map->axis_count, sizeof *counts),
           most = map->axis_count > 1 ? MOST_POINTS : MOST_POINTS_OF_STRIP;
    map->cell_count = 1;
    for (size_t k = 0; k < map->axis_count; k++)
        counts[k] = 1;
    for (size_t count = 2; count <= most; count++)
        for (size_t k = 0; k < map->axis_count; k++) {
            size_t cells = map->cell_count / counts[k] * count;
            if (counts[k] + 1 == count && count <= extents[k].most && cells <= MOST_CELLS) {
                counts[k] = count;
                map->cell_count = cells;
            }
        }
    for (size_t k = 0; k < map->axis_count; k++)
        spread_points(arena, extents[k], counts[k], &map->axes[k]);
}

/* The position of a value that the spec computes from others; SIZE_MAX if `name` is none such. */
static size_t find_computed(const struct problem *problem, const char *name)
{
    struct config *own = problem ? problem_to_config(problem) : NULL;
    size_t found = SIZE_MAX;
    for (size_t k = 0; own && k < own->count; k++)
        if (strcmp(own->items[k].name, name) == 0 && other_sizes_is_computed(problem, k))
            found = k;
    config_release(own);
    return found;
}

static size_t pick_at(const struct dispatch_standing *dispatch, const struct problem *near,
                      const struct config *values, struct arena *scratch)
{
    const struct problem *problem =
        near ? problem_near(scratch, near, dispatch->info, values) : NULL;
    if (dispatch->version && !problem)
        return DISPATCH_NO_VARIANT;
    struct dispatch_question question = {.values = values};
    if (problem)
        question.asked = allowed_near(scratch, problem, near);
    const struct tried_variant *chosen = dispatch_choose(dispatch, &question);
    return chosen ? chosen->variant : DISPATCH_NO_VARIANT;
}

/* A new configuration with the axes' values at a cell. */
static struct config *cell_values(const struct dispatch_map *map, size_t cell,
                                  struct arena *scratch)
{
    struct config_item *items = arena_alloc(scratch, map->axis_count, sizeof *items);
    for (size_t k = map->axis_count; k-- > 0; cell /= map->axes[k].point_count)
        items[k] = (struct config_item){map->axes[k].name,
                                        map->axes[k].points[cell % map->axes[k].point_count]};
    return config_create(items, map->axis_count);
}

struct dispatch_map dispatch_map_make(struct arena *arena, const struct dispatch_summary *summary)
{
    const struct dispatch_standing *dispatch = summary->standing;
    const struct problem *near = dispatch->tried->standing->allowed.problem;
    struct dispatch_map map = {0};
    struct extent *extents = arena_alloc(arena, summary->varying.count, sizeof *extents);
    size_t computed = SIZE_MAX;
    for (size_t k = 0; k < summary->varying.count; k++) {
        const char *name = summary->varying.items[k];
        size_t position = find_computed(near, name);
        if (position != SIZE_MAX) {
            computed = position;
            continue;
        }
        extents[map.axis_count] = measure_extent(arena, summary->dispatch, name);
        ARENA_PUSH(arena, map.axes, map.axis_count, (struct map_axis){.name = name});
    }
    share_cells(arena, &map, extents);

    struct config *base =
        near ? problem_to_config(near) : config_keep(summary->dispatch->sizes->values);
    struct arena scratch = {0};
    map.variants = arena_alloc(arena, map.cell_count, sizeof *map.variants);
    for (size_t cell = 0; cell < map.cell_count; cell++) {
        /* Setting a computed value has all of them worked out again. */
        struct config *changes = cell_values(&map, cell, &scratch),
                      *given = config_update(base, changes),
                      *values = computed == SIZE_MAX ? config_keep(given)
                                                     : other_sizes_set(near, given, computed, 0);
        map.variants[cell] =
            values ? pick_at(dispatch, near, values, &scratch) : DISPATCH_NO_VARIANT;
        config_release(changes);
        config_release(given);
        config_release(values);
        arena_reset(&scratch);
    }
    arena_release(&scratch);
    config_release(base);
    return map;
}
