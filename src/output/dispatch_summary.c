#include "output/dispatch_summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "choose/dispatched.h"
#include "output/yardsticks.h"
#include "store/drift_factor.h"
#include "store/read.h"

/* A variant's limits ignore a tenth of its sizes at each end, and must leave out a fifth of all. */
enum { IGNORED_PART = 10, TELLING_PART = 5 };

/* The values that all the configurations have. `differing` gets the other names. */
static const struct config *split_shared(struct arena *arena, struct config *const *configs,
                                         size_t count, struct name_list *differing)
{
    json_auto_t *shared = json_object();
    for (size_t at = 0; at < configs[0]->count; at++) {
        struct config_item item = configs[0]->items[at];
        size_t same = 1;
        while (same < count && value_same(item.value, config_get_at(configs[same], at, item.name)))
            same++;
        if (same == count)
            json_object_set_new(shared, item.name, value_to_json(item.value));
        else
            name_list_add(arena, differing, item.name);
    }
    return values_from_json(arena, shared);
}

int sized_values_compare(struct value a, struct value b)
{
    enum value_order order = value_compare(a, b);
    return order <= VALUE_GREATER ? (int)order - VALUE_EQUAL
                                  : value_is_number(b) - value_is_number(a);
}

static int by_value(const void *left, const void *right)
{
    const struct sized_value *a = left, *b = right;
    return sized_values_compare(a->value, b->value);
}

struct sized_value *sized_values_sort(const struct dispatch *dispatch, const char *name)
{
    struct sized_value *sorted = xcalloc(dispatch->size_count, sizeof *sorted);
    for (size_t k = 0; k < dispatch->size_count; k++)
        sorted[k] = (struct sized_value){config_get(dispatch->sizes[k].values, name),
                                         dispatch->sizes[k].variant};
    qsort(sorted, dispatch->size_count, sizeof *sorted, by_value);
    return sorted;
}

static bool limit_texts(struct arena *arena, const struct sized_value *sorted, size_t count,
                        size_t variant, struct served_values *limit)
{
    size_t distinct = 0;
    for (size_t k = 0; k < count; k++) {
        struct value value = sorted[k].value;
        distinct += !k || !value_same(value, sorted[k - 1].value);
        if (sorted[k].variant == variant &&
            !(limit->text_count && value_same(value, limit->texts[limit->text_count - 1])))
            ARENA_PUSH(arena, limit->texts, limit->text_count, value);
    }
    return limit->text_count < distinct;
}

static bool limit_numbers(const struct sized_value *sorted, size_t count, size_t variant,
                          size_t served, struct served_values *limit)
{
    size_t ignored = served / IGNORED_PART, below = 0, above = 0;
    struct value low = {0}, high = {0};
    for (size_t k = 0, seen = 0; k < count; k++) {
        if (sorted[k].variant != variant)
            continue;
        low = seen == ignored ? sorted[k].value : low;
        high = ++seen + ignored == served ? sorted[k].value : high;
    }
    for (size_t k = 0; k < count; k++) {
        below += value_compare(sorted[k].value, low) == VALUE_LESS;
        above += value_compare(sorted[k].value, high) == VALUE_GREATER;
    }
    bool is_single = value_same(low, high);
    if (is_single || below * TELLING_PART >= count)
        limit->low = low;
    if (is_single || above * TELLING_PART >= count)
        limit->high = high;
    return limit->low.kind || limit->high.kind;
}

static void add_limits(struct dispatch_summary *summary, const char *name)
{
    const struct dispatch *dispatch = summary->dispatch;
    size_t count = dispatch->size_count;
    struct sized_value *sorted = sized_values_sort(dispatch, name);
    for (size_t k = 0; k < dispatch->variant_count; k++) {
        struct variant_summary *variant = &summary->variants[k];
        struct served_values limit = {.name = name};
        if (variant->size_count &&
            (!dispatch_is_category(sorted[count - 1].value)
                 ? limit_numbers(sorted, count, k, variant->size_count, &limit)
                 : limit_texts(&summary->arena, sorted, count, k, &limit)))
            ARENA_PUSH(&summary->arena, variant->where, variant->where_count, limit);
    }
    free(sorted);
}

