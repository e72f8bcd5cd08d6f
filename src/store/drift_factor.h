/*
 * How slow the device was when a row was measured: 2 if it took twice as long over everything as
 * when the revision was first tuned. A row has this among its observed values only if it is not 1.
 * Its samples, time and metrics are as measured. Its objectives are those of its corrected time.
 */
#pragma once

#include "store/measurement.h"

#define OBSERVED_DRIFT "drift_factor"

static inline double measurement_drift(const struct measurement *row)
{
    double factor = json_number_value(json_object_get(row->observed, OBSERVED_DRIFT));
    return factor > 0 ? factor : 1;
}

static inline double measurement_corrected_ms(const struct measurement *row)
{
    return row->time_ms / measurement_drift(row);
}

static inline void measurement_set_drift(struct measurement *row, double factor)
{
    if (factor == 1 || row->status != STATUS_OK) {
        json_object_del(row->observed, OBSERVED_DRIFT);
        return;
    }
    row->observed = row->observed ? row->observed : json_object();
    json_object_set_new(row->observed, OBSERVED_DRIFT, json_real(factor));
}
