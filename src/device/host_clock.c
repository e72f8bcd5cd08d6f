#include "device/host_clock.h"

#include <stdlib.h>

#include "base/clock.h"

/* The operations are given only the device, which belongs to the inner back end. */
static _Thread_local struct host_clock *current;

static bool wait_idle(struct device *device, struct error *error)
{
    const struct span *none;
    size_t count;
    return current->inner->finish(device, &none, &count, error);
}

/* Spans of several queues are meant to overlap, so only the first of them waits. */
static bool begin_span(struct device *device, unsigned queue, struct error *error)
{
    if (!current->open_queues && !wait_idle(device, error))
        return false;
    current->open_queues |= 1U << queue;
    current->starts[queue] = 1000 * clock_seconds();
    return true;
}

static bool end_span(struct device *device, unsigned queue, struct error *error)
{
    current->open_queues &= ~(1U << queue);
    if (!wait_idle(device, error))
        return false;
    struct span span = {current->starts[queue], 1000 * clock_seconds()};
    ARRAY_PUSH(current->spans, current->span_count, span);
    return true;
}

static bool finish(struct device *device, const struct span **spans, size_t *count,
                   struct error *error)
{
    spans_rebase(current->spans, current->span_count);
    *spans = current->spans;
    *count = current->span_count;
    current->span_count = current->open_queues = 0;
    return wait_idle(device, error);
}

/* Counters go by the inner back end's spans, which take no time from its clock meanwhile. */
static bool collect(struct counters *counters, const struct counted_work *work, double *values,
                    struct error *error)
{
    struct backend timed = current->backend;
    current->backend = *current->inner;
    bool ok = current->inner->counting->collect(counters, work, values, error);
    current->backend = timed;
    return ok;
}

const struct backend *host_clock_wrap(struct host_clock *clock, const struct backend *inner)
{
    clock->backend = *(clock->inner = inner);
    clock->backend.begin_span = begin_span;
    clock->backend.end_span = end_span;
    clock->backend.finish = finish;
    if (inner->counting) {
        clock->counting = (struct counting){inner->counting->open, inner->counting->close, collect};
        clock->backend.counting = &clock->counting;
    }
    clock->span_count = clock->open_queues = 0;
    current = clock;
    return &clock->backend;
}

void host_clock_release(struct host_clock *clock)
{
    free(clock->spans);
    *clock = (struct host_clock){0};
}
