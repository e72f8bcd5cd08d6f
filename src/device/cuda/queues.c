#include "device/cuda/queues.h"

#include <stdlib.h>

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

static bool check(const struct cuda_queues *queues, CUresult result, const char *action,
                  struct error *error)
{
    return cuda_check(queues->driver, result, ERROR_FAULT, action, error);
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

static bool shut_gate(struct cuda_queues *queues, unsigned queue, struct error *error)
{
    const struct cuda_driver *driver = queues->driver;
    struct cuda_gate *gate = &queues->gate;
    CUlaunchConfig config = {.gridDimX = 1,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = 1,
                             .blockDimY = 1,
                             .blockDimZ = 1};
    if (!gate->function &&
        !cuda_check(driver, create_gate(driver, gate), ERROR_MACHINE, "prepare for timing", error))
        return false;
    if (!cuda_queues_stream(queues, queue, &config.hStream, error))
        return false;
    gate->ticket++;
    gate->shut = queues->queues[queue].behind_gate = true;
    void *parameters[] = {&gate->word_on_device, &gate->ticket};
    CUresult result = driver->cuLaunchKernelEx(&config, gate->function, parameters, NULL);
    if (!result)
        result = driver->cuEventRecord(gate->passed, config.hStream);
    return check(queues, result, "hold a queue back", error);
}

void cuda_queues_open_gate(struct cuda_queues *queues)
{
    struct cuda_gate *gate = &queues->gate;
    if (gate->shut)
        atomic_store(gate->word, gate->ticket);
    gate->shut = false;
    gate->held = 0;
    for (int k = 0; k < QUEUE_COUNT; k++)
        queues->queues[k].behind_gate = false;
}

bool cuda_queues_drain(struct cuda_queues *queues, struct error *error)
{
    cuda_queues_open_gate(queues);
    CUresult result = queues->borrowed ? CUDA_SUCCESS : queues->driver->cuCtxSynchronize();
    for (int k = 0; queues->borrowed && !result && k < QUEUE_COUNT; k++)
        if (queues->queues[k].stream)
            result = queues->driver->cuStreamSynchronize(queues->queues[k].stream);
    return check(queues, result, "run the queued commands", error);
}

bool cuda_queues_stream(struct cuda_queues *queues, unsigned queue, CUstream *stream,
                        struct error *error)
{
    const struct cuda_driver *driver = queues->driver;
    struct cuda_queue *own = &queues->queues[queue];
    CUresult result = CUDA_SUCCESS;
    if (!own->stream)
        result = driver->cuStreamCreate(&own->stream, CU_STREAM_NON_BLOCKING);
    if (queues->gate.shut && ++queues->gate.held > HELD_LIMIT)
        cuda_queues_open_gate(queues);
    if (!result && queues->gate.shut && !own->behind_gate) {
        result = driver->cuStreamWaitEvent(own->stream, queues->gate.passed, 0);
        own->behind_gate = true;
    }
    *stream = own->stream;
    return check(queues, result, "use a queue", error);
}

static bool record_event(struct cuda_queues *queues, unsigned queue, CUevent *event,
                         struct error *error)
{
    const struct cuda_driver *driver = queues->driver;
    CUstream stream;
    if (!cuda_queues_stream(queues, queue, &stream, error))
        return false;
    if (queues->events_used == queues->event_count) {
        if (!check(queues, driver->cuEventCreate(event, CU_EVENT_DEFAULT), "make an event", error))
            return false;
        ARRAY_PUSH(queues->events, queues->event_count, *event);
    }
    *event = queues->events[queues->events_used++];
    return check(queues, driver->cuEventRecord(*event, stream), "record an event", error);
}

bool cuda_queues_wait_for(struct cuda_queues *queues, unsigned queue, unsigned other,
                          struct error *error)
{
    CUevent reached;
    CUstream stream;
    if (queue == other || !queues->queues[other].stream)
        return true;
    if (!record_event(queues, other, &reached, error))
        return false;
    /* An application may never wait, which is when events are reused; a wait keeps its own copy. */
    queues->events_used -= queues->borrowed != NULL;
    return cuda_queues_stream(queues, queue, &stream, error) &&
           check(queues, queues->driver->cuStreamWaitEvent(stream, reached, 0), "join two queues",
                 error);
}

bool cuda_queues_begin_span(struct cuda_queues *queues, unsigned queue, struct error *error)
{
    /* Better to change gates between spans than to open one within a span. */
    if (queues->gate.held > HELD_LIMIT / 2)
        cuda_queues_open_gate(queues);
    return (queues->gate.shut || shut_gate(queues, queue, error)) &&
           record_event(queues, queue, &queues->queues[queue].span_start, error);
}

bool cuda_queues_end_span(struct cuda_queues *queues, unsigned queue, struct error *error)
{
    struct cuda_span span = {.start = queues->queues[queue].span_start};
    if (!record_event(queues, queue, &span.end, error))
        return false;
    ARRAY_PUSH(queues->ended, queues->ended_count, span);
    return true;
}

/* A length is asked for by itself, since the difference of two late floats would be coarse. */
static CUresult read_spans(struct cuda_queues *queues)
{
    const struct cuda_driver *driver = queues->driver;
    queues->spans = xrealloc(queues->spans, queues->ended_count + 1, sizeof *queues->spans);
    for (size_t k = 0; k < queues->ended_count; k++) {
        struct cuda_span span = queues->ended[k];
        float start = 0, length = 0;
        CUresult result = driver->cuEventElapsedTime(&length, span.start, span.end);
        if (!result && k > 0)
            result = driver->cuEventElapsedTime(&start, queues->ended[0].start, span.start);
        if (result)
            return result;
        queues->spans[k] = (struct span){start, (double)start + length};
    }
    spans_rebase(queues->spans, queues->ended_count);
    return CUDA_SUCCESS;
}

bool cuda_queues_finish(struct cuda_queues *queues, const struct span **spans, size_t *count,
                        struct error *error)
{
    bool done = cuda_queues_drain(queues, error) &&
                check(queues, read_spans(queues), "read the device's clock", error);
    *spans = queues->spans;
    *count = done ? queues->ended_count : 0;
    free(queues->ended);
    queues->ended = NULL;
    queues->ended_count = queues->events_used = 0;
    return done;
}

void cuda_queues_release(struct cuda_queues *queues)
{
    const struct cuda_driver *driver = queues->driver;
    cuda_queues_open_gate(queues);
    if (queues->borrowed)
        queues->queues[0].stream = queues->substitute;
    for (int k = 0; k < QUEUE_COUNT; k++)
        if (queues->queues[k].stream)
            driver->cuStreamDestroy(queues->queues[k].stream);
    for (size_t k = 0; k < queues->event_count; k++)
        driver->cuEventDestroy(queues->events[k]);
    if (queues->gate.passed)
        driver->cuEventDestroy(queues->gate.passed);
    if (queues->gate.module)
        driver->cuModuleUnload(queues->gate.module);
    if (queues->gate.word)
        driver->cuMemFreeHost(queues->gate.word);
    free(queues->events);
    free(queues->ended);
    free(queues->spans);
}
