/* A device's queues, the gate that holds their commands back, and the events that time them. */
#pragma once

#include "device/opencl/api.h"

struct opencl_span {
    cl_event first, last; /* `last` is NULL for a single command */
};

struct opencl_queue {
    cl_command_queue handle; /* made on first use */
    bool busy, behind_gate, in_span;
    struct opencl_span span;
};

/* Zero it, and set `context`. */
struct opencl_queues {
    const struct opencl_context *context;
    struct opencl_queue queues[QUEUE_COUNT];
    cl_command_queue borrowed;   /* an application's, or NULL */
    cl_command_queue substitute; /* for that one as queue 0, while spans are timed */
    cl_event gate;               /* NULL while open */
    unsigned held;               /* commands behind the gate */
    cl_kernel blocker;           /* for a GPU, made at the first span */
    bool blocker_tried;
    cl_event unblocked; /* the end of the blocker that follows the gate, or NULL */
    struct opencl_span *ended;
    size_t ended_count;
    struct span *spans;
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
bool opencl_command_begin(struct opencl_queues *queues, unsigned queue,
                          struct opencl_command *command, struct error *error);
bool opencl_command_end(struct opencl_queues *queues, struct opencl_command *command, cl_int status,
                        const char *action, struct error *error);

/* Opens the gate and waits for every queue. The spans stay. */
bool opencl_queues_drain(struct opencl_queues *queues, struct error *error);

/* As in `struct backend`. */
bool opencl_wait_for(struct device *device, unsigned queue, unsigned other, struct error *error);
bool opencl_begin_span(struct device *device, unsigned queue, struct error *error);
bool opencl_end_span(struct device *device, unsigned queue, struct error *error);
bool opencl_finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error);

void opencl_queues_release(struct opencl_queues *queues);
