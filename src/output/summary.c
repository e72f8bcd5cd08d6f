/* The leaders, the baseline and the counts of a result, and which rows tie. */
#include <math.h>
#include <stdlib.h>

#include "output/yardsticks.h"
#include "store/drift_factor.h"
#include "store/read.h"
#include "store/ties.h"

enum { LEADER_LIMIT = 5 };

static const double TIE_MARGIN = 0.005;

/* Keeps the first few of the `count` leaders that were read, and after them those that tie. */
static void trim_leaders(struct summary *summary, size_t count)
{
    size_t kept = summary->leader_count = count < LEADER_LIMIT ? count : LEADER_LIMIT;
    while (kept < count && summary_is_tie(summary, &summary->leaders[kept]))
        kept++;
    summary->further_ties = kept - summary->leader_count;
    while (count > kept)
        measurement_release(&summary->leaders[--count]);
}

static bool find_untried(struct summary *summary, struct error *error)
{
    const struct result *result = summary->result;
    struct row_filter filter = result->filter ? *result->filter : (struct row_filter){0};
    struct measurement row = {0};
    filter.sees_untried = true;
    bool ok = store_leader(result->store, result->revision, &filter, &row, error);
    summary->awaits_trials = row.id;
    measurement_release(&row);
    return ok;
}

bool summary_read(const struct result *result, const struct config *baseline,
                  struct summary *summary, struct error *error)
{
    struct store *store = result->store;
    int64_t revision = result->revision;
    size_t count = 0;
    *summary = (struct summary){.result = result};
    bool ok = summary_read_totals(summary, &revision, 1, error) &&
              store_leaders(store, revision, result->filter, 1 + SUMMARY_MOST_TIES,
                            &summary->leaders, &count, error) &&
              store_front(store, revision, result->filter, &summary->front, &summary->front_count,
                          error) &&
              (!baseline || store_find(store, revision, baseline, &summary->baseline, error)) &&
              (count || find_untried(summary, error));
    trim_leaders(summary, count);
    if (count)
        summary->verdict = store_read_verdict(store, revision, summary->leaders->config);
    return ok && yardsticks_read(&summary->arena, result, count ? summary->leaders : NULL,
                                 &summary->yardsticks, error);
}

void summary_release(struct summary *summary)
{
    measurements_free(summary->leaders, summary->leader_count + summary->further_ties);
    measurements_free(summary->front, summary->front_count);
    measurement_release(&summary->baseline);
    size_verdict_release(&summary->verdict.sizes);
    for (size_t k = 0; k < summary->cause_count; k++) {
        config_release(summary->causes[k].config);
        free(summary->causes[k].excerpt);
    }
    free(summary->causes);
    arena_release(&summary->arena);
}

bool row_interval(const struct measurement *row, struct estimate *interval)
{
    *interval = (struct estimate){row->time_ms, row->time_ms, row->time_ms};
    if (row->sample_count < INTERVAL_SAMPLES)
        return false;
    *interval = measurement_estimate(row);
    return true;
}

static bool is_near(double a, double b, double margin)
{
    return fabs(a - b) <= margin * fabs(b);
}

/* Whether the objective scales with the time or its inverse. Only then do close times tie it. */
static bool differs_by_time_alone(const struct measurement *a, const struct measurement *b)
{
    return is_near(a->objective * b->time_ms, b->objective * a->time_ms, TIE_MARGIN) ||
           is_near(a->objective * a->time_ms, b->objective * b->time_ms, TIE_MARGIN);
}

bool summary_was_settled(const struct summary *summary, const struct measurement *row)
{
    const struct measurement *winner = summary->leaders;
    return !isnan(measurement_sustained_ms(row) + measurement_sustained_ms(winner)) &&
           is_near(row->objective, winner->objective, NEAR_TIE_MARGIN) &&
           differs_by_time_alone(row, winner);
}

bool summary_is_tie(const struct summary *summary, const struct measurement *row)
{
    const struct measurement *winner = summary->leaders;
    if (!summary->leader_count || row->id == winner->id || row->status != STATUS_OK)
        return false;
    if (summary_was_settled(summary, row))
        return is_near(measurement_sustained_ms(row), measurement_sustained_ms(winner), TIE_MARGIN);
    if (is_near(row->objective, winner->objective, TIE_MARGIN))
        return true;
    struct estimate ours, winners;
    row_interval(row, &ours);
    row_interval(winner, &winners);
    return differs_by_time_alone(row, winner) && stats_overlap(ours, winners);
}

double summary_speed_up(const struct summary *summary)
{
    if (!summary->leader_count || !summary->baseline.id)
        return NAN;
    double ratio =
        measurement_corrected_ms(&summary->baseline) / measurement_corrected_ms(summary->leaders);
    return isfinite(ratio) ? ratio : NAN;
}

size_t row_throttled_samples(const struct measurement *row)
{
    size_t count = 0;
    for (size_t k = 0; k < row->sample_count; k++)
        count += row->samples[k].throttled;
    return count;
}