static void describe_variants(struct dispatch_summary *summary)
{
    const struct dispatch *dispatch = summary->dispatch;
    struct arena *arena = &summary->arena;
    struct config **configs = arena_alloc(arena, dispatch->variant_count, sizeof *configs);
    summary->variants = arena_alloc(arena, dispatch->variant_count, sizeof *summary->variants);
    for (size_t k = 0; k < dispatch->variant_count; k++)
        configs[k] = dispatch->variants[k].config;
    if (dispatch->variant_count)
        summary->shared =
            split_shared(arena, configs, dispatch->variant_count, &summary->differing);

    struct config **sizes = arena_alloc(arena, dispatch->size_count, sizeof *sizes);
    for (size_t k = 0; k < dispatch->size_count; k++) {
        sizes[k] = dispatch->sizes[k].values;
        if (dispatch->sizes[k].variant != DISPATCH_NO_VARIANT)
            summary->variants[dispatch->sizes[k].variant].size_count++;
        else if (!summary->unserved_count++)
            summary->first_unserved = k;
    }
    summary->result.heading.problem =
        split_shared(arena, sizes, dispatch->size_count, &summary->varying);
    for (size_t k = 0; k < summary->varying.count; k++)
        add_limits(summary, summary->varying.items[k]);
}

/* NAN unless the configuration, which may be NULL, has passed there. */
static bool read_time(struct store *store, int64_t revision, const struct config *config,
                      double *time_ms, double *corrected_ms, struct error *error)
{
    struct measurement row = {0};
    bool ok = !config || store_find(store, revision, config, &row, error);
    *time_ms = row.id ? row.time_ms : NAN;
    *corrected_ms = *time_ms / measurement_drift(&row);
    measurement_release(&row);
    return ok;
}

static bool read_times(struct dispatch_summary *summary, struct error *error)
{
    const struct dispatch *dispatch = summary->dispatch;
    struct store *store = summary->result.store;
    double logs = 0, weights = 0;
    summary->times_ms = arena_alloc(&summary->arena, dispatch->size_count, sizeof(double));
    for (size_t k = 0; k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        const struct config *variant =
            size->variant == DISPATCH_NO_VARIANT ? NULL : dispatch->variants[size->variant].config;
        double variant_ms, baseline_ms, as_measured;
        if (!read_time(store, size->revision, variant, &summary->times_ms[k], &variant_ms, error) ||
            !read_time(store, size->revision, summary->baseline, &as_measured, &baseline_ms, error))
            return false;
        double gain = log(baseline_ms / variant_ms);
        if (!isfinite(gain))
            continue;
        summary->baseline_count++;
        logs += size->weight * gain;
        weights += size->weight;
    }
    summary->speed_up = weights > 0 ? exp(logs / weights) : NAN;
    return true;
}

static bool read_stored(struct dispatch_summary *summary, struct store *store,
                        const struct dispatch *dispatch, int64_t revision,
                        const struct config *baseline, struct error *error)
{
    *summary = (struct dispatch_summary){dispatch, .totals.result = &summary->result,
                                         .baseline = baseline, .speed_up = NAN};
    size_t count = dispatch->size_count ? dispatch->size_count : 1;
    int64_t *revisions = arena_alloc(&summary->arena, count, sizeof *revisions);
    for (size_t k = 0; k < count; k++)
        revisions[k] = dispatch->size_count ? dispatch->sizes[k].revision : revision;
    if (!result_read(&summary->arena, store, *revisions, &summary->result, error) ||
        !summary_read_totals(&summary->totals, revisions, count, error))
        return false;
    summary->result.heading.problem = NULL;
    if (dispatch->size_count)
        describe_variants(summary);
    return read_times(summary, error);
}

static bool read_yardsticks(struct dispatch_summary *summary, struct error *error)
{
    return yardsticks_read_dispatch(&summary->arena, summary, &summary->totals.yardsticks, error);
}

