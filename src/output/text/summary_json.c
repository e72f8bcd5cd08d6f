#include <math.h>

#include "output/text/findings.h"
#include "output/text/summary.h"

static json_t *real_or_null(double real)
{
    return isfinite(real) ? json_real(real) : json_null();
}

static json_t *row_json(const struct findings *findings, const struct measurement *row)
{
    struct estimate interval;
    json_t *bounds =
        findings_interval(row, &interval)
            ? json_pack("[oo]", real_or_null(interval.low), real_or_null(interval.high))
            : json_null();
    return json_pack("{sI so ss so so sI sI so so sO? ss? sb}", "id", (json_int_t)row->id, "config",
                     config_to_json(row->config), "status", status_name(row->status), "time_ms",
                     real_or_null(row->time_ms), "interval_ms", bounds, "samples",
                     (json_int_t)row->sample_count, "throttled_samples",
                     (json_int_t)findings_throttled_samples(row), "objective",
                     real_or_null(row->objective), "metrics",
                     row->metrics ? json_incref(row->metrics) : json_object(), "costs", row->costs,
                     "message", row->message, "tie", findings_is_tie(findings, row));
}

static json_t *rows_json(const struct findings *findings, const struct measurement *rows,
                         size_t count)
{
    json_t *array = json_array();
    for (size_t k = 0; k < count; k++)
        json_array_append_new(array, row_json(findings, &rows[k]));
    return array;
}

static json_t *counts_json(const struct findings *findings)
{
    json_t *counts = json_pack("{sI}", "total", (json_int_t)findings->total);
    for (int status = 0; status < STATUS_COUNT; status++)
        json_object_set_new(counts, status_name((enum status)status),
                            json_integer((json_int_t)findings->counts[status]));
    return counts;
}

static json_t *causes_json(const struct causes *causes)
{
    json_t *array = json_array();
    for (size_t k = 0; k < causes->count; k++) {
        const struct cause *cause = &causes->items[k];
        json_array_append_new(array,
                              json_pack("{ss sI s{sI so ss}}", "status", status_name(cause->status),
                                        "count", (json_int_t)cause->count, "example", "id",
                                        (json_int_t)cause->measurement, "config",
                                        config_to_json(cause->config), "message", cause->excerpt));
    }
    return array;
}

json_t *summary_json(struct store *store, const struct summary_request *request,
                     struct error *error)
{
    static const char *const COPIED[] = {"name",      "backend",  "device",    "problem",
                                         "objective", "maximize", "objectives"};
    struct findings findings;
    if (!findings_read(store, request->revision, NULL, request->baseline, &findings, error))
        return NULL;
    json_t *summary = json_object();
    for (size_t k = 0; k < COUNT_OF(COPIED); k++)
        json_object_set(summary, COPIED[k], json_object_get(findings.revision, COPIED[k]));
    json_object_set_new(summary, "counts", counts_json(&findings));
    json_object_set_new(summary, "best",
                        findings.leader_count ? row_json(&findings, findings.leaders)
                                              : json_null());
    json_object_set_new(summary, "baseline",
                        findings.baseline.id ? row_json(&findings, &findings.baseline)
                                             : json_null());
    json_object_set_new(summary, "speed_up", real_or_null(findings_speed_up(&findings)));
    json_object_set_new(summary, "leaders",
                        rows_json(&findings, findings.leaders, findings.leader_count));
    json_object_set_new(summary, "pareto",
                        rows_json(&findings, findings.front, findings.front_count));
    json_object_set_new(summary, "failures", causes_json(&findings.causes));
    findings_release(&findings);
    return summary;
}
