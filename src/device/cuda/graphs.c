/* CUDA graphs, captured from a stream. A `struct graph` is the driver's executable graph. */
#include "device/cuda/device.h"

static struct graph *record(struct device *device, bool (*give)(void *context, struct error *error),
                            void *context)
{
    const struct cuda_driver *driver = &device->driver;
    struct error ignored;
    CUstream stream;
    if (!driver->cuGraphInstantiateWithFlags || !cuda_queues_stream(device, 0, &stream, &ignored) ||
        driver->cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return NULL;
    bool is_whole = give(context, &ignored);
    CUgraph captured = NULL;
    CUgraphExec executable = NULL;
    if (driver->cuStreamEndCapture(stream, &captured))
        return NULL;
    if (is_whole && driver->cuGraphInstantiateWithFlags(&executable, captured, 0))
        executable = NULL;
    driver->cuGraphDestroy(captured);
    return (struct graph *)executable;
}

static bool launch(struct device *device, struct graph *graph, struct error *error)
{
    CUstream stream;
    return cuda_queues_stream(device, 0, &stream, error) &&
           cuda_check(&device->driver, device->driver.cuGraphLaunch((CUgraphExec)graph, stream),
                      ERROR_REFUSED, "launch a graph", error);
}

static void free_graph(struct device *device, struct graph *graph)
{
    device->driver.cuGraphExecDestroy((CUgraphExec)graph);
}

const struct graphing cuda_graphing = {record, launch, free_graph};
