/* Small moves within a space, for searchers that go from one configuration to the next. */
#include "search/space/internal.h"

enum { REPAIR_REACH = 32 };

/* Sets `axis` to `index` if that is in range and makes the axis's set valid. */
static bool try_index(const struct space *space, uint32_t *point, size_t axis, int64_t index)
{
    if (index < 0 || index >= (int64_t)space->axes[axis].count)
        return false;
    uint32_t old = point[axis];
    point[axis] = (uint32_t)index;
    if (set_contains(space_set_of(space, axis), point))
        return true;
    point[axis] = old;
    return false;
}

static bool next_on_side(const struct space *space, struct neighbours *cursor, uint32_t *point)
{
    if (cursor->reach == REACH_ADJACENT && cursor->distance)
        return false;
    int64_t from = point[cursor->axis], sign = cursor->upwards ? 1 : -1;
    int64_t room = cursor->upwards ? (int64_t)space->axes[cursor->axis].count - 1 - from : from;
    while (cursor->distance < room)
        if (try_index(space, point, cursor->axis, from + sign * ++cursor->distance))
            return true;
    return false;
}

bool space_next_neighbour(const struct space *space, const uint32_t *point,
                          struct neighbours *cursor, uint32_t *neighbour)
{
    space_copy_point(space, neighbour, point);
    while (cursor->axis < space->axis_count) {
        if (next_on_side(space, cursor, neighbour))
            return true;
        cursor->axis += cursor->upwards;
        cursor->upwards = !cursor->upwards;
        cursor->distance = 0;
    }
    return false;
}

static bool repair_one_axis(const struct space *space, const struct set *set, struct rng *rng,
                            uint32_t *point)
{
    size_t start = rng_below(rng, set->depth);
    int64_t sign = rng_next(rng) & 1 ? 1 : -1;
    for (int64_t distance = 1; distance <= REPAIR_REACH; distance++) {
        for (size_t k = 0; k < set->depth; k++) {
            size_t axis = set->axes[(start + k) % set->depth];
            if (try_index(space, point, axis, point[axis] + sign * distance) ||
                try_index(space, point, axis, point[axis] - sign * distance))
                return true;
        }
    }
    return false;
}

void space_repair(const struct space *space, struct rng *rng, uint32_t *point)
{
    for (size_t k = 0; k < space->set_count; k++) {
        const struct set *set = &space->sets[k];
        if (set_contains(set, point) || repair_one_axis(space, set, rng, point))
            continue;
        set_take_nearest_path(set, point);
        if (!set_contains(set, point) && !repair_one_axis(space, set, rng, point))
            set_sample(set, rng, point);
    }
}
