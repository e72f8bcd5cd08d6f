/* An open device: its streams, the gate that holds their commands back, and their events. */
#pragma once

#include <stdatomic.h>

#include "device/borrowing.h"
#include "device/cuda/driver.h"
#include "device/package.h"

struct cuda_span {
    CUevent start, end;
    size_t pauses_before_start, pauses_before_end;
};

/* The time of a host function's call. Spans leave all of it out but `busy_ms`. */
struct cuda_pause {
    CUevent start, end;
    double busy_ms;
};

struct cuda_queue {
    CUstream stream; /* made on first use */
    bool behind_gate;
    CUevent span_start; /* NULL unless a span is open */
    size_t pauses_before_span;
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

/* While counters run, spans only mark the launches that count, and no gate holds them back. */
struct cuda_launch_log {
    bool in_span[QUEUE_COUNT];
    bool *timed; /* for each launch */
    size_t count;
};

struct device {
    struct cuda_driver driver;
    struct device_info info;
    CUdevice handle;
    CUcontext context;
    struct cuda_launch_log *launch_log; /* or NULL */
    struct cuda_queue queues[QUEUE_COUNT];
    CUstream borrowed;   /* an application's, or NULL; its other streams are never waited for */
    CUstream substitute; /* for that one as queue 0, while spans are timed */
    struct cuda_gate gate;
    CUevent *events; /* reused after each finish */
    size_t event_count, events_used;
    struct cuda_span *ended;
    size_t ended_count;
    struct cuda_pause *pauses;
    size_t pause_count;
    struct span *spans;
};

struct buffer {
    CUdeviceptr address;
    void *host;               /* for MEMORY_HOST */
    struct cuda_image *image; /* or NULL */
};

struct cuda_kernel {
    struct kernel kernel;
    CUfunction function;      /* NULL until it is asked for */
    uint64_t dynamic_allowed; /* the dynamic shared bytes that it may be launched with so far */
};

extern const struct imaging cuda_imaging;
struct module {
    struct arena arena;
    struct package package;
    CUmodule handle;
    struct host_library *library; /* in its place, for host functions */
    struct cuda_kernel *kernels;  /* one for each entry */
    struct buffer *variables;     /* one for each symbol */
};

extern const struct counting cuda_counting;
extern const struct graphing cuda_graphing;

OPERATION(cuda, open_device)
OPERATION(cuda, close_device)

static inline CUdeviceptr cuda_view_address(struct view view)
{
    return view.buffer ? view.buffer->address + view.offset : 0;
}

/* Whether a kernel has a parameter for it. */
static inline bool cuda_passes(const struct launch_argument *argument)
{
    return argument->kind != LAUNCH_LOCAL && argument->kind != LAUNCH_SAMPLER;
}

/* The texture or surface object for a launch's argument. Its image owns it. */
bool cuda_image_handle(struct device *device, const struct launch *launch, size_t index,
                       unsigned long long *handle, struct error *error);
void cuda_image_free(const struct cuda_driver *driver, struct cuda_image *own);

/* The stream for one more command of `queue`. */
bool cuda_queues_stream(struct device *device, unsigned queue, CUstream *stream,
                        struct error *error);

/* To be called before any driver function that may wait for the device. */
void cuda_queues_open_gate(struct device *device);

/* Opens the gate and waits for every queue. The spans stay. */
bool cuda_queues_drain(struct device *device, struct error *error);

/* The first waits for every queue. After the second, commands are held back again. */
bool cuda_queues_begin_pause(struct device *device, unsigned queue, struct cuda_pause *pause,
                             struct error *error);
bool cuda_queues_end_pause(struct device *device, unsigned queue, struct cuda_pause pause,
                           struct error *error);
