#include "output/share.h"

#include "output/json/json.h"
#include "output/text/text.h"

static double binding_share(const struct share *share)
{
    return share->of[share->binding].share;
}

static double rate_of(const struct share *share, enum limit limit)
{
    return 1000 * share->of[limit].work / share->time_ms;
}

const char *shown_percent(struct arena *arena, double share)
{
    return arena_printf(arena, "%.*f%%", share >= 0.0005 && share < 0.0095, 100 * share);
}

/* Three digits, or all that come before the point. */
static const char *shown_amount(struct arena *arena, double amount)
{
    return amount < 100 ? arena_printf(arena, "%.3g", amount) : shown_count(arena, round(amount));
}

static const char *shown_rates(struct arena *arena, const struct share *share, double scale,
                               const char *unit)
{
    return arena_printf(arena, "%s of %s %s",
                        shown_amount(arena, rate_of(share, share->binding) / scale),
                        shown_amount(arena, share->of[share->binding].peak / scale), unit);
}

static const char *shown_binding(struct arena *arena, const struct share *share)
{
    double peak = share->of[share->binding].peak;
    switch (share->binding) {
    case LIMIT_ARITHMETIC:
        return arena_printf(arena, "the peak in %s, %s", share->is_double ? "double" : "float",
                            peak < 1e12 ? shown_rates(arena, share, 1e9, "GFLOP/s")
                                        : shown_rates(arena, share, 1e12, "TFLOP/s"));
    case LIMIT_TENSOR:
        return "the tensor cores' cycles";
    case LIMIT_LAUNCH:
        return arena_printf(arena, "the time goes to the launch, as an empty one takes %s",
                            shown_time(arena, peak));
    default:
        return arena_printf(arena, "the %s's speed, %s", limit_name(share->binding),
                            shown_rates(arena, share, 1e9, "GB/s"));
    }
}

const char *shown_share(struct arena *arena, const struct share *share)
{
    const char *text = arena_printf(arena, "%s of %s", shown_percent(arena, binding_share(share)),
                                    shown_binding(arena, share)),
               *separator = "; ";
    for (enum limit limit = 0; limit < LIMIT_LAUNCH; limit++) {
        /* The remark gives the cause of only one share above 1. */
        if (limit == share->binding || !(share->of[limit].share <= 1))
            continue;
        text = arena_printf(arena, "%s%s%s %s", text, separator, limit_name(limit),
                            shown_percent(arena, share->of[limit].share));
        separator = ", ";
    }
    return share->is_counted ? arena_printf(arena, "%s (by counters)", text) : text;
}

static json_t *usage_json(const struct share *share, enum limit limit)
{
    const struct usage_of_limit *usage = &share->of[limit];
    if (limit == LIMIT_TENSOR)
        return json_object();
    if (limit == LIMIT_LAUNCH)
        return json_pack("{so}", "time_ms", real_json(usage->peak));
    json_t *work = real_json(usage->work), *rate = real_json(rate_of(share, limit)),
           *peak = real_json(usage->peak);
    if (limit == LIMIT_ARITHMETIC)
        return json_pack("{ss so so so}", "type", share->is_double ? "double" : "float", "flop",
                         work, "flop_per_s", rate, "peak_flop_per_s", peak);
    return json_pack("{so so so}", "bytes", work, "bytes_per_s", rate, "peak_bytes_per_s", peak);
}

json_t *share_json(const struct share *share)
{
    if (!share->exists)
        return json_null();
    json_t *object = json_pack("{ss so ss sb ss?}", "bound", limit_name(share->binding), "share",
                               real_json(binding_share(share)), "source",
                               share->is_counted ? "counters" : "work", "was_busy",
                               share->limits.was_busy, "remark", share->remark);
    for (int k = 0; k < LIMIT_COUNT; k++) {
        if (isnan(share->of[k].share))
            continue;
        json_t *usage = usage_json(share, (enum limit)k);
        json_object_set_new(usage, "share", real_json(share->of[k].share));
        json_object_set_new(object, limit_name((enum limit)k), usage);
    }
    return object;
}

struct share_range {
    const struct share *least, *greatest;
    size_t bound_sizes[LIMIT_COUNT];
};

static struct share_range range_of(const struct summary *summary)
{
    struct share_range range = {summary->shares, .greatest = summary->shares};
    for (size_t k = 0; k < summary->share_count; k++) {
        const struct share *share = &summary->shares[k];
        range.bound_sizes[share->binding]++;
        if (binding_share(share) < binding_share(range.least))
            range.least = share;
        if (binding_share(share) > binding_share(range.greatest))
            range.greatest = share;
    }
    return range;
}

static const char *shown_range(struct arena *arena, const struct share_range *range, size_t count)
{
    const char *text = arena_printf(arena, "%s to %s over %zu size%s%s",
                                    shown_percent(arena, binding_share(range->least)),
                                    shown_percent(arena, binding_share(range->greatest)), count,
                                    count == 1 ? "" : "s",
                                    range->least->is_counted ? " (by counters)" : ""),
               *separator = "; bound by ";
    for (int k = 0; k < LIMIT_COUNT; k++) {
        if (!range->bound_sizes[k])
            continue;
        text = arena_printf(arena, "%s%s%s at %zu", text, separator, limit_name((enum limit)k),
                            range->bound_sizes[k]);
        separator = ", ";
    }
    return text;
}

void text_shares(const struct summary *summary, bool is_of_dispatch, struct output *output)
{
    if (!summary->share_count)
        return;
    struct arena *arena = &output->arena;
    struct share_range range = range_of(summary);
    text_line(output, STYLE_BOLD, "Limit:",
              is_of_dispatch ? shown_range(arena, &range, summary->share_count)
                             : shown_share(arena, summary->shares));
    if (range.greatest->remark)
        text_line(output, STYLE_BOLD, "", range.greatest->remark);
}

json_t *shares_json(const struct summary *summary, bool is_of_dispatch)
{
    if (!summary->share_count)
        return json_null();
    if (!is_of_dispatch)
        return share_json(summary->shares);
    struct share_range range = range_of(summary);
    json_t *sizes = json_array();
    for (size_t k = 0; k < summary->share_count; k++) {
        json_t *size = json_pack("{so}", "problem", problem_to_json(summary->shares[k].problem));
        json_object_update_new(size, share_json(&summary->shares[k]));
        json_array_append_new(sizes, size);
    }
    return json_pack("{so so ss? so}", "least", real_json(binding_share(range.least)), "greatest",
                     real_json(binding_share(range.greatest)), "remark", range.greatest->remark,
                     "sizes", sizes);
}
