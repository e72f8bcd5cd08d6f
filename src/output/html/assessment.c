/* The data for assessment.js and roofline.js: how good a winner or a dispatch is. */
#include "output/html/html.h"
#include "output/json/json.h"
#include "output/share.h"
#include "output/yardsticks.h"
#include "store/read.h"

static json_t *yardstick_on_page(struct arena *arena, const struct yardstick_result *yardstick,
                                 const struct dispatch *dispatch)
{
    json_t *name = text_json(yardstick->name);
    if (yardstick->status != STATUS_OK)
        return json_pack("{so so}", "name", name, "failure",
                         text_json(yardstick_describe(arena, yardstick, dispatch)));
    struct estimate ratio = yardstick->speed_up;
    json_t *interval = yardstick->has_interval
                           ? json_pack("[oo]", real_json(ratio.low), real_json(ratio.high))
                           : json_null();
    json_t *speed_ups = json_array();
    for (size_t k = 0; dispatch && k < dispatch->size_count; k++)
        json_array_append_new(speed_ups, real_json(yardstick->speed_ups[k]));
    return json_pack("{so so so so so so}", "name", name, "speed_up", real_json(ratio.median),
                     "interval", interval, "time_ms", real_json(yardstick->time_ms), "winner_ms",
                     real_json(yardstick->winner_ms), "speed_ups", speed_ups);
}

static json_t *yardsticks_on_page(struct arena *arena, const struct yardstick_results *yardsticks,
                                  const struct dispatch *dispatch)
{
    json_t *array = json_array();
    for (size_t k = 0; k < yardsticks->count; k++)
        json_array_append_new(array, yardstick_on_page(arena, &yardsticks->items[k], dispatch));
    return array;
}

/*
 * Sets "share" to that of one of the result's rows. Where there is none, "share_needs" names what
 * would give one, unless nothing would.
 */
static bool add_share(struct arena *arena, const struct result *result,
                      const struct measurement *row, json_t *object, struct error *error)
{
    struct share share;
    if (!row->id || row->status != STATUS_OK || !result->device)
        return true;
    if (!share_read(result->store, result->revision, result->device, result->problem, row, &share,
                    error))
        return false;
    if (share.exists) {
        json_t *shown = share_json(&share);
        json_object_update_new(shown, json_pack("{ss so so}", "text", shown_share(arena, &share),
                                                "time_ms", real_json(share.time_ms), "memory_peak",
                                                real_json(share.limits.memory_bytes_per_s)));
        json_object_set_new(object, "share", shown);
    } else if (result->problem && !spec_states_work(result->problem->spec)) {
        json_object_set_new(object, "share_needs", json_string("work"));
    } else if (result->problem && !share.limits.is_known) {
        json_object_set_new(object, "share_needs", json_string("limits"));
    }
    return true;
}

bool html_assess_winner(const struct summary *summary, json_t *target, struct error *error)
{
    const struct result *result = summary->result;
    if (!summary->leader_count || result->outdated)
        return true;
    struct arena arena = {0};
    json_t *baseline = json_pack("{sI}", "id", (json_int_t)summary->baseline.id);
    json_object_update_new(target,
                           json_pack("{so so}", "baseline", baseline, "yardsticks",
                                     yardsticks_on_page(&arena, &summary->yardsticks, NULL)));
    bool ok = add_share(&arena, result, summary->leaders, target, error) &&
              add_share(&arena, result, &summary->baseline, baseline, error);
    arena_release(&arena);
    return ok;
}

bool html_assess_dispatch(struct dispatch_summary *summary, const struct result *results,
                          const size_t *targets, json_t *page, struct error *error)
{
    const struct dispatch *dispatch = summary->dispatch;
    struct arena *arena = &summary->arena;
    json_object_set_new(page, "yardsticks",
                        yardsticks_on_page(arena, &summary->totals.yardsticks, dispatch));
    bool ok = true;
    for (size_t k = 0; ok && !summary->outdated && k < dispatch->size_count; k++) {
        const struct dispatch_size *size = &dispatch->sizes[k];
        if (targets[k] == SIZE_MAX || size->variant == DISPATCH_NO_VARIANT ||
            summary->variants[size->variant].dropped)
            continue;
        struct result result = results[targets[k]];
        struct measurement row = {0};
        result.revision = size->revision;
        ok = store_find(result.store, result.revision, dispatch->variants[size->variant].config,
                        &row, error) &&
             add_share(arena, &result, &row, json_array_get(json_object_get(page, "sizes"), k),
                       error);
        measurement_release(&row);
    }
    return ok;
}
