/* Results in version 1.0.0 of the T4 format. */
#include <math.h>

#include "output/export/export.h"
#include "output/text/format.h"

static const char *const INVALIDITIES[STATUS_COUNT] = {
    [STATUS_OK] = "correct",
    [STATUS_COMPILE_FAILED] = "compile",
    [STATUS_LAUNCH_FAILED] = "runtime",
    [STATUS_WRONG_RESULT] = "correctness",
    [STATUS_OUT_OF_BOUNDS] = "correctness",
    [STATUS_CRASHED] = "runtime",
    [STATUS_TIMED_OUT] = "timeout",
};

static bool varies(const struct result *results, size_t count, const char *name)
{
    struct value first = config_get(results->heading.problem, name);
    for (size_t k = 1; k < count; k++)
        if (!value_same(first, config_get(results[k].heading.problem, name)))
            return true;
    return false;
}

/* T4 has no problems, so the values in which they differ join each configuration. */
static json_t *varying_values(const struct result *results, size_t count,
                              const struct config *problem)
{
    json_t *values = json_object();
    for (size_t k = 0; k < problem->count; k++)
        if (varies(results, count, problem->items[k].name))
            json_object_set_new(values, problem->items[k].name,
                                value_to_json(problem->items[k].value));
    return values;
}

static json_t *row_json(const struct result *result, const struct measurement *row, json_t *varying)
{
    json_t *config = config_to_json(row->config), *runtimes = json_array(),
           *measurements = json_array();
    json_object_update_missing(config, varying);
    for (size_t k = 0; k < row->sample_count; k++)
        json_array_append_new(runtimes, json_real(row->samples[k].time_ms));
    if (isfinite(row->time_ms))
        json_array_append_new(measurements, json_pack("{s:s, s:f, s:s}", "name", "time", "value",
                                                      row->time_ms, "unit", "ms"));
    for (void *at = json_object_iter(row->metrics); at;
         at = json_object_iter_next(row->metrics, at))
        if (json_is_number(json_object_iter_value(at)) ||
            json_is_string(json_object_iter_value(at)))
            json_array_append_new(measurements,
                                  json_pack("{s:s, s:O, s:s}", "name", json_object_iter_key(at),
                                            "value", json_object_iter_value(at), "unit", ""));
    return json_pack("{s:o, s:{s:o*, s:o}, s:s, s:i, s:o, s:[s]}", "configuration", config, "times",
                     "compilation_time", json_real(row->compile_ms), "runtimes", runtimes,
                     "invalidity", INVALIDITIES[row->status], "correctness",
                     row->status == STATUS_OK, "measurements", measurements, "objectives",
                     result->objective.is_time ? "time" : result->objective.name);
}

bool export_t4(const struct result *results, size_t count, struct output *output,
               struct error *error)
{
    json_t *items = json_array();
    bool ok = export_require_one(results, count, true, error);
    for (size_t k = 0; ok && k < count; k++) {
        json_auto_t *varying = varying_values(results, count, results[k].heading.problem);
        struct measurement *rows;
        size_t row_count;
        ok = result_read_rows(&results[k], &rows, &row_count, error);
        for (size_t at = 0; at < row_count; at++)
            json_array_append_new(items, row_json(&results[k], &rows[at], varying));
        measurements_free(rows, row_count);
    }
    format_json(output->text, json_pack("{s:s, s:{s:s, s:s}, s:o}", "schema_version", "1.0.0",
                                        "metadata", "timeunit", "milliseconds", "device",
                                        results->heading.device, "results", items));
    return ok;
}
