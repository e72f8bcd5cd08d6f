#include "choose/dispatched.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/estimate.h"
#include "choose/size_rules.h"

static bool is_on(const struct stored_dispatch *stored, const char *backend, const char *device,
                  const char *shape)
{
    return strcmp(stored->backend, backend) == 0 && strcmp(stored->device, device) == 0 &&
           strcmp(stored->shape, shape) == 0;
}

bool dispatch_is_of(const struct dispatch_standing *dispatch, const struct stored_target *target)
{
    return strcmp(dispatch->name, target->name) == 0 &&
           is_on(dispatch->stored, target->backend, target->device, target->shape);
}

bool dispatches_cover(const struct dispatches *dispatches, const struct stored_target *target)
{
    for (size_t k = 0; k < dispatches->count; k++)
        if (dispatches->items[k]->counting && dispatch_is_of(dispatches->items[k], target))
            return true;
    return false;
}

size_t dispatch_find_size(const struct dispatch_standing *dispatch, const struct config *values)
{
    size_t size;
    return table_get(&dispatch->size_places, problem_key(values), &size) ? size : SIZE_MAX;
}

struct hash dispatch_category_key(const struct config *values, const struct config *kinds)
{
    struct hash key = {0};
    for (size_t k = 0; k < values->count; k++) {
        struct hash item = hash_of_text(values->items[k].name);
        if (!value_is_number(values->items[k].value) ||
            config_get_at(kinds, k, values->items[k].name).kind == VALUE_BOOL)
            value_hash(&item, values->items[k].value);
        hash_add_unordered(&key, item);
    }
    return key;
}

struct standing *dispatch_judge_size(struct dispatch_standing *dispatch, size_t size,
                                     struct error *error)
{
    if (dispatch->standings[size])
        return dispatch->standings[size];
    struct shipping *shipping = dispatch->shipping;
    struct stored_target *targets;
    size_t count;
    json_auto_t *values = config_to_json(dispatch->dispatch.sizes[size].values);
    struct target_filter filter = {dispatch->name, dispatch->stored->backend, .problem = values};
    if (!catalog_targets(&shipping->catalog, shipping->store, &filter, &targets, &count, error))
        return NULL;
    for (size_t k = 0; k < count; k++)
        if (dispatch_is_of(dispatch, &targets[k])) {
            struct standing *standing = dispatch->standings[size] =
                arena_alloc(&dispatch->dispatch.arena, 1, sizeof *standing);
            return standing_judge(standing, shipping, &targets[k], error) ? standing : NULL;
        }
    error_format(error, ERROR_MACHINE, "the database lacks a size of the dispatch of %s",
                 dispatch->name);
    return NULL;
}

static bool add_failures_at(struct failures *failures, struct standing *standing,
                            const struct config *config, struct error *error)
{
    static const unsigned HARMLESS =
        1u << STATUS_COMPILE_FAILED | 1u << STATUS_LAUNCH_FAILED | 1u << STATUS_TIMED_OUT;
    const struct problem *problem = standing->allowed.problem;
    if (!problem || !standing->source)
        return failures_add(failures, standing, error);
    bool is_outside = problem->spec->has_ranges &&
                      !shipping_lists(standing->shipping, problem->spec, standing->target);
    struct verdict verdict =
        store_read_verdict(standing->shipping->store, standing->source->stored->id, config);
    bool ok = (!standing_allows(standing, config) ||
               failures_add_rows(failures, standing, is_outside ? ~HARMLESS : ~0u, error)) &&
              (size_verdict_is_due(&verdict.sizes, problem) ||
               failures_add_sizes(failures, standing, error));
    size_verdict_release(&verdict.sizes);
    return ok;
}

bool dispatch_failures(struct failures *failures, struct shipping *shipping, const char *name,
                       const char *backend, const char *device, const struct config *config,
                       struct error *error)
{
    struct standings failed;
    bool ok = standings_judge(&failed, shipping,
                              &(struct target_filter){name, backend, .failed = config}, error);
    for (size_t k = 0; ok && k < failed.count; k++)
        if (failed.items[k].source || strcmp(failed.items[k].target->device, device) != 0)
            ok = add_failures_at(failures, &failed.items[k], config, error);
    standings_release(&failed);
    return ok;
}

/* Drops the row if it has an estimate, but may serve no other size. */
static bool judge_reach(struct dispatch_standing *dispatch, struct tried_variant *tried,
                        struct error *error)
{
    const struct stored_dispatch *stored = dispatch->stored;
    struct standing *standing = tried->standing;
    struct measurement *row = &tried->row;
    struct failures failures = {0};
    bool ok = dispatch_failures(&failures, dispatch->shipping, dispatch->name, stored->backend,
                                stored->device, row->config, error);
    tried->reach = fallback_reach(&failures, stored->backend, stored->device, row->config);
    tried->risk =
        fallback_risk(standing->allowed.problem, dispatch->info, standing_baseline(standing), row);
    if (tried->cost &&
        (tried->reach == REACH_OWN_PROBLEM || !fallback_may_resize(&failures, standing, row))) {
        dispatch->awaits_sizes |= fallback_awaits_sizes(standing, row);
        measurement_release(row);
    }
    failures_release(&failures);
    return ok;
}

