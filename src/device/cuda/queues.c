/* The streams, the gate and the spans. */
#include "device/cuda/device.h"

/* The driver blocks the host once about a thousand commands are pending. */
enum { HELD_LIMIT = 256 };

/*
 * The gate also opens by itself after 50 ms. Some launches wait for the device without warning,
 * such as one that needs a larger stack, and would otherwise never return.
 */
static const char GATE_PTX[] = ".version 6.0\n"
                               ".target sm_50\n"
                               ".address_size 64\n"
                               ".visible .entry gate(.param .u64 word, .param .u32 ticket)\n"
                               "{\n"
                               "    .reg .pred waiting;\n"
                               "    .reg .u32 wanted, seen;\n"
                               "    .reg .u64 address, now, deadline;\n"
                               "    ld.param.u64 address, [word];\n"
                               "    ld.param.u32 wanted, [ticket];\n"
                               "    mov.u64 deadline, %globaltimer;\n"
                               "    add.u64 deadline, deadline, 50000000;\n"
                               "again:\n"
                               "    ld.volatile.global.u32 seen, [address];\n"
                               "    sub.u32 seen, seen, wanted;\n"
                               "    setp.lt.s32 waiting, seen, 0;\n"
                               "    mov.u64 now, %globaltimer;\n"
                               "    setp.lt.and.u64 waiting, now, deadline, waiting;\n"
                               "    @waiting bra again;\n"
                               "    ret;\n"
                               "}\n";

static bool check(const struct device *device, CUresult result, const char *action,
                  struct error *error)
{
    return cuda_check(&device->driver, result, ERROR_FAULT, action, error);
}

static CUresult create_gate(const struct cuda_driver *driver, struct cuda_gate *gate)
{
    void *word = NULL;
    CUresult result = driver->cuMemHostAlloc(&word, sizeof *gate->word, CU_MEMHOSTALLOC_DEVICEMAP);
    if (result)
        return result;
    gate->word = word;
    atomic_store(gate->word, gate->ticket);
    result = driver->cuMemHostGetDevicePointer(&gate->word_on_device, word, 0);
    if (!result)
        result = driver->cuEventCreate(&gate->passed, CU_EVENT_DISABLE_TIMING);
    if (!result)
        result = driver->cuModuleLoadData(&gate->module, GATE_PTX);
    return result ? result : driver->cuModuleGetFunction(&gate->function, gate->module, "gate");
}

static bool shut_gate(struct device *device, unsigned queue, struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    struct cuda_gate *gate = &device->gate;
    CUlaunchConfig config = {.gridDimX = 1,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = 1,
                             .blockDimY = 1,
                             .blockDimZ = 1};
    if (!gate->function &&
        !cuda_check(driver, create_gate(driver, gate), ERROR_MACHINE, "prepare for timing", error))
        return false;
    if (!cuda_queues_stream(device, queue, &config.hStream, error))
        return false;
    gate->ticket++;
    gate->shut = device->queues[queue].behind_gate = true;
    void *parameters[] = {&gate->word_on_device, &gate->ticket};
    CUresult result = driver->cuLaunchKernelEx(&config, gate->function, parameters, NULL);
    if (!result)
        result = driver->cuEventRecord(gate->passed, config.hStream);
    return check(device, result, "hold a queue back", error);
}

void cuda_queues_open_gate(struct device *device)
{
    struct cuda_gate *gate = &device->gate;
    if (gate->shut)
        atomic_store(gate->word, gate->ticket);
    gate->shut = false;
    gate->held = 0;
    for (int k = 0; k < QUEUE_COUNT; k++)
        device->queues[k].behind_gate = false;
}

bool cuda_queues_drain(struct device *device, struct error *error)
{
    cuda_queues_open_gate(device);
    CUresult result = device->borrowed ? CUDA_SUCCESS : device->driver.cuCtxSynchronize();
    for (int k = 0; device->borrowed && !result && k < QUEUE_COUNT; k++)
        if (device->queues[k].stream)
            result = device->driver.cuStreamSynchronize(device->queues[k].stream);
    return check(device, result, "run the queued commands", error);
}

bool cuda_queues_stream(struct device *device, unsigned queue, CUstream *stream,
                        struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    struct cuda_queue *own = &device->queues[queue];
    CUresult result = CUDA_SUCCESS;
    if (!own->stream)
        result = driver->cuStreamCreate(&own->stream, CU_STREAM_NON_BLOCKING);
    if (device->gate.shut && ++device->gate.held > HELD_LIMIT)
        cuda_queues_open_gate(device);
    if (!result && device->gate.shut && !own->behind_gate) {
        result = driver->cuStreamWaitEvent(own->stream, device->gate.passed, 0);
        own->behind_gate = true;
    }
    *stream = own->stream;
    return check(device, result, "use a queue", error);
}