bool dispatch_summary_read(struct dispatch_summary *summary, struct store *store,
                           const struct dispatch *dispatch, int64_t revision,
                           const struct config *baseline, struct error *error)
{
    return read_stored(summary, store, dispatch, revision, baseline, error) &&
           read_yardsticks(summary, error);
}

void dispatch_summary_release(struct dispatch_summary *summary)
{
    summary_release(&summary->totals);
    arena_release(&summary->arena);
}

/* Whether a --set gives a value of the problem, and the dispatch was not tuned with it. */
static bool picks_problems(const char *set, const struct result *result)
{
    const json_t *own = result->standing->dispatch->stored->sets;
    for (size_t k = 0; k < json_array_size(own); k++)
        if (strcmp(set, json_string_value(json_array_get(own, k))) == 0)
            return false;
    return json_object_getn(result->standing->target->problem, set, strcspn(set, "="));
}

bool result_is_in_dispatch(const struct result *result)
{
    const struct standing *standing = result->standing;
    bool is_in = standing->dispatch && (standing->dispatch->counting || !standing->winner.id);
    for (size_t k = 0; is_in && k < standing->shipping->sets.count; k++)
        is_in = !picks_problems(standing->shipping->sets.items[k], result);
    return is_in;
}

/* NULL if the variant counts somewhere. */
static const char *why_dropped(const struct dispatch_summary *summary, size_t variant)
{
    const struct dispatch_standing *dispatch = summary->standing;
    const char *why = "it has failed since, or the spec no longer allows it";
    for (const struct tried_variant *tried = dispatch->tried;
         tried < dispatch->tried + dispatch->tried_count; tried++) {
        if (tried->variant != variant)
            continue;
        if (tried->row.id)
            return NULL;
        const struct revision_standing *source = tried->standing->source;
        if (source && !source->stored->is_tuned)
            why = "it has not passed a check since the last edit";
    }
    return why;
}

static bool add_summary(struct dispatch_summaries *summaries, struct dispatch_standing *dispatch,
                        struct error *error)
{
    struct dispatch_summary *summary = xmalloc(sizeof *summary);
    ARRAY_PUSH(summaries->items, summaries->count, summary);
    if (!read_stored(summary, dispatch->shipping->store, &dispatch->dispatch, 0,
                     standing_baseline(dispatch->tried->standing), error))
        return false;
    summary->standing = dispatch;
    summary->outdated = dispatch->counting ? NULL : dispatch->change;
    for (size_t k = 0; !summary->outdated && k < dispatch->dispatch.variant_count; k++)
        summary->variants[k].dropped = why_dropped(summary, k);
    return read_yardsticks(summary, error);
}

bool dispatch_summaries_read(struct dispatch_summaries *summaries, const struct result *results,
                             size_t count, struct error *error)
{
    struct table seen = {0};
    bool ok = true;
    *summaries = (struct dispatch_summaries){0};
    for (size_t k = 0; ok && k < count; k++) {
        struct dispatch_standing *dispatch = results[k].standing->dispatch;
        if (result_is_in_dispatch(&results[k]) &&
            table_add(&seen, hash_of(&dispatch->stored->id, sizeof(int64_t)), 0))
            ok = add_summary(summaries, dispatch, error);
    }
    table_release(&seen);
    return ok;
}

void dispatch_summaries_release(struct dispatch_summaries *summaries)
{
    for (size_t k = 0; k < summaries->count; k++) {
        dispatch_summary_release(summaries->items[k]);
        free(summaries->items[k]);
    }
    free(summaries->items);
}

size_t *dispatch_summary_find_results(struct dispatch_summary *summary,
                                      const struct result *results, size_t count)
{
    size_t *found = arena_alloc(&summary->arena, summary->dispatch->size_count, sizeof *found);
    for (size_t k = 0; k < summary->dispatch->size_count; k++)
        found[k] = SIZE_MAX;
    for (size_t k = 0; k < count; k++) {
        size_t size =
            results[k].standing->dispatch == summary->standing && result_is_in_dispatch(&results[k])
                ? dispatch_find_size(summary->standing, results[k].heading.problem)
                : SIZE_MAX;
        if (size != SIZE_MAX)
            found[size] = k;
    }
    return found;
}
