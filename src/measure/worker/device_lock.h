/* Keeps two ktunes, of any users of this machine, from running kernels on one device at once. */
#pragma once

#include "device/info.h"

/*
 * Two lock files. A process holds `queue` while it waits for `device`, so that the process that has
 * just left the device cannot take it again first.
 */
struct device_lock {
    int queue, device;
};

/* `device` is -1 if the lock files cannot be had; the other calls then do nothing. */
struct device_lock device_lock_open(const struct device_info *device);
bool device_lock_enter(struct device_lock *lock, bool waits); /* false if it would have to wait */
void device_lock_leave(struct device_lock *lock);