static bool record_event(struct device *device, unsigned queue, CUevent *event, struct error *error)
{
    const struct cuda_driver *driver = &device->driver;
    CUstream stream;
    if (!cuda_queues_stream(device, queue, &stream, error))
        return false;
    if (device->events_used == device->event_count) {
        if (!check(device, driver->cuEventCreate(event, CU_EVENT_DEFAULT), "make an event", error))
            return false;
        ARRAY_PUSH(device->events, device->event_count, *event);
    }
    *event = device->events[device->events_used++];
    return check(device, driver->cuEventRecord(*event, stream), "record an event", error);
}

bool cuda_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    CUevent reached;
    CUstream stream;
    if (queue == other || !device->queues[other].stream)
        return true;
    if (!record_event(device, other, &reached, error))
        return false;
    /* An application may never wait, which is when events are reused; a wait keeps its own copy. */
    device->events_used -= device->borrowed != NULL;
    return cuda_queues_stream(device, queue, &stream, error) &&
           check(device, device->driver.cuStreamWaitEvent(stream, reached, 0), "join two queues",
                 error);
}

bool cuda_begin_span(struct device *device, unsigned queue, struct error *error)
{
    if (device->launch_log) {
        device->launch_log->in_span[queue] = true;
        return true;
    }
    device->queues[queue].pauses_before_span = device->pause_count;
    /* Better to change gates between spans than to open one within a span. */
    if (device->gate.held > HELD_LIMIT / 2)
        cuda_queues_open_gate(device);
    return (device->gate.shut || shut_gate(device, queue, error)) &&
           record_event(device, queue, &device->queues[queue].span_start, error);
}

bool cuda_end_span(struct device *device, unsigned queue, struct error *error)
{
    if (device->launch_log) {
        device->launch_log->in_span[queue] = false;
        return true;
    }
    struct cuda_queue *own = &device->queues[queue];
    struct cuda_span span = {own->span_start, NULL, own->pauses_before_span, device->pause_count};
    own->span_start = NULL;
    if (!record_event(device, queue, &span.end, error))
        return false;
    ARRAY_PUSH(device->ended, device->ended_count, span);
    return true;
}

bool cuda_queues_begin_pause(struct device *device, unsigned queue, struct cuda_pause *pause,
                             struct error *error)
{
    for (unsigned other = 0; other < QUEUE_COUNT; other++)
        if (!cuda_wait_for(device, queue, other, error))
            return false;
    return record_event(device, queue, &pause->start, error) && cuda_queues_drain(device, error);
}

bool cuda_queues_end_pause(struct device *device, unsigned queue, struct cuda_pause pause,
                           struct error *error)
{
    if (!shut_gate(device, queue, error) || !record_event(device, queue, &pause.end, error))
        return false;
    ARRAY_PUSH(device->pauses, device->pause_count, pause);
    return true;
}

/* The time between two events, with the pauses from `first` up to `last` that lie between them. */
static CUresult read_time(const struct device *device, CUevent start, CUevent end, size_t first,
                          size_t last, double *time)
{
    CUresult result = CUDA_SUCCESS;
    *time = 0;
    for (size_t k = first; !result && k <= last; k++) {
        float part = 0;
        result = device->driver.cuEventElapsedTime(&part, start,
                                                   k < last ? device->pauses[k].start : end);
        *time += part + (k < last ? device->pauses[k].busy_ms : 0);
        start = k < last ? device->pauses[k].end : start;
    }
    return result;
}

/* A length is asked for by itself, since the difference of two late floats would be coarse. */
static CUresult read_spans(struct device *device)
{
    device->spans = xrealloc(device->spans, device->ended_count + 1, sizeof *device->spans);
    for (size_t k = 0; k < device->ended_count; k++) {
        struct cuda_span span = device->ended[k];
        struct cuda_span first = device->ended[0];
        double start = 0, length;
        CUresult result = read_time(device, span.start, span.end, span.pauses_before_start,
                                    span.pauses_before_end, &length);
        if (!result && k > 0 && span.pauses_before_start >= first.pauses_before_start)
            result = read_time(device, first.start, span.start, first.pauses_before_start,
                               span.pauses_before_start, &start);
        if (result)
            return result;
        device->spans[k] = (struct span){start, start + length};
    }
    spans_rebase(device->spans, device->ended_count);
    return CUDA_SUCCESS;
}

bool cuda_finish(struct device *device, const struct span **spans, size_t *count,
                 struct error *error)
{
    bool done = cuda_queues_drain(device, error) &&
                check(device, read_spans(device), "read the device's clock", error);
    *spans = device->spans;
    *count = done ? device->ended_count : 0;
    device->ended_count = device->pause_count = device->events_used = 0;
    for (int k = 0; k < QUEUE_COUNT; k++)
        device->queues[k].span_start = NULL;
    return done;
}
