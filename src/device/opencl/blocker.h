/*
 * A kernel that keeps a GPU busy for about 100 microseconds and touches no memory. A user event
 * holds commands on the host, so without it a span would include the driver's delay in sending
 * them.
 */
#pragma once

#include "device/opencl/api.h"

/* NULL if it cannot be built. The caller releases it. */
cl_kernel opencl_blocker_create(const struct opencl_context *context);

/* Queues it after `gate`, and gives its event, or NULL. */
cl_event opencl_blocker_enqueue(const struct opencl_context *context, cl_kernel blocker,
                                cl_command_queue queue, cl_event gate);
