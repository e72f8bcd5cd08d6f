#include "output/export/header_entries.h"

#include <stdlib.h>

#include "output/export/header_fit.h"
#include "store/encode.h"

/*
 * Configurations that fit the same problems. Of these, only three can be picked: the best for this
 * device, the best for others, and the safest.
 */
struct group {
    enum reach reach; /* the widest so far */
    uint64_t least_risk;
};

struct finding {
    struct arena arena;
    struct standing *standing;
    const struct failures *failures;
    const struct c_struct *problem;
    struct header_entries *entries;
    const bool *bears;  /* for each parameter, whether it decides the group */
    struct table known; /* indices of groups, by signature and by those parameters' values */
    struct group *groups;
    size_t group_count;
};

static struct hash signature_of(const struct finding *finding, const struct config *config)
{
    const struct standing *standing = finding->standing;
    struct arena arena = {0};
    struct launches launches;
    struct error has_passed_so_cannot_fail;
    struct hash signature = {0};
    if (launches_describe(&arena, standing->allowed.problem, standing->target->info, NULL, config,
                          &launches, &has_passed_so_cannot_fail))
        signature = header_fit_signature(&launches, config, finding->problem);
    arena_release(&arena);
    return signature;
}

/* `*is_alone` is set if there can be no other group. */
static struct group *group_of(struct finding *finding, const struct config *config, bool *is_alone)
{
    const struct spec *spec = finding->standing->allowed.problem->spec;
    struct hash values = {0};
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (finding->bears[k])
            value_hash(&values, config_get(config, spec->parameters[k].name));
    *is_alone = hash_is_zero(values);
    hash_add_text(&values, "values");
    size_t index = finding->group_count;
    if (!table_get(&finding->known, values, &index)) {
        struct hash signature = signature_of(finding, config);
        if (!table_get(&finding->known, signature, &index))
            ARENA_PUSH(&finding->arena, finding->groups, finding->group_count,
                       ((struct group){REACH_OWN_PROBLEM, UINT64_MAX}));
        table_put(&finding->known, signature, index);
        table_put(&finding->known, values, index);
    }
    return &finding->groups[index];
}

/* Adds the row if it may ship, and serves somewhere that its group's earlier rows do not. */
static void offer(struct finding *finding, const struct measurement *row, struct group *group)
{
    struct standing *standing = finding->standing;
    const struct stored_target *target = standing->target;
    struct row_filter filter = standing_filter(standing->source);
    struct header_entry entry = {
        row->config,
        fallback_reach(finding->failures, target->backend, target->device, row->config),
        UINT64_MAX};
    if (entry.reach == REACH_ANYWHERE)
        entry.risk = fallback_risk(standing, row);
    bool serves =
        !finding->entries->count || entry.reach > group->reach || entry.risk < group->least_risk;
    if (!serves || !filter.accepts(row, filter.context))
        return;
    config_keep(entry.config);
    ARRAY_PUSH(finding->entries->items, finding->entries->count, entry);
    group->reach = entry.reach > group->reach ? entry.reach : group->reach;
    group->least_risk = entry.risk < group->least_risk ? entry.risk : group->least_risk;
}

/* Rows come best first. True once no later one but the baseline can be needed. */
static bool consider(const struct measurement *row, void *context)
{
    bool is_alone;
    struct group *group = group_of(context, row->config, &is_alone);
    if (group->least_risk > FALLBACK_MODEST)
        offer(context, row, group);
    return is_alone && group->least_risk <= FALLBACK_MODEST;
}

bool header_entries_find(struct header_entries *entries, struct standing *standing,
                         const struct failures *failures, const struct c_struct *problem,
                         struct error *error)
{
    *entries = (struct header_entries){0};
    if (!standing->allowed.problem) {
        struct header_entry entry = {config_keep(standing->winner.config), REACH_OWN_PROBLEM,
                                     UINT64_MAX};
        ARRAY_PUSH(entries->items, entries->count, entry);
        return true;
    }
    struct finding finding = {
        .standing = standing, .failures = failures, .problem = problem, .entries = entries};
    finding.bears = header_fit_parameters(&finding.arena, standing->allowed.problem);
    struct measurement last = {0}, baseline = {0};
    bool ok = store_leader(standing->shipping->store, standing->source->stored->id,
                           &(struct row_filter){consider, &finding, .sees_excluded = true}, &last,
                           error) &&
              fallback_baseline(standing, &baseline, error);
    bool is_alone;
    if (baseline.id)
        offer(&finding, &baseline, group_of(&finding, baseline.config, &is_alone));
    measurement_release(&last);
    measurement_release(&baseline);
    table_release(&finding.known);
    arena_release(&finding.arena);
    return ok && shipping_check(standing->shipping, error);
}

void header_entries_release(struct header_entries *entries)
{
    for (size_t k = 0; k < entries->count; k++)
        config_release(entries->items[k].config);
    free(entries->items);
}
