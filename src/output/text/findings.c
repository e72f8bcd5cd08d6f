#include "output/text/findings.h"

#include <math.h>
#include <stdlib.h>

#include "store/read.h"

/* Five samples are the fewest whose range holds the median about 19 times in 20 (94%). */
enum { LEADER_LIMIT = 5, INTERVAL_SAMPLES = 5 };

static const double TIE_MARGIN = 0.005;

bool findings_read(struct store *store, int64_t revision, const struct row_filter *filter,
                   const struct config *baseline, struct findings *findings, struct error *error)
{
    *findings = (struct findings){.revision = store_describe(store, revision, error)};
    bool ok =
        findings->revision && store_count(store, revision, findings->counts, error) &&
        store_leaders(store, revision, filter, LEADER_LIMIT, &findings->leaders,
                      &findings->leader_count, error) &&
        store_front(store, revision, filter, &findings->front, &findings->front_count, error) &&
        (!baseline || store_find(store, revision, baseline, &findings->baseline, error)) &&
        causes_read(store, revision, &findings->causes, error);
    for (int status = 0; status < STATUS_COUNT; status++)
        findings->total += findings->counts[status];
    if (!ok)
        findings_release(findings);
    return ok;
}

void findings_release(struct findings *findings)
{
    json_decref(findings->revision);
    measurements_free(findings->leaders, findings->leader_count);
    measurements_free(findings->front, findings->front_count);
    measurement_release(&findings->baseline);
    causes_release(&findings->causes);
    *findings = (struct findings){0};
}

const char *findings_objective(const struct findings *findings)
{
    return json_string_value(json_object_get(findings->revision, "objective"));
}

bool findings_interval(const struct measurement *row, struct estimate *interval)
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

/* Overlapping times say nothing of an objective such as energy; they do of a time or a rate. */
static bool differs_by_time_alone(const struct measurement *a, const struct measurement *b)
{
    return is_near(a->objective * b->time_ms, b->objective * a->time_ms, TIE_MARGIN) ||
           is_near(a->objective * a->time_ms, b->objective * b->time_ms, TIE_MARGIN);
}

bool findings_is_tie(const struct findings *findings, const struct measurement *row)
{
    const struct measurement *winner = findings->leaders;
    if (!findings->leader_count || row->id == winner->id || row->status != STATUS_OK)
        return false;
    if (is_near(row->objective, winner->objective, TIE_MARGIN))
        return true;
    struct estimate ours, winners;
    findings_interval(row, &ours);
    findings_interval(winner, &winners);
    return differs_by_time_alone(row, winner) && stats_overlap(ours, winners);
}

double findings_speed_up(const struct findings *findings)
{
    if (!findings->leader_count || !findings->baseline.id)
        return NAN;
    double ratio = findings->baseline.time_ms / findings->leaders[0].time_ms;
    return isfinite(ratio) ? ratio : NAN;
}

size_t findings_throttled_samples(const struct measurement *row)
{
    size_t count = 0;
    for (size_t k = 0; k < row->sample_count; k++)
        count += row->samples[k].throttled;
    return count;
}
