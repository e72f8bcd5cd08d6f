#include "store/recording/dialect.h"

#include <math.h>
#include <strings.h>

bool dialect_apply_status(const struct status_word *words, const char *word, struct recorded *row)
{
    for (; word && words->word; words++)
        if (strcasecmp(word, words->word) == 0) {
            row->status = words->status;
            row->message = words->status == STATUS_OK ? NULL : words->word;
            return true;
        }
    return false;
}

const char *dialect_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}

static double number_of(const json_t *json)
{
    return json_is_number(json) ? json_number_value(json) : NAN;
}

double dialect_number(const json_t *object, const char *key)
{
    return number_of(json_object_get(object, key));
}

bool dialect_unit(const char *unit, double *milliseconds, struct error *error)
{
    /* Published T4 files spell milliseconds with one l. */
    static const struct {
        const char *name;
        double milliseconds;
    } UNITS[] = {
        {"seconds", 1e3},      {"s", 1e3},        {"milliseconds", 1},
        {"miliseconds", 1},    {"ms", 1},         {"microseconds", 1e-3},
        {"us", 1e-3},          {"\u00b5s", 1e-3}, {"\u03bcs", 1e-3},
        {"nanoseconds", 1e-6}, {"ns", 1e-6},
    };
    for (size_t k = 0; k < COUNT_OF(UNITS); k++)
        if (strcasecmp(unit, UNITS[k].name) == 0) {
            *milliseconds = UNITS[k].milliseconds;
            return true;
        }
    return error_set(error, ERROR_INPUT,
                     "the time unit '%.80s' is not seconds, milliseconds, microseconds or "
                     "nanoseconds",
                     unit);
}

void dialect_set_samples(struct result *result, const json_t *times, double milliseconds)
{
    size_t count = json_array_size(times);
    double *samples = arena_alloc(result->scratch, count, sizeof *samples);
    for (size_t k = 0; k < count; k++)
        samples[k] = number_of(json_array_get(times, k)) * milliseconds;
    result->row.samples = samples;
    result->row.sample_count = count;
}

void dialect_set_metric(struct result *result, const char *name, const json_t *value)
{
    if (name && json_is_number(value))
        json_object_set(result->row.metrics, name, (json_t *)value);
}
