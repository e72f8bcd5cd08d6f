/* Runs a routine's steps on an open device, in a worker or in an application. */
#pragma once

#include "measure/plan/recipe.h"
#include "measure/steps/command_list.h"
#include "measure/steps/device_cache.h"

struct run {
    /* Set by the caller, who zeroes the rest. */
    struct device_cache *cache; /* for its device, and for fills that are made on the host */
    const struct routine *routine;
    struct module *const *modules;  /* for each build */
    struct view *views;             /* for each argument, its memory; a swap changes it */
    const void *const *scalars;     /* NULL, or for each argument: NULL, or the bytes to pass */
    struct command_list *recording; /* NULL, or an empty list to record the commands in */
    /* May be NULL. If set, it may queue work on queue 0, and nothing is timed. */
    bool (*before_launch)(void *context, const struct launch *launch, struct error *error);
    void *context;
    unsigned repeats; /* further runs that follow at once, each from the first one's `views` */

    double time_ms; /* of the timed steps of all runs, unless there is a command list */
    /* The most that any of its kernels used; -1 where the back end does not tell. */
    int64_t resources[OBSERVATION_COUNT];

    /* The rest is for steps.c and launcher.c. */
    struct arena scratch; /* lasts one step */
    struct arena lasting; /* holds the slots, with their lists and texts, until the run ends */
    struct value *slots;
    struct queue_state {
        bool timing, used;
        size_t follows; /* how many of queue 0's commands it has waited for */
    } queues[QUEUE_COUNT];
    size_t default_commands, span_count;
};

/*
 * The steps follow what queue 0 has been given. Without a command list, they are timed and the
 * device ends idle. With one, they are only queued, and what queue 0 is given next follows them
 * all.
 */
bool steps_run(struct run *run, struct error *error);

/* Whether every run, and not only the first, may have the host wait for the device. */
bool steps_may_wait(const struct spec *spec);

/* Queues a command after queue 0's earlier ones. If `timed`, it is in a timed span. */
bool run_command(struct run *run, const struct device_command *command, bool timed,
                 struct error *error);

/* Waits for the device, and adds up the time so far. */
bool run_wait_idle(struct run *run, struct error *error);

/* A launch step. */
bool launcher_launch(struct run *run, const struct spec_step *step, unsigned queue,
                     struct error *error);

/*
 * Makes ready each kernel of a routine whose modules are loaded. A driver may take as long as a
 * compiler for that.
 */
bool launcher_prepare(struct device_cache *cache, const struct routine *routine,
                      struct module *const *modules, struct error *error);
