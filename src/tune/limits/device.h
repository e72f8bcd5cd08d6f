/* Finds the limits of a device, by a spec of ktune's own around device/limits.kernel. */
#pragma once

#include "store/limits.h"
#include "tune/tuning.h"

/*
 * For the tuning's first device, as in tuning_open_beside(). Unless `afresh`, they come from the
 * cache on disk if that has them; it keeps none of a busy device. If the run
 * is told to stop, this is true and they are not known.
 */
bool limits_find(struct tuning *tuning, bool afresh, struct device_limits *limits,
                 struct error *error);
