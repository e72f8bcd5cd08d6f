/* Kernel Tuner's caches. Parameters, times and metrics lie side by side, in milliseconds. */
#include <string.h>

#include "store/recording/dialect.h"

/* Its oldest caches give this time to a failure. */
static const double FAILED_TIME = 1e20;

static const struct status_word MARKERS[] = {
    {"CompilationFailedConfig", STATUS_COMPILE_FAILED},
    {"RuntimeFailedConfig", STATUS_LAUNCH_FAILED},
    {"InvalidConfig", STATUS_LAUNCH_FAILED},
    {"ErrorConfig", STATUS_LAUNCH_FAILED},
    {0},
};

/* The other keys are the tuner's own overheads, or times that a row has fields for. */
static bool is_metric(const char *key)
{
    static const char *const OTHERS[] = {"time",          "compile_time",   "benchmark_time",
                                         "strategy_time", "framework_time", "verification_time",
                                         "timestamp"};
    for (size_t k = 0; k < COUNT_OF(OTHERS); k++)
        if (strcmp(key, OTHERS[k]) == 0)
            return false;
    return true;
}

static bool read_config(const json_t *header, const json_t *source, json_t *config,
                        struct error *error)
{
    const json_t *names = json_object_get(header, "tune_params_keys");
    if (!json_is_array(names))
        return error_set(error, ERROR_INPUT, "the cache has no list 'tune_params_keys'");
    for (size_t k = 0; k < json_array_size(names); k++) {
        const char *name = json_string_value(json_array_get(names, k));
        if (!name)
            return error_set(error, ERROR_INPUT, "item %zu of 'tune_params_keys' is not a name",
                             k + 1);
        json_t *value = json_object_get(source, name);
        if (!value)
            return error_set(error, ERROR_INPUT, "the parameter '%.80s' has no value", name);
        json_object_set(config, name, value);
    }
    return true;
}

static bool read_result(const json_t *header, const json_t *source, struct result *result,
                        struct error *error)
{
    struct recorded *row = &result->row;
    result->name = dialect_text(header, "kernel_name");
    result->device = dialect_text(header, "device_name");
    if (!read_config(header, source, result->config, error))
        return false;
    /* A failure's marker replaces the objective, which may be under any key. */
    const char *key;
    json_t *value;
    json_object_foreach((json_t *)source, key, value)
    {
        if (!json_object_get(result->config, key) &&
            !dialect_apply_status(MARKERS, json_string_value(value), row) && is_metric(key))
            dialect_set_metric(result, key, value);
    }
    row->time_ms = dialect_number(source, "time");
    row->compile_ms = dialect_number(source, "compile_time");
    row->bench_ms = dialect_number(source, "benchmark_time");
    dialect_set_samples(result, json_object_get(source, "times"), 1);
    const char *unknown_marker = dialect_text(source, "time");
    if (row->status == STATUS_OK && (unknown_marker || row->time_ms >= FAILED_TIME)) {
        row->status = STATUS_LAUNCH_FAILED;
        row->message = unknown_marker;
    }
    return true;
}

static void set_extent(json_t *problem, const char *name, json_t *extent)
{
    if (json_is_number(extent) || json_is_string(extent))
        json_object_set(problem, name, extent);
}

static void read_problem(const json_t *header, json_t *problem)
{
    static const char *const NAMES[] = {"problem_size_x", "problem_size_y", "problem_size_z"};
    json_t *size = json_object_get(header, "problem_size");
    size_t count = json_array_size(size);
    if (count <= 1)
        set_extent(problem, "problem_size", count ? json_array_get(size, 0) : size);
    for (size_t k = 0; count > 1 && k < COUNT_OF(NAMES); k++)
        set_extent(problem, NAMES[k], json_array_get(size, k));
}

const struct dialect kernel_tuner_dialect = {
    .format = "Kernel Tuner cache",
    .list = "cache",
    .list_is_last = true,
    .read_result = read_result,
    .read_problem = read_problem,
};
