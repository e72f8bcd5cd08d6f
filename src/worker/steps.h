/* Runs a routine's steps once, and times those that are timed. */
#pragma once

#include "plan/recipe.h"
#include "worker/buffers.h"

/* The most that any kernel of a run used; -1 where the back end does not tell. */
struct resources {
    int64_t registers, shared_memory, spills;
};

struct run {
    struct rig *rig;
    const struct routine *routine;
    struct module *const *modules; /* for each build */
    struct buffers *buffers;

    double time_ms;
    struct resources resources;

    /* The rest is for steps.c and launcher.c. */
    struct arena scratch; /* lasts one step */
    struct value *slots;
    struct queue_state {
        bool timing, used;
        size_t follows; /* how many of queue 0's commands it has waited for */
    } queues[QUEUE_COUNT];
    size_t default_commands, span_count;
};

/* The caller sets the first four members, and has restored the buffers. The device ends idle. */
bool steps_run(struct run *run, struct error *error);

/* Readies a queue for one more command: after queue 0's earlier ones, and in a span or not. */
bool run_before_command(struct run *run, unsigned queue, bool timed, struct error *error);

/* Waits for the device, and adds up the time so far. */
bool run_settle(struct run *run, struct error *error);

/* A launch step. */
bool launcher_launch(struct run *run, const struct spec_step *step, unsigned queue,
                     struct error *error);

/* Makes a kernel ready. The first time, a driver may take as long as a compiler for it. */
struct kernel *launcher_find_kernel(struct run *run, size_t index, const struct value *slots,
                                    struct error *error);
