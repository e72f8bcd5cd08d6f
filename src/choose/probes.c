#include "choose/probes.h"

#include "choose/other_sizes.h"
#include "choose/size_rules.h"

/*
 * What it is worth, in mean loss, that all probes of a kind have a variant. It is a must inside the
 * ranges and, for a spec that lists its sizes, if the kernel can do any size at all.
 */
static const double NEEDED = 10, WELCOME = 0.03;

static void add_some(struct config_list *sizes, const struct config_list *from)
{
    for (size_t k = 0; k < from->count && k < PROBES_OF_A_KIND; k++)
        config_list_add(sizes, from->items[k]);
}

struct probes probes_make(const struct problem *problem, const struct device_info *device,
                          const struct config_list *inside)
{
    struct probes probes = {problem, .device = device};
    json_auto_t *rules = problem ? size_rules(problem) : NULL;
    if (!json_array_size(rules))
        return probes;
    probes.has_varying_lists = size_rules_have_parameters(problem);
    add_some(&probes.sizes, inside);
    probes.inside_count = probes.sizes.count;
    struct config_list sample = other_sizes_sample(problem);
    add_some(&probes.sizes, &sample);
    config_list_release(&sample);
    return probes;
}

bool probes_allow(const struct probes *probes, const struct config *config,
                  const struct config *size)
{
    return probes->has_varying_lists
               ? other_sizes_allow(probes->problem, probes->device, config, size)
               : other_sizes_meet_constraints(probes->problem, config, size);
}

void probes_give(struct arena *arena, const struct probes *probes, struct fit_candidate *candidates,
                 struct fit_input *input)
{
    size_t count = probes->sizes.count, inside = probes->inside_count;
    bool *is_served = arena_alloc(arena, count, sizeof *is_served);
    for (size_t at = 0; at < input->candidate_count; at++) {
        bool *serves = arena_alloc(arena, count, sizeof *serves);
        for (size_t k = 0; k < count; k++)
            is_served[k] |= serves[k] =
                probes_allow(probes, candidates[at].config, probes->sizes.items[k]);
        candidates[at].serves = serves;
    }
    bool needs_all = count && !probes->problem->spec->has_ranges;
    for (size_t k = 0; k < count; k++)
        needs_all &= is_served[k];
    struct fit_probe *weighed = arena_alloc(arena, count, sizeof *weighed);
    for (size_t k = 0; k < count; k++)
        weighed[k].penalty = k < inside ? NEEDED / (double)inside
                                        : (needs_all ? NEEDED : WELCOME) / (double)(count - inside);
    input->probes = weighed;
    input->probe_count = count;
}
