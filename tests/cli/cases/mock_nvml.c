/*
 * Stands in for libnvidia-ml.so.1: any device draws 200 W, counted in steps of 20 ms. MOCK_NVML
 * names a fault: `unknown` for the device, `uncounted` for its energy, or `stuck` for the count.
 */
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { WATTS = 200, STEP_MS = 20, NOT_SUPPORTED = 3, NOT_FOUND = 6 };

static int has_fault(const char *name)
{
    const char *fault = getenv("MOCK_NVML");
    return fault && strcmp(fault, name) == 0;
}

int nvmlInit_v2(void)
{
    return 0;
}

int nvmlShutdown(void)
{
    return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
    *device = NULL;
    return strncmp(uuid, "GPU-", 4) != 0 || has_fault("unknown") ? NOT_FOUND : 0;
}

int nvmlDeviceGetCurrentClocksThrottleReasons(void *device, unsigned long long *reasons)
{
    *reasons = 0;
    return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    unsigned long long steps = (now.tv_sec * 1000ULL + now.tv_nsec / 1000000) / STEP_MS;
    *millijoules = has_fault("stuck") ? 1 : steps * STEP_MS * WATTS;
    return has_fault("uncounted") ? NOT_SUPPORTED : 0;
}

int nvmlDeviceGetClockInfo(void *device, int which, unsigned *megahertz)
{
    *megahertz = 1000 * which;
    return 0;
}

int nvmlDeviceGetTemperature(void *device, int which, unsigned *celsius)
{
    *celsius = 55;
    return 0;
}
