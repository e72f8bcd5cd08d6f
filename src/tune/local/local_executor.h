/* The executor for a device of this process: a pool of compilers, running ahead of one device. */
#pragma once

#include "tune/local/device_supervisor.h"
#include "tune/local/sanitizer_queue.h"

/* Jobs beyond one for each compiler: one on the device, and one ready for it. */
enum { JOBS_PAST_COMPILERS = 2 };

/* The local executors of one process, which share its CPUs. A zeroed group is empty. */
struct local_group {
    struct local_executor **executors;
    size_t count;
    bool has_work; /* compilers were just resumed, so the next sleep is skipped */
};

struct local_executor {
    struct executor executor;
    struct local_group *group;
    struct compile_pool pool;
    struct compile_pool yardstick_pool; /* apart, so that a slow compile holds up no search */
    struct device_supervisor supervisor;
    struct calibration **calibrations; /* by the problem's index; NULL until it has had a job */
    size_t calibration_count;
    struct active_job **waiting; /* for their compiles or for the device, in order */
    size_t waiting_count;
    struct sanitizer_queue sanitizer;
    struct job_queue done;
    struct timespec opened_at; /* by input_clock() */
    int own_reference_cache;
    bool is_held, is_starting;
    bool is_stepwise; /* jobs keep their order, and none starts before the last has been taken */
    bool has_failed;
    struct error failure;
};

/* It leaves the group when it is closed. The group does not move until then. */
struct local_executor *local_executor_open(struct local_group *group,
                                           const struct device_info *device, size_t compilers,
                                           struct observer *observer);

/*
 * Before the first job: takes over a worker that has listed the devices, and so has loaded the
 * driver already. `reference_cache`, which it was started with, stays the caller's.
 */
void local_executor_adopt(struct local_executor *local, struct link link, int reference_cache);

/* While it is held, no job goes to the device. If that is the CPU, the compilers wait too. */
void local_executor_hold(struct local_executor *local, bool is_held);

/* As link_poll(), for all the group's workers and, unless it is NULL, `other`. */
void local_group_sleep(struct local_group *group, struct link *other, double seconds);

/* A memory file that keeps expected outputs from one worker to the next; -1 if there is none. */
int local_create_reference_cache(void);
