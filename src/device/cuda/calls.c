/*
 * A function may use any stream, wait for the device, or spend long on the host. So it runs while
 * ktune's own queues are empty, and a span counts only the time in which the GPU worked for it.
 */
#include "device/cuda/calls.h"

#include "device/cuda/activity.h"
#include "device/cuda/device.h"
#include "device/host/library.h"

static void *device_pointer(struct view view)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the runtime takes device addresses as pointers */
    return (void *)(uintptr_t)cuda_view_address(view);
}

/* The runtime keeps a refused launch to itself, until it is asked. */
static bool make_call(struct device *device, const struct launch *launch, struct error *error)
{
    struct host_call call;
    const char *(*last_error)(int returned), *failure = NULL;
    bool ok = host_call_prepare(&call, launch, device_pointer, error);
    *(void **)&last_error = host_library_symbol(call.library, CUDA_LAST_ERROR);
    if (ok)
        failure = last_error(host_call_make(&call));
    host_call_end(&call);
    device->driver.cuCtxSetCurrent(device->context);
    return cuda_queues_drain(device, error) && ok &&
           (!failure ||
            error_set(error, ERROR_REFUSED, "%s failed: %s", launch->kernel->name, failure));
}

bool cuda_call(struct device *device, unsigned queue, const struct launch *launch,
               struct error *error)
{
    if (device->launch_log)
        return error_set(error, ERROR_MACHINE, "counters cannot be read for a host function");
    bool is_timed = false;
    for (int k = 0; k < QUEUE_COUNT; k++)
        is_timed |= device->queues[k].span_start != NULL;
    if (!is_timed)
        return cuda_queues_drain(device, error) && make_call(device, launch, error);

    struct cuda_pause pause = {0};
    struct error later;
    if (!cuda_queues_begin_pause(device, queue, &pause, error) ||
        !cuda_activity_begin(&device->driver, error))
        return false;
    bool ok = make_call(device, launch, error);
    ok &= cuda_activity_end(&pause.busy_ms, ok ? error : &later);
    pause.busy_ms = device->queues[queue].span_start ? pause.busy_ms : 0;
    return ok && cuda_queues_end_pause(device, queue, pause, error);
}
