#include "measure/plan/geometry.h"

#include <math.h>

#include "device/variant.h"

enum { DIMENSIONS = 3 };

static const double EXTENT_LIMIT = 0x1p48;

struct extents_rule {
    const char *key;
    unsigned most;
    bool rounds_up; /* takes reals, and 0 */
};

/* Leaves the extents past `*count` as they are. */
static bool evaluate_extents(struct arena *scratch, const struct formula *formula,
                             const struct value *slots, struct extents_rule rule, uint64_t *extents,
                             unsigned *count, struct error *error)
{
    struct value value;
    if (!formula_eval(formula, slots, scratch, &value, error))
        return false;
    const struct value *items = value.kind == VALUE_LIST ? value.list->items : &value;
    size_t length = value.kind == VALUE_LIST ? value.list->count : 1;
    if (length < 1 || length > rule.most)
        return place_error(formula->place, error, "%s takes 1 to %u extents, not %zu", rule.key,
                           rule.most, length);
    for (*count = 0; *count < length; ++*count) {
        double real;
        if (!value_as_real(items[*count], &real))
            return place_error(formula->place, error, "%s takes numbers, not %s", rule.key,
                               value_kind_name(items[*count]));
        if (!(real >= !rule.rounds_up && real <= EXTENT_LIMIT) ||
            (!rule.rounds_up && real != floor(real)))
            return place_error(formula->place, error, "%s needs a positive%s number, not %g",
                               rule.key, rule.rounds_up ? "" : " whole", real);
        extents[*count] = (uint64_t)ceil(real);
    }
    return true;
}

static uint64_t ceil_div(uint64_t a, uint64_t b)
{
    return (a + b - 1) / b;
}

bool geometry_resolve(struct arena *scratch, const struct binding *binding,
                      const struct spec_launch *written, const struct value *slots,
                      uint64_t auto_threads, struct launch *launch, struct error *error)
{
    const struct spec_kernel *kernel = &binding->spec->kernels[written->kernel];
    bool in_threads = written->threads.expr;
    for (int k = 0; k < DIMENSIONS; k++)
        launch->block[k] = launch->grid[k] = launch->cluster[k] = 1;
    launch->cooperative = false;
    if (kernel->is_call)
        return true;
    unsigned block_count = 0, cluster_count;
    if (!evaluate_extents(scratch, in_threads ? &written->threads : &written->grid, slots,
                          (struct extents_rule){in_threads ? "threads" : "grid", DIMENSIONS, true},
                          launch->grid, &launch->dimensions, error))
        return false;
    if (written->block.expr) {
        if (!evaluate_extents(scratch, &written->block, slots,
                              (struct extents_rule){"block", DIMENSIONS, false}, launch->block,
                              &block_count, error))
            return false;
    } else if (binding->plan) {
        launch_choose_block(&binding->plan->device, auto_threads, in_threads ? launch->grid : NULL,
                            launch);
        block_count = launch->block[2] > 1 ? 3 : launch->block[1] > 1 ? 2 : 1;
    }
    if (block_count > launch->dimensions)
        launch->dimensions = block_count;
    if (kernel->cluster.expr &&
        !evaluate_extents(scratch, &kernel->cluster, slots,
                          (struct extents_rule){"cluster", DIMENSIONS, false}, launch->cluster,
                          &cluster_count, error))
        return false;
    for (int k = 0; k < DIMENSIONS; k++) {
        uint64_t blocks = ceil_div(launch->grid[k], in_threads ? launch->block[k] : 1);
        launch->grid[k] = ceil_div(blocks, launch->cluster[k]) * launch->cluster[k];
    }
    return !kernel->cooperative.expr ||
           formula_truth(&kernel->cooperative, slots, scratch, &launch->cooperative, error);
}

static bool resolve_strides(struct arena *scratch, const struct spec_tensor_map *written,
                            const struct value *slots, struct tensor_map *map, struct error *error)
{
    unsigned count = map->rank - 1;
    for (unsigned k = 0; k < count; k++)
        if (__builtin_mul_overflow(k ? map->strides[k - 1] : 1, map->shape[k], &map->strides[k]))
            map->strides[k] = (uint64_t)EXTENT_LIMIT;
    if (written->strides.expr &&
        !evaluate_extents(scratch, &written->strides, slots,
                          (struct extents_rule){"strides", COUNT_OF(map->strides), false},
                          map->strides, &count, error))
        return false;
    if (count != map->rank - 1)
        return place_error(written->strides.place, error,
                           "strides leave out the innermost dimension, so there must be %u",
                           map->rank - 1);
    return true;
}

bool geometry_tensor_map(struct arena *scratch, const struct binding *binding, size_t argument,
                         const struct value *slots, struct tensor_map *map, struct error *error)
{
    const struct spec_argument *declared = &binding->spec->arguments[argument];
    const struct spec_tensor_map *written = &declared->tensor_map;
    const struct bound_argument *buffer = &binding->arguments[written->of];
    *map = (struct tensor_map){.number = buffer->type.lanes[0].number};
    unsigned box_count;
    int64_t swizzle = 0;
    if (!evaluate_extents(scratch, &written->shape, slots,
                          (struct extents_rule){"shape", COUNT_OF(map->shape), false}, map->shape,
                          &map->rank, error) ||
        !evaluate_extents(scratch, &written->box, slots,
                          (struct extents_rule){"box", COUNT_OF(map->box), false}, map->box,
                          &box_count, error) ||
        !resolve_strides(scratch, written, slots, map, error) ||
        (written->swizzle.expr && !formula_int(&written->swizzle, slots, scratch, &swizzle, error)))
        return false;
    if (box_count != map->rank)
        return place_error(written->box.place, error, "box needs %u extents, as shape has",
                           map->rank);
    if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128)
        return place_error(written->swizzle.place, error, "swizzle must be 0, 32, 64 or 128");
    map->swizzle = (unsigned)swizzle;
    unsigned number_size = number_info(map->number)->size;
    double reach = (double)map->shape[0];
    for (unsigned k = 1; k < map->rank; k++) {
        reach += (double)(map->shape[k] - 1) * (double)map->strides[k - 1];
        map->strides[k - 1] *= number_size;
    }
    if (reach * number_size > (double)buffer->size)
        return place_error(declared->place, error, "'%s' reaches past the end of '%s'",
                           declared->name, binding->spec->arguments[written->of].name);
    return true;
}
