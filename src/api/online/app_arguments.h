/*
 * An application's device, with its buffers and scalars under the spec's names. Configurations are
 * given aliases and fixed addresses, so that they and their command lists follow every later
 * change.
 */
#pragma once

#include "api/online/roles.h"
#include "device/borrowing.h"
#include "device/host_clock.h"
#include "measure/steps/device_cache.h"

struct app_arguments {
    struct arena arena;
    const struct borrowing *borrowing;
    struct device_cache cache; /* for its device, and the scratch that configurations share */
    struct binding baseline;
    const struct role *roles;

    bool has_checked_clock;
    const char *clock_fault; /* as clock_check() gives it; timed runs then use `host_clock` */
    struct host_clock host_clock;

    /* For each argument. */
    struct lent_memory *memory, *spare; /* the application's; and room for moving it about */
    struct buffer **aliases;            /* NULL until it is bound */
    void **scalars;                     /* NULL unless it is a ROLE_SCALAR */

    bool is_checked, is_frozen; /* since the latest binding; and since the first launch */
};

/* Release them even if this fails. */
bool app_arguments_init(struct app_arguments *app, const struct plan *plan,
                        const struct config *baseline, struct error *error);

/* SPEC_NONE if no declared argument has that name. */
size_t app_arguments_find(const struct app_arguments *app, const char *name);

bool app_arguments_bind(struct app_arguments *app, const char *name, void *memory, size_t size,
                        struct error *error);
bool app_arguments_set_scalar(struct app_arguments *app, const char *name, const void *value,
                              size_t size, struct error *error);

/* Before a launch. From the first one on, a buffer that is not bound stays the library's. */
bool app_arguments_check(struct app_arguments *app, struct error *error);

/* Before a timed run, on an idle device. Only the first call does anything. */
bool app_arguments_check_clock(struct app_arguments *app, struct error *error);

/* After a run that ended with these views: each name takes the memory that bears it now. */
void app_arguments_follow_swaps(struct app_arguments *app, const struct view *views);

/* While the device is entered and idle. It leaves the device open. */
void app_arguments_release(struct app_arguments *app);