/* Of a recording nothing is known but its rows, so a variant that has one serves anywhere. */
static bool add_tried(struct dispatch_standing *dispatch, struct tried_variant added,
                      struct error *error)
{
    struct standing *standing = added.standing = dispatch_judge_size(dispatch, added.size, error);
    if (!standing)
        return false;
    dispatch->info = standing->target->info;
    dispatch->version = standing->version;
    added.category =
        dispatch_category_key(dispatch->dispatch.sizes[added.size].values, dispatch->kinds);
    added.reach = REACH_ANYWHERE;
    struct config *config =
        standing_adapt(standing, dispatch->dispatch.variants[added.variant].config);
    bool ok = standing_find_row(standing, config, &added.row, error);
    config_release(config);
    if (measurement_awaits_trials(&added.row))
        measurement_release(&added.row);
    if (ok && added.row.id && standing->allowed.problem)
        ok = judge_reach(dispatch, &added, error);
    for (size_t k = 0; !added.row.id && k < standing->target->revision_count; k++)
        if (standing->revisions[k].state == REVISION_OUTDATED &&
            standing->revisions[k].stored->id == dispatch->dispatch.sizes[added.size].revision)
            dispatch->change = standing->revisions[k].change;
    ARENA_PUSH(&dispatch->dispatch.arena, dispatch->tried, dispatch->tried_count, added);
    return ok;
}

static bool judge_variants(struct dispatch_standing *dispatch, const struct config *only,
                           struct error *error)
{
    struct dispatch *stored = &dispatch->dispatch;
    bool *has_estimate = arena_alloc(&stored->arena, stored->variant_count, sizeof(bool)),
         *counts = arena_alloc(&stored->arena, stored->variant_count, sizeof(bool));
    for (size_t k = 0; k < stored->estimate_count; k++) {
        const struct dispatch_estimate *estimate = &stored->estimates[k];
        struct tried_variant tried = {
            estimate->variant, estimate->size,
            .cost = estimate_parse(&stored->arena, estimate->cost, stored->sizes->values, error)};
        if (!tried.cost)
            return error_prefix(error, "the dispatch of %s is damaged: ", dispatch->name);
        if (!add_tried(dispatch, tried, error))
            return false;
        has_estimate[tried.variant] = true;
        counts[tried.variant] |= dispatch->tried[k].row.id != 0;
    }
    size_t asked = only ? dispatch_find_size(dispatch, only) : SIZE_MAX;
    for (size_t size = 0; size < stored->size_count; size++) {
        size_t variant = stored->sizes[size].variant, place = dispatch->tried_count;
        if (variant == DISPATCH_NO_VARIANT || has_estimate[variant] ||
            (only && size != asked && counts[variant]))
            continue;
        if (!add_tried(dispatch, (struct tried_variant){variant, .size = size}, error))
            return false;
        table_put(&dispatch->tried_places, problem_key(stored->sizes[size].values), place);
        counts[variant] |= dispatch->tried[place].row.id != 0;
    }
    for (size_t k = 0; k < stored->variant_count; k++)
        dispatch->counting += counts[k];
    return true;
}

static void dispatch_standing_free(struct dispatch_standing *dispatch)
{
    if (!dispatch)
        return;
    for (size_t k = 0; k < dispatch->tried_count; k++)
        measurement_release(&dispatch->tried[k].row);
    for (size_t k = 0; dispatch->standings && k < dispatch->dispatch.size_count; k++)
        if (dispatch->standings[k])
            standing_release(dispatch->standings[k]);
    table_release(&dispatch->size_places);
    table_release(&dispatch->tried_places);
    config_release(dispatch->kinds);
    dispatch_release(&dispatch->dispatch);
    free(dispatch);
}

/* Whether some size has categories that are not in `categories`. If `adds`, they are from then on.
 */
static bool has_new_category(struct table *categories, const struct dispatch_standing *dispatch,
                             bool adds)
{
    bool has = false;
    for (size_t k = 0; k < dispatch->dispatch.size_count; k++) {
        struct hash key =
            dispatch_category_key(dispatch->dispatch.sizes[k].values, dispatch->kinds);
        has |= adds ? table_add(categories, key, 0) : !table_get(categories, key, NULL);
    }
    return has;
}

