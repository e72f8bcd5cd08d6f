#include "device/opencl/queues.h"

#include <stdlib.h>
#include <string.h>

#include "device/opencl/blocker.h"
#include "device/opencl/device.h"

/* A driver may block the host once a queue is long, which behind a shut gate would be for ever. */
enum { HELD_LIMIT = 256 };

static void open_gate(struct opencl_queues *queues)
{
    const struct opencl_api *api = &queues->context->api;
    if (queues->gate) {
        api->clSetUserEventStatus(queues->gate, CL_COMPLETE);
        api->clReleaseEvent(queues->gate);
    }
    if (queues->unblocked)
        api->clReleaseEvent(queues->unblocked);
    queues->gate = queues->unblocked = NULL;
    queues->held = 0;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        queues->queues[k].behind_gate = false;
        if (queues->queues[k].busy)
            api->clFlush(queues->queues[k].handle);
    }
}

/* Drivers disagree on the code for a kernel that died, so any failure of queued work is one. */
static bool check_completion(cl_int status, struct error *error)
{
    if (status == CL_SUCCESS || status == CL_MEM_OBJECT_ALLOCATION_FAILURE)
        return opencl_check(status, ERROR_REFUSED, "run the queued commands", error);
    return error_set(error, ERROR_FAULT,
                     "a kernel died, most likely at an illegal memory address (OpenCL error %d)",
                     status);
}

bool opencl_queues_drain(struct opencl_queues *queues, struct error *error)
{
    open_gate(queues);
    cl_int failure = CL_SUCCESS;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        struct opencl_queue *queue = &queues->queues[k];
        cl_int status = queue->busy ? queues->context->api.clFinish(queue->handle) : CL_SUCCESS;
        queue->busy = status != CL_SUCCESS;
        if (failure == CL_SUCCESS)
            failure = status;
    }
    return check_completion(failure, error);
}

bool opencl_command_begin(struct opencl_queues *queues, unsigned queue,
                          struct opencl_command *command, struct error *error)
{
    const struct opencl_context *context = queues->context;
    struct opencl_queue *owner = &queues->queues[queue];
    if (!owner->handle) {
        cl_int status;
        owner->handle = context->api.clCreateCommandQueue(context->handle, context->device,
                                                          CL_QUEUE_PROFILING_ENABLE, &status);
        if (!opencl_check(status, ERROR_MACHINE, "create a queue", error))
            return false;
    }
    if (queues->gate && ++queues->held > HELD_LIMIT)
        open_gate(queues);
    bool waits = queues->gate && !owner->behind_gate;
    const cl_event *awaited = queues->unblocked ? &queues->unblocked : &queues->gate;
    owner->busy = true;
    *command = (struct opencl_command){
        .queue = owner->handle,
        .wait_count = waits,
        .wait_list = waits ? awaited : NULL,
        .event = owner->in_span ? &command->storage : NULL,
        .owner = owner,
    };
    return true;
}

bool opencl_command_end(struct opencl_queues *queues, struct opencl_command *command, cl_int status,
                        const char *action, struct error *error)
{
    /* An earlier kernel's death may show here first. */
    if (status != CL_SUCCESS)
        return opencl_queues_drain(queues, error) &&
               opencl_check(status, ERROR_REFUSED, action, error);
    struct opencl_queue *owner = command->owner;
    owner->behind_gate |= command->wait_count > 0;
    if (command->event) {
        if (owner->span.last)
            queues->context->api.clReleaseEvent(owner->span.last);
        *(owner->span.first ? &owner->span.last : &owner->span.first) = command->storage;
    }
    return true;
}

/* Into the queue's span, or else into `*event`. */
static bool enqueue_marker(struct opencl_queues *queues, unsigned queue, cl_event *event,
                           struct error *error)
{
    struct opencl_command command;
    if (!opencl_command_begin(queues, queue, &command, error))
        return false;
    if (event)
        command.event = NULL;
    cl_int status = queues->context->api.clEnqueueMarkerWithWaitList(command.queue, 0, NULL,
                                                                     event ? event : command.event);
    command.wait_count = 0;
    return opencl_command_end(queues, &command, status, "mark a queue", error);
}

bool opencl_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    struct opencl_queues *queues = &opencl_device(device)->queues;
    const struct opencl_api *api = &queues->context->api;
    cl_event reached;
    if (queue == other || !queues->queues[other].busy)
        return true;
    if (!enqueue_marker(queues, other, &reached, error))
        return false;
    /* An application flushes only its own queue. */
    if (queues->borrowed && !queues->gate)
        api->clFlush(queues->queues[other].handle);
    struct opencl_command command;
    bool done = opencl_command_begin(queues, queue, &command, error);
    if (done) {
        command.event = NULL;
        command.wait_count = 0;
        cl_int status = api->clEnqueueBarrierWithWaitList(command.queue, 1, &reached, NULL);
        done = opencl_command_end(queues, &command, status, "join two queues", error);
    }
    api->clReleaseEvent(reached);
    return done;
}

