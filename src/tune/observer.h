/* How a run tells of itself, and is told to stop. All that it passes lasts for the call only. */
#pragma once

#include <stdatomic.h>

#include "search/space/space.h"
#include "store/store.h"
#include "tune/job.h"

/* When a search ends; 0, or NAN for the target, where there is no such limit. */
struct budget {
    uint64_t evaluations, patience;
    double seconds, target;
    bool whole;            /* nothing will stop it short of the whole space */
    bool until_gains_stop; /* there is no limit, and the searcher judges when to end */
};

struct outline {
    const char *name, *backend, *device, *searcher;
    const json_t *problem;
    size_t problem_index; /* among the spec's */
    struct space_size size;
    struct budget budget;
    bool in_groups;
    uint64_t stored; /* evaluations that earlier runs have made */
};

struct progress {
    enum { STAGE_SEARCH, STAGE_FINAL } stage;
    uint64_t done, failed;                   /* in this run */
    uint64_t planned;                        /* for this run; 0 if open-ended */
    double seconds, seconds_left;            /* the second may be NAN */
    const struct measurement *best, *latest; /* each may be NULL */
};

struct conclusion {
    struct store *store;
    int64_t revision;
    const struct config *baseline;
    const char *reason; /* why the search ended */
    uint64_t done;
    double seconds, searching_seconds;
    struct effort effort;
};

struct observer {
    void (*begin)(struct observer *observer, const struct outline *outline);
    void (*advance)(struct observer *observer, const struct progress *progress);
    void (*note)(struct observer *observer, const char *text); /* it may be given one many times */
    bool (*conclude)(struct observer *observer, const struct conclusion *conclusion,
                     struct error *error);
    const atomic_int *stop; /* once it is not 0, a run ends soon, and without an error */
};

/* One that ignores all that it is told. */
struct observer observer_silent(const atomic_int *stop);
