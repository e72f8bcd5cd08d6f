/* A configuration that is loaded on an application's device. All here needs the device entered. */
#pragma once

#include "api/online/app_arguments.h"
#include "api/online/compiled_config.h"
#include "measure/steps/command_list.h"

struct loaded_config {
    struct compiled_config *compiled;
    struct app_arguments *app;
    struct device_cache cache; /* its programs and its private buffers */
    struct module **modules;
    /* For each argument. */
    struct view *initial_views, *views; /* what bears its name before a run, and after */
    struct view *reset_sources;         /* what a private buffer is reset from, or zeroed */
    struct command_list commands;
    bool has_commands;
    bool has_run;   /* so the buffers are known to work, and its fills are ready */
    bool is_pinned; /* a captured graph may launch it, at any time */
};

/* Takes `compiled`. Both need an idle device. */
struct loaded_config *loaded_config_create(struct app_arguments *app,
                                           struct compiled_config *compiled, struct error *error);
void loaded_config_free(struct loaded_config *loaded);

/* Queues one run of the steps on the application's queue. */
bool loaded_config_queue(struct loaded_config *loaded, struct error *error);

/* Times one run instead. The device is idle before and after. */
bool loaded_config_time(struct loaded_config *loaded, double *time_ms, struct error *error);
