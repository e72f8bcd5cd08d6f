/* Results in version 1.0.0 of the T4 format. */
#include <math.h>
#include <string.h>

#include "output/export/formats.h"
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

/* T4 has no problems, so a value in which they differ joins the configuration. Gives their names,
 * as keys. */
static json_t *varying_names(const struct subjects *subjects)
{
    json_t *names = json_object(), *first = json_object_get(subjects->items->about, "problem");
    for (size_t k = 1; k < subjects->count; k++) {
        json_t *sides[] = {first, json_object_get(subjects->items[k].about, "problem")};
        for (size_t side = 0; side < 2; side++)
            for (void *at = json_object_iter(sides[side]); at;
                 at = json_object_iter_next(sides[side], at))
                if (!json_equal(json_object_iter_value(at),
                                json_object_get(sides[!side], json_object_iter_key(at))))
                    json_object_set_new(names, json_object_iter_key(at), json_true());
    }
    return names;
}

static json_t *varying_values(const json_t *names, json_t *problem)
{
    json_t *varying = json_object();
    for (void *at = json_object_iter(problem); at; at = json_object_iter_next(problem, at))
        if (json_object_get(names, json_object_iter_key(at)))
            json_object_set(varying, json_object_iter_key(at), json_object_iter_value(at));
    return varying;
}

static json_t *result_json(const struct measurement *row, json_t *varying, const char *objective)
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
                     strcmp(objective, "time_ms") == 0 ? "time" : objective);
}

bool write_t4(const struct subjects *subjects, struct strbuf *out, struct error *error)
{
    json_t *results = json_array(), *names = varying_names(subjects);
    bool ok = subjects_share(subjects, "name", "name its spec", error) &&
              subjects_share(subjects, "backend", "pick one with --backend", error) &&
              subjects_share(subjects, "device", "pick one with --device", error);
    for (size_t k = 0; ok && k < subjects->count; k++) {
        const struct subject *subject = &subjects->items[k];
        json_t *varying = varying_values(names, json_object_get(subject->about, "problem"));
        struct measurement *rows;
        size_t count;
        ok = subject_rows(subject, &rows, &count, error);
        for (size_t at = 0; ok && at < count; at++)
            json_array_append_new(
                results, result_json(&rows[at], varying, subject_text(subject, "objective")));
        measurements_free(rows, count);
        json_decref(varying);
    }
    json_t *document = json_pack("{s:s, s:{s:s, s:s}, s:o}", "schema_version", "1.0.0", "metadata",
                                 "timeunit", "milliseconds", "device",
                                 subject_text(&subjects->items[0], "device"), "results", results);
    format_json(out, document);
    json_decref(document);
    json_decref(names);
    return ok;
}
