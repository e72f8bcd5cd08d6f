/* What stands behind a ktune_tuner. */
#pragma once

#include "api/ktune.h"
#include "api/session.h"

struct ktune_tuner {
    struct settings settings;
    struct device_info device; /* if `knows_device`, since finding one starts a process */
    bool knows_device;
    struct heat *heat; /* the search that is being asked and told, or NULL */
    uint64_t last_ticket;
};

/* Where results are taken: a device that ktune can list, or one that has only a name. */
struct venue {
    const char *backend, *name;
    const struct device_info *device; /* or NULL */
};

static inline struct venue venue_of(const struct device_info *device)
{
    return (struct venue){backend_name(device->backend), device->name, device};
}

/* Finds the venue that the options choose, and settles the session's problem for it. */
bool tuner_settle(ktune_tuner *tuner, struct session *session, struct venue *venue,
                  struct error *error);
