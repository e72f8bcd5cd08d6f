/* Whether a device's clock can be trusted, by comparison with the host's. */
#pragma once

#include "device/backend.h"

/*
 * Takes a few milliseconds of queue 0 of an idle device, and leaves it idle. `*fault` is NULL for a
 * true clock. For a false one it is a constant text for the user, which says what is wrong and that
 * the host's clock is used: see device/host_clock.h. A device with no memory to spare is trusted.
 */
bool clock_check(const struct backend *backend, struct device *device, const char **fault,
                 struct error *error);
