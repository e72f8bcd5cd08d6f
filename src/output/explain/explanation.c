#include "output/explain/explanation.h"

#include "choose/dispatched.h"
#include "choose/narrowed.h"
#include "device/descriptor.h"
#include "store/drift_factor.h"

static bool read_compared(struct explanation *explanation, enum role role,
                          const struct measurement *row, struct error *error)
{
    const struct result *result = &explanation->result;
    const struct summary *summary = &explanation->summary;
    struct compared *compared = &explanation->compared[role];
    if (!row || !row->id)
        return true;
    compared->row = row;
    compared->ratio = measurement_corrected_ms(row) / measurement_corrected_ms(result->winner);
    compared->is_tie = summary->leader_count && summary->leaders->id == result->winner->id &&
                       summary_is_tie(summary, row);
    struct error is_unknown;
    footprint_find(result, row, &compared->footprint, &is_unknown);
    return share_read(result->store, result->revision, result->device, result->problem, row,
                      &compared->share, error);
}

static const struct measurement *find_runner_up(const struct summary *summary)
{
    for (size_t k = 0; k < summary->leader_count; k++)
        if (summary->leaders[k].id != summary->result->winner->id)
            return &summary->leaders[k];
    return NULL;
}

bool explanation_read_limit(struct explanation *explanation, const struct result *given,
                            struct error *error)
{
    const struct tried_variant *variant = given->standing->variant;
    *explanation = (struct explanation){*given, variant ? variant->variant : DISPATCH_NO_VARIANT,
                                        .filter = *given->filter};
    struct result *result = &explanation->result;
    explanation->narrowing = narrowed_options(&explanation->arena, given->standing);
    if (result->outdated)
        result->problem = NULL;
    /* Few of a dispatch's configurations have had trials at any one size. */
    explanation->filter.sees_untried = given->standing->dispatch;
    result->filter = &explanation->filter;

    struct summary *summary = &explanation->summary;
    if (!summary_read(result, standing_baseline(result->standing), summary, error) ||
        !read_compared(explanation, ROLE_WINNER, result->winner, error) ||
        !read_compared(explanation, ROLE_RUNNER_UP, find_runner_up(summary), error) ||
        !read_compared(explanation, ROLE_BASELINE, &summary->baseline, error))
        return false;
    const struct compared *winner = &explanation->compared[ROLE_WINNER];
    explanation->bottleneck = bottleneck_find(result, &winner->footprint, &winner->share);
    return yardsticks_read(&explanation->arena, result, result->winner, &explanation->yardsticks,
                           error);
}

bool explanation_read(struct explanation *explanation, const struct result *result,
                      struct error *error)
{
    return explanation_read_limit(explanation, result, error) &&
           effects_read(&explanation->arena, &explanation->summary, &explanation->effects, error);
}

void explanation_release(struct explanation *explanation)
{
    effects_release(&explanation->effects);
    summary_release(&explanation->summary);
    arena_release(&explanation->arena);
}

bool explanation_lacks_counters(const struct explanation *explanation, enum role role)
{
    const struct device_info *device = explanation->result.device;
    const struct compared *compared = &explanation->compared[role];
    bool has_counters = explanation->compared[ROLE_WINNER].share.counts.extent ||
                        (device && backend_describe(device->backend)->features & FEATURE_COUNTERS);
    return has_counters && compared->row && compared->row->status == STATUS_OK &&
           compared->share.counts.extent != COUNT_ALL;
}

size_t results_of_first_device(const struct result *results, size_t count)
{
    size_t same = 0;
    while (same < count &&
           stored_targets_share_device(results[same].standing->target, results->standing->target))
        same++;
    return same;
}
