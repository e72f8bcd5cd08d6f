/* A device worker's open device, and what every part of measuring needs at hand. */
#pragma once

#include "device/sensors.h"
#include "measure/worker/inspector.h"
#include "measure/worker/protocol.h"

struct rig {
    struct device_info info;
    const struct backend *backend;
    struct device *device;
    struct depot depot;
    struct inspector inspector;
    struct sensors *sensors;
    struct channel *channel;
    struct activity activity; /* as last sent */
};

/* Says what comes next, and how long it may take. */
void rig_watch(struct rig *rig, enum activity_kind activity, double seconds);

/* Tells the user something. The coordinator drops repeats. */
void rig_note(struct rig *rig, const char *format, ...) PRINTF_LIKE(2);

/* Waits until the device is idle. */
bool rig_settle(struct rig *rig, struct error *error);

/* Uploads a stock's contents for good, and notes their checksum. */
bool rig_fill_stock(struct rig *rig, struct stock *stock, const void *bytes, struct error *error);
