/* A configuration that is loaded on an application's device. All here needs the device entered. */
#pragma once

#include "api/online/offer.h"
#include "api/online/wiring.h"
#include "measure/steps/command_list.h"

struct resident {
    struct offer *offer;
    struct wiring *wiring;
    struct device_cache cache; /* its programs and its private buffers */
    struct module **modules;
    /* For each argument. */
    struct view *homes, *views; /* what bears its name before a run, and after */
    struct view *starts;        /* what a private buffer is reset from, or zeroed */
    struct command_list recording;
    bool has_recording;
    bool has_run;   /* so that the buffers are known to work, and its fills are ready */
    bool is_pinned; /* a captured graph may launch it, at any time */
};

/* Takes the offer. Both need an idle device. */
struct resident *resident_load(struct wiring *wiring, struct offer *offer, struct error *error);
void resident_free(struct resident *resident);

/* Queues one run of the steps on the application's queue. */
bool resident_queue(struct resident *resident, struct error *error);

/* Times one run instead. The device is idle before and after. */
bool resident_time(struct resident *resident, double *time_ms, struct error *error);
