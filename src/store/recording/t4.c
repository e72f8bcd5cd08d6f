/* T4, the results format that autotuners share. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "store/recording/dialect.h"

static const struct status_word INVALIDITIES[] = {
    {"correct", STATUS_OK},
    {"compile", STATUS_COMPILE_FAILED},
    {"runtime", STATUS_LAUNCH_FAILED},
    {"constraints", STATUS_LAUNCH_FAILED},
    {"correctness", STATUS_WRONG_RESULT},
    {"timeout", STATUS_TIMED_OUT},
    {0},
};

static bool read_status(const json_t *source, struct recorded *row, struct error *error)
{
    const char *invalidity = dialect_text(source, "invalidity");
    const json_t *correctness = json_object_get(source, "correctness");
    if (!invalidity)
        return error_set(error, ERROR_INPUT, "the result has no 'invalidity'");
    if (!dialect_apply_status(INVALIDITIES, invalidity, row))
        return error_set(error, ERROR_INPUT, "the invalidity '%.80s' is not one that T4 has",
                         invalidity);
    if (row->status == STATUS_OK &&
        (json_is_false(correctness) || dialect_number(source, "correctness") == 0))
        dialect_apply_status(INVALIDITIES, "correctness", row);
    return true;
}

static bool read_measurement(const json_t *measurement, double milliseconds, struct result *result,
                             struct error *error)
{
    const char *name = dialect_text(measurement, "name"), *unit = dialect_text(measurement, "unit");
    bool names_unit = name && strcmp(name, "time_ms") == 0;
    if (!name || (strcasecmp(name, "time") != 0 && !names_unit)) {
        dialect_set_metric(result, name, json_object_get(measurement, "value"));
        return true;
    }
    if (unit && *unit && !dialect_unit(unit, &milliseconds, error))
        return false;
    result->row.time_ms = dialect_number(measurement, "value") * (names_unit ? 1 : milliseconds);
    return true;
}

static bool read_result(const json_t *header, const json_t *source, struct result *result,
                        struct error *error)
{
    const json_t *metadata = json_object_get(header, "metadata");
    const json_t *times = json_object_get(source, "times");
    const json_t *measurements = json_object_get(source, "measurements");
    const char *unit = dialect_text(metadata, "timeunit");
    double milliseconds = 1;
    if (json_object_update(result->config, json_object_get(source, "configuration")) != 0)
        return error_set(error, ERROR_INPUT, "the result has no object 'configuration'");
    if ((unit && !dialect_unit(unit, &milliseconds, error)) ||
        !read_status(source, &result->row, error))
        return false;
    result->device = dialect_text(metadata, "device");
    double compiling = dialect_number(times, "compilation");
    result->row.compile_ms =
        (isnan(compiling) ? dialect_number(times, "compilation_time") : compiling) * milliseconds;
    dialect_set_samples(result, json_object_get(times, "runtimes"), milliseconds);
    for (size_t k = 0; k < result->row.sample_count; k++)
        result->row.bench_ms = (k ? result->row.bench_ms : 0) + result->row.samples[k];
    for (size_t k = 0; k < json_array_size(measurements); k++)
        if (!read_measurement(json_array_get(measurements, k), milliseconds, result, error))
            return false;
    return true;
}

const struct dialect t4_dialect = {.format = "T4", .list = "results", .read_result = read_result};
