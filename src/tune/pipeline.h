/* The runner for a device of this machine: a pool of compilers, running ahead of one station. */
#pragma once

#include "tune/station.h"

/* Jobs beyond one for each compiler: one on the device, and one ready for it. */
enum { PIPELINE_SLACK = 2 };

struct pipeline {
    struct runner runner;
    struct compile_pool pool;
    struct station station;
    struct flight **flights; /* those that wait, in order */
    size_t flight_count;
    struct job **done; /* in order too */
    size_t done_count;
    struct config *anchor; /* the plan request's */
    bool hushed;           /* another pipeline's kernel has the CPU, so the compilers are to wait */
    bool held;             /* nothing more is to go to the device for now */
    bool stepwise;         /* nothing goes to the device while a job waits to be handed back */
    bool anchor_sent, failed;
    struct error failure;
};

/* Takes over the link. The pipeline does not move afterwards. */
void pipeline_init(struct pipeline *pipeline, const struct device_info *device, struct link link,
                   int reference_cache, size_t compilers, struct observer *observer);

/* Only while no job is out. */
void pipeline_set_plan(struct pipeline *pipeline, const struct plan *plan,
                       const struct plan_request *request);

/* Whether a kernel of its own may be running on the CPU. */
bool pipeline_has_the_cpu(const struct pipeline *pipeline);

/* Frees the jobs that are out and forgets any error, so that another plan can be set. */
void pipeline_recover(struct pipeline *pipeline);

/* Ends every worker, and frees the jobs that are out. */
void pipeline_release(struct pipeline *pipeline);