bool dispatch_has_sets(const struct stored_dispatch *stored, struct spec_texts sets)
{
    struct table given = {0};
    for (size_t k = 0; k < sets.count; k++)
        table_put(&given, hash_of_text(sets.items[k]), 0);
    bool has = given.count == json_array_size(stored->sets);
    for (size_t k = 0; has && k < given.count; k++) {
        const char *set = json_string_value(json_array_get(stored->sets, k));
        has = set && table_get(&given, hash_of_text(set), NULL);
    }
    table_release(&given);
    return has;
}

enum preference { OF_SAME_SETS, OF_NO_SETS, OF_OTHER_SETS, PREFERENCE_COUNT };

static enum preference preference_for(const struct stored_dispatch *stored, struct spec_texts sets)
{
    return dispatch_has_sets(stored, sets) ? OF_SAME_SETS
           : json_array_size(stored->sets) ? OF_OTHER_SETS
                                           : OF_NO_SETS;
}

/* Whether the spec writes booleans for a value of the problem. */
static bool gives_booleans(const struct spec *spec, const char *name)
{
    struct arena arena = {0};
    const struct value *unset = arena_alloc(&arena, spec->scope.count, sizeof *unset);
    bool gives = false;
    for (const struct spec_problem *map = spec->problems;
         map < spec->problems + spec->problem_count; map++)
        for (size_t k = 0; k < map->count; k++) {
            struct value value;
            if (strcmp(map->values[k].name, name) != 0 ||
                !formula_eval(&map->values[k].formula, unset, &arena, &value, &(struct error){0}))
                continue;
            bool is_list = value.kind == VALUE_LIST && value.list->count;
            gives |= (is_list ? value.list->items[0] : value).kind == VALUE_BOOL;
        }
    arena_release(&arena);
    return gives;
}

/* The spec counts too, since what was tuned as 0 may be written as false now. */
static struct config *find_kinds(const struct dispatch *dispatch, const struct spec *spec)
{
    size_t count = dispatch->sizes->values->count;
    struct config_item *items = xmemdup(dispatch->sizes->values->items, count * sizeof *items);
    for (size_t k = 0; k < count; k++) {
        bool is_boolean = spec && gives_booleans(spec, items[k].name);
        for (size_t size = 0; size < dispatch->size_count; size++)
            is_boolean |=
                config_get_at(dispatch->sizes[size].values, k, items[k].name).kind == VALUE_BOOL;
        if (is_boolean)
            items[k].value = value_bool(false);
    }
    struct config *kinds = config_create(items, count);
    free(items);
    return kinds;
}

/* The dispatches of one name on one device, while they are being found. */
struct finding {
    struct shipping *shipping;
    const char *name;
    const struct config *only;
    const struct spec *spec; /* as it now stands; or NULL */
    struct table categories; /* those that the ones taken so far serve */
    struct dispatches *taken, outdated;
};

static bool consider(struct finding *finding, const struct stored_dispatch *stored,
                     struct error *error)
{
    struct dispatch_standing *dispatch = xcalloc(1, sizeof *dispatch);
    *dispatch = (struct dispatch_standing){finding->shipping, finding->name, .stored = stored};
    struct dispatch *read = &dispatch->dispatch;
    bool ok = store_read_dispatch(finding->shipping->store, stored->id, read, error);
    if (ok && read->size_count)
        dispatch->kinds = find_kinds(read, finding->spec);
    if (ok && has_new_category(&finding->categories, dispatch, false)) {
        dispatch->standings =
            arena_alloc(&read->arena, read->size_count, sizeof(struct standing *));
        for (size_t k = 0; k < read->size_count; k++)
            table_add(&dispatch->size_places, problem_key(read->sizes[k].values), k);
        ok = judge_variants(dispatch, finding->only, error);
    }
    /* One that another spec has made under the same name is none of this one's business. */
    if (!ok || !dispatch->tried_count || !standing_searched(dispatch->tried->standing)) {
        dispatch_standing_free(dispatch);
        return ok;
    }
    struct dispatches *list = dispatch->counting ? finding->taken : &finding->outdated;
    if (dispatch->counting)
        has_new_category(&finding->categories, dispatch, true);
    ARRAY_PUSH(list->items, list->count, dispatch);
    return true;
}

static bool add_of_device(struct finding finding, const struct stored_dispatch *stored,
                          size_t count, struct error *error)
{
    bool ok = true;
    for (enum preference preference = 0; preference < PREFERENCE_COUNT; preference++)
        for (size_t k = 0; ok && k < count; k++)
            if (preference_for(&stored[k], finding.shipping->sets) == preference)
                ok = consider(&finding, &stored[k], error);
    for (size_t k = 0; k < finding.outdated.count; k++)
        if (has_new_category(&finding.categories, finding.outdated.items[k], true))
            ARRAY_PUSH(finding.taken->items, finding.taken->count, finding.outdated.items[k]);
        else
            dispatch_standing_free(finding.outdated.items[k]);
    free(finding.outdated.items);
    table_release(&finding.categories);
    return ok;
}

