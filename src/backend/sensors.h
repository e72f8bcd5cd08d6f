/* What a device's management library tells of it, whichever API runs the kernels. Read only. */
#pragma once

#include "backend/info.h"

struct sensors;

/* NULL for a device that has none; the other calls accept that. */
struct sensors *sensors_open(const struct device_info *device);
void sensors_close(struct sensors *sensors);

/* Whether heat or a power limit holds the clocks down just now. */
bool sensors_throttled(struct sensors *sensors);
