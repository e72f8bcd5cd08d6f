/* Sees to it that some variant is allowed at sizes that were never measured. */
#include <stdlib.h>

#include "tune/workload/state.h"

struct probes unserved_probes(const struct workload *workload)
{
    const struct size *first = workload->open[0];
    struct config_list inside = {0};
    for (size_t k = workload->options.size_count; k-- > 0 && inside.count < PROBES_OF_A_KIND;)
        if (workload->order[k]->state == SIZE_CLOSED && !workload->order[k]->given->is_corner)
            config_list_add(&inside, workload->order[k]->given->values);
    struct probes probes =
        probes_make(first->allowed.problem, first->search.options.revision.device_info, &inside);
    config_list_release(&inside);
    return probes;
}

static size_t count_served(const struct probes *probes, const struct config *config,
                           const struct config_list *sizes)
{
    size_t count = 0;
    for (size_t k = 0; k < sizes->count; k++)
        count += probes_allow(probes, config, sizes->items[k]);
    return count;
}

/* Moves `point` to the neighbour that serves most of `sizes`. False if none serves more. */
static bool climb(struct workload *workload, const struct probes *probes, const struct space *space,
                  uint32_t *point, const struct config_list *sizes, size_t *served)
{
    enum { MOST_NEIGHBOURS = 256 };
    uint32_t *from = xmemdup(point, space_point_size(space)),
             *next = xmalloc(space_point_size(space));
    struct neighbours cursor = {.reach = REACH_ANY};
    size_t before = *served;
    for (size_t k = 0; k < MOST_NEIGHBOURS && *served < sizes->count &&
                       space_next_neighbour(space, from, &cursor, next);
         k++) {
        struct config *config = space_to_config(space, next);
        size_t count = count_served(probes, config, sizes);
        if (count > *served && !candidate_find(workload, config)->has_failed) {
            space_copy_point(space, point, next);
            *served = count;
        }
        config_release(config);
    }
    free(from);
    free(next);
    return *served > before;
}

void unserved_pin(struct workload *workload, const struct probes *probes)
{
    struct size *size = workload->panel.sizes[0];
    const struct candidate *leader = workload->panel.served_by[0];
    const struct space *space = size->search.options.space;
    struct config_list unserved = {0};
    for (size_t k = 0; k < probes->sizes.count; k++) {
        bool is_served = false;
        for (size_t at = 0; !is_served && at < workload->leaders.count; at++)
            is_served =
                probes_allow(probes, workload->leaders.items[at]->config, probes->sizes.items[k]);
        if (!is_served)
            config_list_add(&unserved, probes->sizes.items[k]);
    }
    uint32_t *point = xmalloc(space_point_size(space));
    size_t served = 0;
    if (unserved.count && leader && space_from_config(space, leader->config, point))
        while (climb(workload, probes, space, point, &unserved, &served))
            continue;
    if (served) {
        struct config *config = space_to_config(space, point);
        cell_find(workload, candidate_find(workload, config), size)->candidate->is_pinned = true;
        config_release(config);
    }
    free(point);
    config_list_release(&unserved);
}
