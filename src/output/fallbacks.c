/*
 * Which stored configurations must ship beside a winner, so that a program without the database
 * can pick as choose/pick.c does. choose/fallback.c judges each row; this leaves out the rows that
 * another would always beat.
 */
#include <stdlib.h>
#include <string.h>

#include "choose/fallback.h"
#include "output/result.h"

/*
 * Configurations that fit the same problems. Of these, only three can be picked: the best for this
 * device, the best for others, and the safest.
 */
struct group {
    enum reach reach; /* the widest so far */
    uint64_t least_risk;
};

struct finder {
    struct arena arena;
    const struct result *result;
    const struct failures *failures;
    const struct fit_test *test;
    struct fallbacks *fallbacks;
    const bool *deciding; /* for each parameter, whether it decides the group */
    struct table known;   /* indices of groups, by signature and by those parameters' values */
    struct group *groups;
    size_t group_count;
    struct group own_size_only;
};

static struct hash signature_of(const struct finder *finder, const struct config *config)
{
    struct arena arena = {0};
    struct launches launches;
    struct error ignored; /* the configuration has passed, so its launches can be described */
    struct hash signature = {0};
    if (launches_describe(&arena, finder->result->problem, finder->result->device, NULL, config,
                          &launches, &ignored))
        signature = finder->test->signature(&launches, config, finder->test->context);
    arena_release(&arena);
    return signature;
}

/* `*is_alone` is set if there can be no other group. */
static struct group *group_of(struct finder *finder, const struct measurement *row, bool *is_alone)
{
    const struct config *config = row->config;
    *is_alone = false;
    if (!fallback_may_resize(finder->failures, finder->result->standing, row))
        return &finder->own_size_only;
    const struct spec *spec = finder->result->problem->spec;
    struct hash values = {0};
    for (size_t k = 0; k < spec->parameter_count; k++)
        if (finder->deciding[k])
            value_hash(&values, config_get_at(config, k, spec->parameters[k].name));
    *is_alone = hash_is_zero(values);
    hash_add_text(&values, "values");
    size_t index = finder->group_count;
    if (!table_get(&finder->known, values, &index)) {
        struct hash signature = signature_of(finder, config);
        if (!table_get(&finder->known, signature, &index))
            ARENA_PUSH(&finder->arena, finder->groups, finder->group_count,
                       ((struct group){REACH_OWN_PROBLEM, UINT64_MAX}));
        table_put(&finder->known, signature, index);
        table_put(&finder->known, values, index);
    }
    return &finder->groups[index];
}

/* Adds the row if it may ship, and serves somewhere that its group's earlier rows do not. */
static void offer(struct finder *finder, const struct measurement *row, struct group *group)
{
    const struct result *result = finder->result;
    enum reach reach = fallback_reach(finder->failures, result->heading.backend,
                                      result->heading.device, row->config);
    uint64_t risk = reach == REACH_ANYWHERE
                        ? fallback_risk(result->problem, result->device,
                                        standing_baseline(result->standing), row)
                        : UINT64_MAX;
    bool serves = !finder->fallbacks->count || reach > group->reach || risk < group->least_risk;
    if (!serves || !result->filter->accepts(row, result->filter->context))
        return;
    struct fallback added = {config_keep(row->config), reach, reach == REACH_ANYWHERE ? risk : 0,
                             .may_resize = group != &finder->own_size_only};
    ARRAY_PUSH(finder->fallbacks->items, finder->fallbacks->count, added);
    group->reach = reach > group->reach ? reach : group->reach;
    group->least_risk = risk < group->least_risk ? risk : group->least_risk;
}

/* Rows come best first. True once no later one but the baseline can be needed. */
static bool consider(const struct measurement *row, void *finder)
{
    bool is_alone;
    struct group *group = group_of(finder, row, &is_alone);
    if (group->least_risk > FALLBACK_MODEST)
        offer(finder, row, group);
    return is_alone && group->least_risk <= FALLBACK_MODEST;
}

static bool find_fallbacks(struct finder finder, struct error *error)
{
    const struct result *result = finder.result;
    /* Without a spec, nothing says which other problems a configuration would fit. */
    if (!result->problem) {
        struct fallback winner = {config_keep(result->winner->config), .reach = REACH_OWN_PROBLEM};
        ARRAY_PUSH(finder.fallbacks->items, finder.fallbacks->count, winner);
        return true;
    }
    finder.fallbacks->awaits_sizes = fallback_awaits_sizes(result->standing, result->winner);
    finder.own_size_only.least_risk = UINT64_MAX;
    finder.deciding = finder.test->deciding_parameters(&finder.arena, result->problem);
    struct measurement last = {0}, baseline = {0};
    bool ok = store_leader(result->store, result->revision,
                           &(struct row_filter){consider, &finder, .sees_excluded = true}, &last,
                           error) &&
              fallback_baseline(result->standing, &baseline, error);
    bool is_alone;
    if (baseline.id)
        offer(&finder, &baseline, group_of(&finder, &baseline, &is_alone));
    measurement_release(&last);
    measurement_release(&baseline);
    table_release(&finder.known);
    arena_release(&finder.arena);
    return ok;
}

/* A failure counts wherever it happened, also on a device or problem that was not selected. */
static bool read_failures(const struct result *result, struct failures *failures,
                          struct error *error)
{
    const struct standings *all = result->neighbours;
    const struct standing *at = result->standing;
    const char *name = at->target->name;
    while (at > all->items && strcmp(at[-1].target->name, name) == 0)
        at--;
    for (; at < all->items + all->count && strcmp(at->target->name, name) == 0; at++)
        if (!failures_add(failures, at, error))
            return false;
    return true;
}

bool fallbacks_read(const struct result *results, size_t count, const struct fit_test *test,
                    struct fallbacks *fallbacks, struct error *error)
{
    struct failures failures = {0};
    bool ok = read_failures(results, &failures, error);
    for (size_t k = 0; ok && k < count; k++)
        ok = find_fallbacks(
            (struct finder){
                .result = &results[k], .failures = &failures, .test = test, &fallbacks[k]},
            error);
    failures_release(&failures);
    return ok;
}

void fallbacks_release(struct fallbacks *fallbacks)
{
    for (size_t k = 0; k < fallbacks->count; k++)
        config_release(fallbacks->items[k].config);
    free(fallbacks->items);
}
