/* What stands behind a ktune_tuner. */
#pragma once

#include "api/ktune.h"
#include "api/session.h"

struct ktune_tuner {
    struct settings settings;
    struct device_info device; /* if `knows_device`, since finding one starts a process */
    bool knows_device;
    struct ask_tell *ask_tell; /* the search that is being asked and told, or NULL */
};

/* Where results are taken: a device that ktune can list, or one that has only a name. */
struct result_target {
    const char *backend, *name;
    const struct device_info *device; /* or NULL */
};

static inline struct result_target result_target_of(const struct device_info *device)
{
    return (struct result_target){backend_name(device->backend), device->name, device};
}

/* Finds the target that the options choose, and builds the session's problem for it. */
bool tuner_find_target(ktune_tuner *tuner, struct session *session, struct result_target *target,
                       struct error *error);
