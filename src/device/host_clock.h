/*
 * Spans that the host times, for a device whose own clock is false. The host waits for the device
 * at both ends of a span, so each includes the delay of queuing its commands and of that wait.
 */
#pragma once

#include "device/backend.h"

/* Zeroed at first. It does not move while it is in use. */
struct host_clock {
    struct backend backend;
    struct counting counting;
    const struct backend *inner;
    unsigned open_queues;       /* a bit for each that is within a span */
    double starts[QUEUE_COUNT]; /* of those spans */
    struct span *spans;
    size_t span_count;
};

/*
 * Gives `inner` with its spans timed by `clock`, for the same devices, buffers and modules. That
 * serves the calling thread only, and until the thread calls this for another clock.
 */
const struct backend *host_clock_wrap(struct host_clock *clock, const struct backend *inner);

void host_clock_release(struct host_clock *clock);
