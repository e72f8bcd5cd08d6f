/* A task on a device of this machine: the way in for those who want a spec tuned or run. */
#pragma once

#include "tune/devices.h"
#include "tune/fleet.h"
#include "tune/pipeline.h"
#include "tune/task.h"

/* Each takes two descriptors, of the 1024 that a process is usually allowed. */
enum { MOST_COMPILERS = 400 };

struct tuning_options {
    struct device_choice choice;
    size_t compilers; /* 0 for one on each CPU */
    bool fresh;
    const char *command; /* as `runs` is to show it */
};

struct tuning {
    struct task *task;
    struct tuning_options options;
    struct observer *observer;
    struct device_info device;
    int reference_cache;
    struct pipeline pipeline;
    struct fleet *fleet;    /* or NULL; it takes the pipeline's place in tuning_search() */
    struct link references; /* for references_hash() */
};

/* Chooses the device and plans the task. Close the tuning even if this fails. It does not move. */
bool tuning_open(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                 struct observer *observer, struct error *error);

/* Tunes each problem in turn. `*all_won` is false if, for some problem, nothing has passed. */
bool tuning_search(struct tuning *tuning, struct store *store, bool *all_won, struct error *error);

/*
 * Validates and times one problem's baseline, and stores nothing. The caller frees `*job`, which is
 * NULL if the run was told to stop.
 */
bool tuning_measure(struct tuning *tuning, size_t problem, const char *save_folder,
                    struct job **job, struct error *error);

/* For those who make their own jobs. `*job` comes back done, or NULL on an error or a stop. */
void tuning_set_plan(struct tuning *tuning, size_t problem);
bool tuning_carry_out(struct tuning *tuning, struct job **job, struct error *error);

/* As task_describe(), once the problem's plan is set. It means nothing if the run was told to stop.
 */
bool tuning_describe(struct tuning *tuning, size_t problem, struct store_revision *revision,
                     struct error *error);

void tuning_close(struct tuning *tuning);
