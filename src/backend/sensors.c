/* NVIDIA's management library. Its header does not come with the driver, so its ABI is here. */
#include "backend/sensors.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/library.h"
#include "base/memory.h"

enum {
    SLOWED_BY_POWER_CAP = 0x04,
    SLOWED_BY_HARDWARE = 0x08,
    SLOWED_BY_HEAT_IN_SOFTWARE = 0x20,
    SLOWED_BY_HEAT_IN_HARDWARE = 0x40,
    SLOWED_BY_POWER_BRAKE = 0x80,
    THROTTLED = SLOWED_BY_POWER_CAP | SLOWED_BY_HARDWARE | SLOWED_BY_HEAT_IN_SOFTWARE |
                SLOWED_BY_HEAT_IN_HARDWARE | SLOWED_BY_POWER_BRAKE,
};

/* Each function returns 0 for success. */
struct sensors {
    int (*start)(void);
    int (*stop)(void);
    int (*find)(const char *uuid, void **device);
    int (*clock_reasons)(void *device, unsigned long long *reasons);
    void *device;
};

static const struct library_symbol SYMBOLS[] = {
    {"nvmlInit_v2", offsetof(struct sensors, start), false},
    {"nvmlShutdown", offsetof(struct sensors, stop), false},
    {"nvmlDeviceGetHandleByUUID", offsetof(struct sensors, find), false},
    {"nvmlDeviceGetCurrentClocksThrottleReasons", offsetof(struct sensors, clock_reasons), false},
};

struct sensors *sensors_open(const struct device_info *device)
{
    static const char *const FILES[] = {"libnvidia-ml.so.1", NULL};
    struct sensors sensors;
    struct error ignored;
    if (!strcasestr(device->vendor, "NVIDIA") ||
        !library_load(FILES, SYMBOLS, COUNT_OF(SYMBOLS), &sensors, &ignored) || sensors.start())
        return NULL;
    char uuid[sizeof "GPU-" + sizeof device->uuid];
    snprintf(uuid, sizeof uuid, "GPU-%s", device->uuid);
    if (sensors.find(uuid, &sensors.device)) {
        sensors.stop();
        return NULL;
    }
    return xmemdup(&sensors, sizeof sensors);
}

void sensors_close(struct sensors *sensors)
{
    if (sensors)
        sensors->stop();
    free(sensors);
}

bool sensors_throttled(struct sensors *sensors)
{
    unsigned long long reasons;
    return sensors && !sensors->clock_reasons(sensors->device, &reasons) && (reasons & THROTTLED);
}
