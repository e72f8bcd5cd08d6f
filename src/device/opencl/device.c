/* An open device: its queues, the gate and the spans. */
#include <stdlib.h>
#include <string.h>

#include "device/opencl/device.h"

/* A driver may block the host once a queue is long, which behind a shut gate would be for ever. */
enum { HELD_LIMIT = 256 };

static void open_gate(struct device *device)
{
    const struct opencl_api *api = &device->context.api;
    if (device->gate) {
        api->clSetUserEventStatus(device->gate, CL_COMPLETE);
        api->clReleaseEvent(device->gate);
    }
    if (device->unblocked)
        api->clReleaseEvent(device->unblocked);
    device->gate = device->unblocked = NULL;
    device->held = 0;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        device->queues[k].behind_gate = false;
        if (device->queues[k].busy)
            api->clFlush(device->queues[k].handle);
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

bool opencl_queues_drain(struct device *device, struct error *error)
{
    open_gate(device);
    cl_int failure = CL_SUCCESS;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        struct opencl_queue *queue = &device->queues[k];
        cl_int status = queue->busy ? device->context.api.clFinish(queue->handle) : CL_SUCCESS;
        queue->busy = status != CL_SUCCESS;
        if (failure == CL_SUCCESS)
            failure = status;
    }
    return check_completion(failure, error);
}

bool opencl_command_begin(struct device *device, unsigned queue, struct opencl_command *command,
                          struct error *error)
{
    const struct opencl_context *context = &device->context;
    struct opencl_queue *owner = &device->queues[queue];
    if (!owner->handle) {
        cl_int status;
        owner->handle = context->api.clCreateCommandQueue(context->handle, context->device,
                                                          CL_QUEUE_PROFILING_ENABLE, &status);
        if (!opencl_check(status, ERROR_MACHINE, "create a queue", error))
            return false;
    }
    if (device->gate && ++device->held > HELD_LIMIT)
        open_gate(device);
    bool waits = device->gate && !owner->behind_gate;
    const cl_event *awaited = device->unblocked ? &device->unblocked : &device->gate;
    owner->busy = true;
    /* On NVIDIA's GPUs an event takes 3 microseconds, which is more than a short kernel does. */
    struct opencl_span *span = &owner->span;
    span->is_last_unmarked = owner->in_span && span->first && span->unmarked;
    span->unmarked -= span->is_last_unmarked;
    *command = (struct opencl_command){
        .queue = owner->handle,
        .wait_count = waits,
        .wait_list = waits ? awaited : NULL,
        .event = owner->in_span && !span->is_last_unmarked ? &command->storage : NULL,
        .owner = owner,
    };
    return true;
}

bool opencl_command_end(struct device *device, struct opencl_command *command, cl_int status,
                        const char *action, struct error *error)
{
    /* An earlier kernel's death may show here first. */
    if (status != CL_SUCCESS)
        return opencl_queues_drain(device, error) &&
               opencl_check(status, ERROR_REFUSED, action, error);
    struct opencl_queue *owner = command->owner;
    owner->behind_gate |= command->wait_count > 0;
    if (command->event) {
        if (owner->span.last)
            device->context.api.clReleaseEvent(owner->span.last);
        *(owner->span.first ? &owner->span.last : &owner->span.first) = command->storage;
    }
    return true;
}

/* Into the queue's span, or else into `*event`. */
static bool enqueue_marker(struct device *device, unsigned queue, cl_event *event,
                           struct error *error)
{
    struct opencl_command command;
    if (!opencl_command_begin(device, queue, &command, error))
        return false;
    if (event)
        command.event = NULL;
    cl_int status = device->context.api.clEnqueueMarkerWithWaitList(command.queue, 0, NULL,
                                                                    event ? event : command.event);
    command.wait_count = 0;
    return opencl_command_end(device, &command, status, "mark a queue", error);
}

bool opencl_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error)
{
    const struct opencl_api *api = &device->context.api;
    cl_event reached;
    if (queue == other || !device->queues[other].busy)
        return true;
    if (!enqueue_marker(device, other, &reached, error))
        return false;
    /* An application flushes only its own queue. */
    if (device->borrowed && !device->gate)
        api->clFlush(device->queues[other].handle);
    struct opencl_command command;
    bool done = opencl_command_begin(device, queue, &command, error);
    if (done) {
        command.event = NULL;
        command.wait_count = 0;
        cl_int status = api->clEnqueueBarrierWithWaitList(command.queue, 1, &reached, NULL);
        done = opencl_command_end(device, &command, status, "join two queues", error);
    }
    api->clReleaseEvent(reached);
    return done;
}

static void release_span(const struct device *device, struct opencl_span *span)
{
    if (span->first)
        device->context.api.clReleaseEvent(span->first);
    if (span->last)
        device->context.api.clReleaseEvent(span->last);
    *span = (struct opencl_span){0};
}

/*
 * The blocker keeps a GPU busy for about 100 microseconds, and 10 more for each command of a burst.
 * It touches no memory. A user event holds commands on the host, so without it a span would include
 * the driver's delay in sending them. A xorshift never reaches 0, which no compiler can tell.
 */
static const char BLOCKER_SOURCE[] = "__kernel void block(__global uint *never, int turns)\n"
                                     "{\n"
                                     "    uint state = get_global_id(0) + 1;\n"
                                     "    for (int k = 0; k < turns; k++) {\n"
                                     "        state ^= state << 13;\n"
                                     "        state ^= state >> 17;\n"
                                     "        state ^= state << 5;\n"
                                     "    }\n"
                                     "    if (state == 0)\n"
                                     "        *never = 1;\n"
                                     "}\n";

