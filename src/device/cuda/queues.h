/* A device's streams, the gate that holds their commands back, and the events that time them. */
#pragma once

#include <stdatomic.h>

#include "device/cuda/driver.h"

struct cuda_span {
    CUevent start, end;
};

struct cuda_queue {
    CUstream stream; /* made on first use */
    bool behind_gate;
    CUevent span_start;
};

/* A kernel that spins until the host writes its ticket to a word that both can see. */
struct cuda_gate {
    CUmodule module; /* loaded on first use */
    CUfunction function;
    atomic_uint *word;
    CUdeviceptr word_on_device;
    CUevent passed;
    unsigned ticket, held; /* the latter counts the commands behind it */
    bool shut;
};

/* Zero it, and set `driver`. */
struct cuda_queues {
    const struct cuda_driver *driver;
    struct cuda_queue queues[QUEUE_COUNT];
    CUstream borrowed;   /* an application's, or NULL; its other streams are never waited for */
    CUstream substitute; /* for that one as queue 0, while spans are timed */
    struct cuda_gate gate;
    CUevent *events; /* reused after each finish */
    size_t event_count, events_used;
    struct cuda_span *ended;
    size_t ended_count;
    struct span *spans;
};

/* The stream for one more command of `queue`. */
bool cuda_queues_stream(struct cuda_queues *queues, unsigned queue, CUstream *stream,
                        struct error *error);

/* To be called before any driver function that may wait for the device. */
void cuda_queues_open_gate(struct cuda_queues *queues);

/* Opens the gate and waits for every queue. The spans stay. */
bool cuda_queues_drain(struct cuda_queues *queues, struct error *error);

/* As in `struct backend`. */
bool cuda_queues_wait_for(struct cuda_queues *queues, unsigned queue, unsigned other,
                          struct error *error);
bool cuda_queues_begin_span(struct cuda_queues *queues, unsigned queue, struct error *error);
bool cuda_queues_end_span(struct cuda_queues *queues, unsigned queue, struct error *error);
bool cuda_queues_finish(struct cuda_queues *queues, const struct span **spans, size_t *count,
                        struct error *error);

void cuda_queues_release(struct cuda_queues *queues);
