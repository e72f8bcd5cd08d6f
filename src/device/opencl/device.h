/* An open device: its queues, the gate that holds their commands back, and their events. */
#pragma once

#include "device/borrowing.h"
#include "device/opencl/api.h"

struct sub_buffer {
    cl_buffer_region region;
    cl_mem handle;
};

struct buffer {
    cl_mem handle;
    size_t size;
    void *unified;            /* the storage behind `handle`, for MEMORY_UNIFIED */
    struct sub_buffer *parts; /* the most recently used first */
    size_t part_count;
    cl_mem image; /* or NULL */
    size_t image_extents[3];
};

struct opencl_span {
    cl_event first, last; /* `last` is NULL for a single command */
    size_t unmarked;      /* how many commands after the first are still to go without an event */
    bool is_last_unmarked;
};

struct opencl_queue {
    cl_command_queue handle; /* made on first use */
    bool busy, behind_gate, in_span;
    struct opencl_span span;
};

struct device {
    struct opencl_context context;
    struct opencl_queue queues[QUEUE_COUNT];
    cl_command_queue borrowed;   /* an application's, or NULL */
    cl_command_queue substitute; /* for that one as queue 0, while spans are timed */
    cl_event gate;               /* NULL while open */
    unsigned held;               /* commands behind the gate */
    cl_kernel blocker;           /* for a GPU, made at the first span */
    bool blocker_tried;
    size_t burst_commands; /* expected in the next span, or 0 */
    cl_event unblocked;    /* the end of the blocker that follows the gate, or NULL */
    struct opencl_span *ended;
    size_t ended_count;
    struct span *spans;
    cl_sampler samplers[SAMPLER_COUNT]; /* each made on first use */
};

/* The last arguments of a clEnqueue call, and its queue. */
struct opencl_command {
    cl_command_queue queue;
    cl_uint wait_count;
    const cl_event *wait_list;
    cl_event *event;
    cl_event storage;
    struct opencl_queue *owner;
};

/* Every command is queued between these two. `status` is what its call returned. */
bool opencl_command_begin(struct device *device, unsigned queue, struct opencl_command *command,
                          struct error *error);
bool opencl_command_end(struct device *device, struct opencl_command *command, cl_int status,
                        const char *action, struct error *error);

/* Opens the gate and waits for every queue. The spans stay. */
bool opencl_queues_drain(struct device *device, struct error *error);

/* What a kernel is given for a view. The buffer owns it. */
cl_int opencl_view_handle(const struct opencl_context *context, struct view view, cl_mem *handle);

/* The device owns it. */
cl_int opencl_sampler_handle(struct device *device, const struct sampler *sampler,
                             cl_sampler *handle);

extern const struct imaging opencl_imaging;