static void release_span(const struct opencl_queues *queues, struct opencl_span *span)
{
    if (span->first)
        queues->context->api.clReleaseEvent(span->first);
    if (span->last)
        queues->context->api.clReleaseEvent(span->last);
    *span = (struct opencl_span){0};
}

static bool shut_gate(struct opencl_queues *queues, unsigned queue, struct error *error)
{
    const struct opencl_context *context = queues->context;
    if (context->info.is_gpu && !queues->blocker_tried)
        queues->blocker = opencl_blocker_create(context);
    queues->blocker_tried = true;
    cl_int status;
    queues->gate = context->api.clCreateUserEvent(context->handle, &status);
    struct opencl_command command;
    if (!check_completion(status, error) || !opencl_command_begin(queues, queue, &command, error))
        return false;
    if (queues->blocker)
        queues->unblocked =
            opencl_blocker_enqueue(context, queues->blocker, command.queue, queues->gate);
    command.owner->behind_gate = queues->unblocked != NULL;
    return true;
}

/* PoCL's single-threaded device, under either of its names, deadlocks on a user event. */
static bool can_be_gated(const struct device_info *device)
{
    return !device->is_cpu || (strncmp(device->name, "basic", 5) != 0 &&
                               strncmp(device->name, "cpu-minimal", 11) != 0);
}

bool opencl_begin_span(struct device *device, unsigned queue, struct error *error)
{
    struct opencl_queues *queues = &opencl_device(device)->queues;
    release_span(queues, &queues->queues[queue].span);
    queues->queues[queue].in_span = true;
    /* Better to change gates between spans than to open one within a span. */
    if (queues->held > HELD_LIMIT / 2)
        open_gate(queues);
    return queues->gate || !can_be_gated(&queues->context->info) || shut_gate(queues, queue, error);
}

bool opencl_end_span(struct device *device, unsigned queue, struct error *error)
{
    struct opencl_queues *queues = &opencl_device(device)->queues;
    struct opencl_queue *owner = &queues->queues[queue];
    if (!owner->span.first && !enqueue_marker(queues, queue, NULL, error))
        return false;
    ARRAY_PUSH(queues->ended, queues->ended_count, owner->span);
    owner->span = (struct opencl_span){0};
    owner->in_span = false;
    return true;
}

static cl_int read_spans(struct opencl_queues *queues)
{
    const struct opencl_api *api = &queues->context->api;
    queues->spans = xrealloc(queues->spans, queues->ended_count + 1, sizeof *queues->spans);
    cl_ulong origin = 0;
    for (size_t k = 0; k < queues->ended_count; k++) {
        struct opencl_span span = queues->ended[k];
        cl_ulong start, end;
        cl_int status = api->clGetEventProfilingInfo(span.first, CL_PROFILING_COMMAND_START,
                                                     sizeof start, &start, NULL);
        if (status == CL_SUCCESS)
            status = api->clGetEventProfilingInfo(span.last ? span.last : span.first,
                                                  CL_PROFILING_COMMAND_END, sizeof end, &end, NULL);
        if (status != CL_SUCCESS)
            return status;
        if (k == 0)
            origin = start;
        queues->spans[k] = (struct span){(double)(int64_t)(start - origin) / 1e6,
                                         (double)(int64_t)(end - origin) / 1e6};
    }
    spans_rebase(queues->spans, queues->ended_count);
    return CL_SUCCESS;
}

static void drop_spans(struct opencl_queues *queues)
{
    for (size_t k = 0; k < queues->ended_count; k++)
        release_span(queues, &queues->ended[k]);
    free(queues->ended);
    queues->ended = NULL;
    queues->ended_count = 0;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        release_span(queues, &queues->queues[k].span);
        queues->queues[k].in_span = false;
    }
}

bool opencl_finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    struct opencl_queues *queues = &opencl_device(device)->queues;
    bool done = opencl_queues_drain(queues, error) && check_completion(read_spans(queues), error);
    *spans = queues->spans;
    *count = done ? queues->ended_count : 0;
    drop_spans(queues);
    return done;
}

void opencl_queues_release(struct opencl_queues *queues)
{
    open_gate(queues);
    drop_spans(queues);
    for (int k = 0; k < QUEUE_COUNT; k++)
        if (queues->queues[k].handle)
            queues->context->api.clReleaseCommandQueue(queues->queues[k].handle);
    if (queues->substitute)
        queues->context->api.clReleaseCommandQueue(queues->substitute);
    if (queues->blocker)
        queues->context->api.clReleaseKernel(queues->blocker);
    free(queues->spans);
}
