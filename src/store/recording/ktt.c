/* KTT's results. A result may have several computations, one for each launch. */
#include <math.h>

#include "store/recording/dialect.h"

static const struct status_word STATUSES[] = {
    {"Ok", STATUS_OK},
    {"CompilationFailed", STATUS_COMPILE_FAILED},
    {"ComputationFailed", STATUS_LAUNCH_FAILED},
    {"DeviceLimitsExceeded", STATUS_LAUNCH_FAILED},
    {"ValidationFailed", STATUS_WRONG_RESULT},
    {0},
};

static bool read_config(const json_t *pairs, json_t *config, struct error *error)
{
    if (!json_is_array(pairs))
        return error_set(error, ERROR_INPUT, "the result has no list 'Configuration'");
    for (size_t k = 0; k < json_array_size(pairs); k++) {
        const char *name = dialect_text(json_array_get(pairs, k), "Name");
        json_t *value = json_object_get(json_array_get(pairs, k), "Value");
        if (!name || !value)
            return error_set(error, ERROR_INPUT,
                             "item %zu of 'Configuration' lacks its 'Name' or its 'Value'", k + 1);
        json_object_set(config, name, value);
    }
    return true;
}

/* Keeps the most that any launch needs, since that is what limits a configuration. */
static void read_resource(const json_t *computation, const char *key, enum observation observation,
                          struct result *result)
{
    const json_t *data = json_object_get(computation, "CompilationData");
    const char *name = observation_name(observation);
    if (!(dialect_number(result->row.metrics, name) >= dialect_number(data, key)))
        dialect_set_metric(result, name, json_object_get(data, key));
}

static void read_counters(const json_t *computation, struct result *result)
{
    const json_t *counters =
        json_object_get(json_object_get(computation, "ProfilingData"), "Counters");
    for (size_t k = 0; k < json_array_size(counters); k++) {
        const json_t *counter = json_array_get(counters, k);
        dialect_set_metric(result, dialect_text(counter, "Name"),
                           json_object_get(counter, "Value"));
    }
}

static bool read_result(const json_t *header, const json_t *source, struct result *result,
                        struct error *error)
{
    const json_t *metadata = json_object_get(header, "Metadata");
    const json_t *computations = json_object_get(source, "ComputationResults");
    const char *unit = dialect_text(metadata, "TimeUnit"), *status = dialect_text(source, "Status");
    double milliseconds;
    if (!unit)
        return error_set(error, ERROR_INPUT, "the file's 'Metadata' has no 'TimeUnit'");
    if (!dialect_unit(unit, &milliseconds, error) ||
        !read_config(json_object_get(source, "Configuration"), result->config, error))
        return false;
    if (!dialect_apply_status(STATUSES, status, &result->row))
        return error_set(error, ERROR_INPUT, "the status '%.80s' is not one that KTT has",
                         status ? status : "");
    result->name = dialect_text(source, "KernelName");
    result->device = dialect_text(metadata, "Device");
    double sum = fmax(dialect_number(source, "ExtraDuration"), 0);
    for (size_t k = 0; k < json_array_size(computations); k++) {
        const json_t *computation = json_array_get(computations, k);
        sum += dialect_number(computation, "Duration");
        read_resource(computation, "RegistersCount", OBSERVED_REGISTERS, result);
        read_resource(computation, "LocalMemorySize", OBSERVED_SHARED_MEMORY, result);
    }
    /* Counters of different launches, many of them shares of a peak, cannot be added up. */
    if (json_array_size(computations) == 1)
        read_counters(json_array_get(computations, 0), result);
    double total = dialect_number(source, "TotalDuration");
    result->row.time_ms = (isnan(total) ? sum : total) * milliseconds;
    result->row.compile_ms = dialect_number(source, "CompilationOverhead") * milliseconds;
    return true;
}

const struct dialect ktt_dialect = {.format = "KTT", .list = "Results", .read_result = read_result};
