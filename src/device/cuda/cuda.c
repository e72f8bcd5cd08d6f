#include <stdlib.h>

#include "device/cuda/device.h"

/* Its context stays current, so a process has one CUDA device open at a time. */
struct device *cuda_open_device(const struct device_info *info, struct error *error)
{
    struct device device = {.info = *info};
    const struct cuda_driver *driver = &device.driver;
    if (!cuda_driver_load(&device.driver, error) ||
        !cuda_find_device(driver, info, &device.handle, error))
        return NULL;
    CUresult result = driver->cuDevicePrimaryCtxRetain(&device.context, device.handle);
    if (!result)
        result = driver->cuCtxSetCurrent(device.context);
    if (cuda_check(driver, result, ERROR_MACHINE, "open the CUDA device", error))
        return xmemdup(&device, sizeof device);
    error->kind = ERROR_MACHINE;
    return NULL;
}

void cuda_close_device(struct device *device)
{
    if (!device)
        return;
    const struct cuda_driver *driver = &device->driver;
    cuda_queues_open_gate(device);
    if (device->borrowed)
        device->queues[0].stream = device->substitute;
    for (int k = 0; k < QUEUE_COUNT; k++)
        if (device->queues[k].stream)
            driver->cuStreamDestroy(device->queues[k].stream);
    for (size_t k = 0; k < device->event_count; k++)
        driver->cuEventDestroy(device->events[k]);
    if (device->gate.passed)
        driver->cuEventDestroy(device->gate.passed);
    if (device->gate.module)
        driver->cuModuleUnload(device->gate.module);
    if (device->gate.word)
        driver->cuMemFreeHost(device->gate.word);
    free(device->events);
    free(device->ended);
    free(device->pauses);
    free(device->spans);
    if (device->borrowed)
        driver->cuCtxPopCurrent(&(CUcontext){NULL});
    else
        driver->cuDevicePrimaryCtxRelease(device->handle);
    free(device);
}

#ifndef HAVE_CUPTI
static struct counters *refuse_counters(struct device *device, const char **names, size_t count,
                                        size_t *culprit, struct error *error)
{
    (void)device;
    (void)names;
    (void)count;
    *culprit = 0;
    error_format(
        error, ERROR_MACHINE,
        "ktune was built without CUPTI; build it again with the headers of CUDA 12.6 or later");
    return NULL;
}

const struct counting cuda_counting = {.open = refuse_counters};
#endif
