/* A task, planned for one kind of device, and a scheduler with the devices of that kind. */
#pragma once

#include "tune/devices.h"
#include "tune/local/local_executor.h"
#include "tune/scheduler.h"
#include "tune/task.h"

/* Each takes two descriptors, of the 1024 that a process is usually allowed. */
enum { MOST_COMPILERS = 400 };

struct tuning_options {
    struct device_choice choice;
    size_t compilers; /* 0 for one on each CPU */
    bool fresh, sanitizes;
    unsigned trials;     /* the set that tuning_measure() is to run */
    const char *command; /* as `runs` is to show it */
};

/* It does not move. */
struct tuning {
    struct task *task;
    struct tuning_options options;
    struct observer *observer;
    struct device_info device; /* the first of them */
    int reference_cache;       /* shared by the first device's worker and `references`; or -1 */
    struct link references;    /* the worker that runs references on the host */
    struct local_group locals;
    struct scheduler scheduler;
    struct cluster *cluster;           /* NULL unless the devices are a cluster's */
    const struct assignment *assigned; /* then the first of them */
};

/* For the best device of this machine that the options allow. Close it even if this fails. */
bool tuning_open(struct tuning *tuning, struct task *task, const struct tuning_options *options,
                 struct observer *observer, struct error *error);

/* The same for all devices of one kind, after cluster_assign(). */
bool tuning_open_kind(struct tuning *tuning, struct task *task,
                      const struct tuning_options *options, struct cluster *cluster, size_t kind,
                      struct error *error);

/*
 * For another task, which is planned, on the first device of `other`. That loses its jobs, and its
 * workers leave their devices until it has new ones.
 */
void tuning_open_beside(struct tuning *tuning, struct task *task, struct tuning *other,
                        struct observer *observer);

/* As task_describe(), with the references run. It means nothing if the run was told to stop. */
bool tuning_describe(struct tuning *tuning, size_t problem, struct store_revision *revision,
                     struct error *error);

/*
 * As scheduler_run(). With the option `sanitizes`, a configuration that passes is then run under
 * the sanitizer, and its measurement says how that ended.
 */
bool tuning_run_and_sanitize(struct tuning *tuning, struct job **job, struct error *error);

/*
 * Validates and times one problem's baseline, and stores nothing. The caller frees `*job`, which is
 * NULL if the run was told to stop.
 */
bool tuning_measure(struct tuning *tuning, size_t problem, const char *save_folder,
                    struct job **job, struct error *error);

void tuning_close(struct tuning *tuning);
