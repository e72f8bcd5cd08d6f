/* What a device's management library tells of it, whichever API runs the kernels. Read only. */
#pragma once

#include "base/error.h"
#include "device/info.h"

struct sensors;

/* NULL for a device that has none; the other calls accept that. */
struct sensors *sensors_open(const struct device_info *device);
void sensors_close(struct sensors *sensors);

/* Whether heat or a power limit holds the clocks down just now. */
bool sensors_throttled(struct sensors *sensors);

/* As sensors_open(), for a device whose energy must be counted; else NULL, with the reason. */
struct sensors *sensors_open_for_energy(const struct device_info *device, struct error *error);

/* Means over a window; NAN for what the device does not tell. */
struct sensor_means {
    double watts, clock_mhz, memory_clock_mhz, celsius;
};

/*
 * Calls `load` over and over, until the sensor has seen a window of `seconds` under it. The sensor
 * is slow to answer, so another thread reads it. Fails as soon as `load` does.
 */
bool sensors_watch(struct sensors *sensors, double seconds,
                   bool (*load)(void *context, struct error *error), void *context,
                   struct sensor_means *means, struct error *error);