/* NULL if it cannot be built. */
static cl_kernel create_blocker(const struct opencl_context *context)
{
    const struct opencl_api *api = &context->api;
    const char *source = BLOCKER_SOURCE;
    cl_program program = api->clCreateProgramWithSource(context->handle, 1, &source, NULL, NULL);
    if (!program)
        return NULL;
    cl_kernel kernel = NULL;
    if (api->clBuildProgram(program, 1, &context->device, "", NULL, NULL) == CL_SUCCESS)
        kernel = api->clCreateKernel(program, "block", NULL);
    api->clReleaseProgram(program);
    cl_mem none = NULL;
    if (kernel)
        api->clSetKernelArg(kernel, 0, sizeof none, &none);
    return kernel;
}

static bool shut_gate(struct device *device, unsigned queue, struct error *error)
{
    const struct opencl_context *context = &device->context;
    if (context->info.is_gpu && !device->blocker_tried)
        device->blocker = create_blocker(context);
    device->blocker_tried = true;
    cl_int status;
    device->gate = context->api.clCreateUserEvent(context->handle, &status);
    struct opencl_command command;
    if (!check_completion(status, error) || !opencl_command_begin(device, queue, &command, error))
        return false;
    size_t one = 1;
    cl_event event;
    cl_int turns = 8000 + 800 * (cl_int)device->burst_commands;
    if (device->blocker &&
        context->api.clSetKernelArg(device->blocker, 1, sizeof turns, &turns) == CL_SUCCESS &&
        context->api.clEnqueueNDRangeKernel(command.queue, device->blocker, 1, NULL, &one, &one, 1,
                                            &device->gate, &event) == CL_SUCCESS)
        device->unblocked = event;
    command.owner->behind_gate = device->unblocked != NULL;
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
    release_span(device, &device->queues[queue].span);
    device->queues[queue].in_span = true;
    /* Better to change gates between spans than to open one within a span. */
    if (device->held > HELD_LIMIT / 2)
        open_gate(device);
    bool ok =
        device->gate || !can_be_gated(&device->context.info) || shut_gate(device, queue, error);
    device->queues[queue].span.unmarked =
        device->burst_commands > 2 ? device->burst_commands - 2 : 0;
    device->burst_commands = 0;
    return ok;
}

static void expect_burst(struct device *device, size_t commands)
{
    device->burst_commands = commands;
}

bool opencl_end_span(struct device *device, unsigned queue, struct error *error)
{
    struct opencl_queue *owner = &device->queues[queue];
    owner->span.unmarked = 0;
    if ((!owner->span.first || owner->span.is_last_unmarked) &&
        !enqueue_marker(device, queue, NULL, error))
        return false;
    ARRAY_PUSH(device->ended, device->ended_count, owner->span);
    owner->span = (struct opencl_span){0};
    owner->in_span = false;
    return true;
}

static cl_int read_spans(struct device *device)
{
    const struct opencl_api *api = &device->context.api;
    device->spans = xrealloc(device->spans, device->ended_count + 1, sizeof *device->spans);
    cl_ulong origin = 0;
    for (size_t k = 0; k < device->ended_count; k++) {
        struct opencl_span span = device->ended[k];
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
        device->spans[k] = (struct span){(double)(int64_t)(start - origin) / 1e6,
                                         (double)(int64_t)(end - origin) / 1e6};
    }
    spans_rebase(device->spans, device->ended_count);
    return CL_SUCCESS;
}

static void drop_spans(struct device *device)
{
    for (size_t k = 0; k < device->ended_count; k++)
        release_span(device, &device->ended[k]);
    device->ended_count = 0;
    for (int k = 0; k < QUEUE_COUNT; k++) {
        release_span(device, &device->queues[k].span);
        device->queues[k].in_span = false;
    }
}

bool opencl_finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    bool done = opencl_queues_drain(device, error) && check_completion(read_spans(device), error);
    *spans = device->spans;
    *count = done ? device->ended_count : 0;
    drop_spans(device);
    return done;
}

static struct device *open_device(const struct device_info *info, struct error *error)
{
    struct device device = {0};
    return opencl_context_open(&device.context, info, error) ? xmemdup(&device, sizeof device)
                                                             : NULL;
}

static void close_device(struct device *device)
{
    if (!device)
        return;
    open_gate(device);
    drop_spans(device);
    for (int k = 0; k < QUEUE_COUNT; k++)
        if (device->queues[k].handle)
            device->context.api.clReleaseCommandQueue(device->queues[k].handle);
    if (device->substitute)
        device->context.api.clReleaseCommandQueue(device->substitute);
    if (device->blocker)
        device->context.api.clReleaseKernel(device->blocker);
    for (size_t k = 0; k < SAMPLER_COUNT; k++)
        if (device->samplers[k])
            device->context.api.clReleaseSampler(device->samplers[k]);
    free(device->ended);
    free(device->spans);
    device->context.api.clReleaseContext(device->context.handle);
    free(device);
}

DEFINE_BACKEND(opencl, .list_devices = opencl_list_devices, .describe_compiler = NULL,
               .open_compiler = opencl_open_compiler, .close_compiler = opencl_close_compiler,
               .compile = opencl_compile, .open_device = open_device, .close_device = close_device,
               .allocate = opencl_allocate, .free_buffer = opencl_free_buffer, .load = opencl_load,
               .unload = opencl_unload, .find_kernel = opencl_find_kernel,
               .find_symbol = backend_find_no_symbol, .best_block = opencl_best_block,
               .upload = opencl_upload, .download = opencl_download, .fill = opencl_fill,
               .copy = opencl_copy, .launch = opencl_launch, .wait_for = opencl_wait_for,
               .begin_span = opencl_begin_span, .end_span = opencl_end_span,
               .finish = opencl_finish, .imaging = &opencl_imaging, .counting = NULL,
               .graphing = NULL, .expect_burst = expect_burst);
