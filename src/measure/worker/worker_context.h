/* A device worker's open device, and what every part of measuring needs at hand. */
#pragma once

#include "device/sensors.h"
#include "measure/worker/inspector.h"
#include "measure/worker/protocol.h"

struct worker_context {
    struct device_info info;
    const struct backend *backend;
    struct device *device;
    struct device_cache cache;
    struct inspector inspector;
    struct sensors *sensors;
    struct channel *channel;
    struct hash baseline_revision; /* whose baseline is the reference, if the spec names none */
    struct activity activity;      /* as last sent */
};

/* Tells the coordinator what comes next, and how long it may take. */
void worker_announce(struct worker_context *worker, enum activity_kind activity, double seconds);

/* Tells the user something. The coordinator drops repeats. */
void worker_note(struct worker_context *worker, const char *format, ...) PRINTF_LIKE(2);

/* Waits until the device is idle. */
bool worker_wait_idle(struct worker_context *worker, struct error *error);

/* Fills a buffer that kernels are never given, and keeps a checksum to detect stray writes. */
bool worker_upload(struct worker_context *worker, struct cached_buffer *cached, const void *bytes,
                   struct error *error);
