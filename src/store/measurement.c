#include "store/measurement.h"

#include <math.h>
#include <stdlib.h>

void measurement_release(struct measurement *measurement)
{
    config_release(measurement->config);
    json_decref(measurement->observed);
    json_decref(measurement->inputs);
    json_decref(measurement->metrics);
    json_decref(measurement->costs);
    free(measurement->message);
    free(measurement->samples);
    for (size_t k = 0; k < measurement->binary_count; k++) {
        free(measurement->binaries[k].kernel);
        free(measurement->binaries[k].bytes);
    }
    free(measurement->binaries);
    *measurement = (struct measurement){0};
}

void measurements_free(struct measurement *measurements, size_t count)
{
    for (size_t k = 0; k < count; k++)
        measurement_release(&measurements[k]);
    free(measurements);
}

struct estimate measurement_estimate(const struct measurement *measurement)
{
    double *times = xcalloc(measurement->sample_count, sizeof *times);
    for (size_t k = 0; k < measurement->sample_count; k++)
        times[k] = measurement->samples[k].time_ms;
    struct estimate estimate = stats_estimate(times, measurement->sample_count);
    free(times);
    return estimate;
}

void measurement_add_outcome(struct measurement *measurement, enum status status, double time_ms,
                             const char *message)
{
    measurement->status = status;
    if (message) {
        free(measurement->message);
        measurement->message = xstrdup(message);
    }
    if (status == STATUS_OK)
        ARRAY_PUSH(measurement->samples, measurement->sample_count,
                   (struct sample){.time_ms = time_ms});
    else
        measurement->sample_count = 0;
    measurement->time_ms = status == STATUS_OK ? measurement_estimate(measurement).median : NAN;
}