bool dispatches_add(struct dispatches *dispatches, struct shipping *shipping, const char *name,
                    const char *backend, const struct config *only, struct error *error)
{
    struct stored_dispatch *stored;
    size_t count;
    bool ok = catalog_dispatches(&shipping->catalog, shipping->store, name, backend, &stored,
                                 &count, error);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count &&
               is_on(&stored[first], stored[end].backend, stored[end].device, stored[end].shape))
            end++;
        const struct version *now = shipping_spec(shipping, name, stored[first].backend);
        ok = add_of_device(
            (struct finding){shipping, name, only, now ? now->spec : NULL, .taken = dispatches},
            stored + first, end - first, error);
    }
    return ok && shipping_check(shipping, error);
}

void dispatches_release(struct dispatches *dispatches)
{
    for (size_t k = 0; k < dispatches->count; k++)
        dispatch_standing_free(dispatches->items[k]);
    free(dispatches->items);
    *dispatches = (struct dispatches){0};
}

static bool counts_for(const struct tried_variant *tried, struct hash category)
{
    return tried->row.id && hash_equal(tried->category, category);
}

bool dispatch_has_category(const struct dispatch_standing *dispatch, struct hash category,
                           bool counting)
{
    for (size_t k = 0; k < dispatch->tried_count; k++)
        if (hash_equal(dispatch->tried[k].category, category) &&
            (!counting || dispatch->tried[k].row.id))
            return true;
    return false;
}

const struct tried_variant *dispatch_named(const struct dispatch_standing *dispatch, size_t size)
{
    const struct dispatch_size *measured = &dispatch->dispatch.sizes[size];
    struct hash category = dispatch_category_key(measured->values, dispatch->kinds);
    size_t place;
    if (table_get(&dispatch->tried_places, problem_key(measured->values), &place))
        return dispatch->tried[place].row.id ? &dispatch->tried[place] : NULL;
    for (size_t k = 0; k < dispatch->dispatch.estimate_count; k++)
        if (dispatch->tried[k].variant == measured->variant &&
            counts_for(&dispatch->tried[k], category))
            return &dispatch->tried[k];
    return NULL;
}

static bool fits(const struct dispatch_standing *dispatch, const struct tried_variant *tried,
                 const struct dispatch_question *question, size_t size)
{
    bool is_own = question->likeness == DEVICE_OWN;
    if (!is_own && tried->reach != REACH_ANYWHERE)
        return false;
    if (!question->asked.problem || (is_own && size == tried->size))
        return true;
    struct arena arena = {0};
    struct launches launches;
    bool does = fallback_fits(&arena, tried->standing->allowed.problem,
                              version_sources(dispatch->version, dispatch->stored->backend),
                              tried->row.config, question->asked,
                              question->device ? question->device : dispatch->info, &launches);
    arena_release(&arena);
    return does;
}

struct candidate {
    const struct tried_variant *tried;
    uint64_t risk;
    double cost;
};

static int by_preference(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    if (a->risk != b->risk)
        return a->risk < b->risk ? -1 : 1;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return (a->tried > b->tried) - (a->tried < b->tried);
}

const struct tried_variant *dispatch_choose(const struct dispatch_standing *dispatch,
                                            const struct dispatch_question *question)
{
    size_t size = dispatch_find_size(dispatch, question->values), count = 0;
    const struct tried_variant *named = size == SIZE_MAX ? NULL : dispatch_named(dispatch, size),
                               *chosen = NULL;
    bool is_unlike = question->likeness == DEVICE_UNLIKE;
    struct hash category = dispatch_category_key(question->values, dispatch->kinds);
    /* The estimates take the values in the order of the first size. */
    struct config *values = config_update(dispatch->dispatch.sizes->values, question->values);
    struct candidate *candidates =
        xcalloc(dispatch->dispatch.estimate_count + 1, sizeof *candidates);
    if (named)
        candidates[count++] = (struct candidate){named, is_unlike ? named->risk : 0, -INFINITY};
    for (size_t k = 0; k < dispatch->dispatch.estimate_count; k++) {
        const struct tried_variant *tried = &dispatch->tried[k];
        if (tried != named && counts_for(tried, category))
            candidates[count++] = (struct candidate){tried, is_unlike ? tried->risk : 0,
                                                     estimate_at(tried->cost, values)};
    }
    qsort(candidates, count, sizeof *candidates, by_preference);
    for (size_t k = 0; !chosen && k < count; k++)
        if (fits(dispatch, candidates[k].tried, question, size))
            chosen = candidates[k].tried;
    free(candidates);
    config_release(values);
    return chosen;
}
