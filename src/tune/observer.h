/* How a run tells of itself, and is told to stop. All that it passes lasts for the call only. */
#pragma once

#include <stdatomic.h>

#include "search/space/space.h"
#include "store/store.h"
#include "tune/engine/budget.h"
#include "tune/executor.h"

/* The longest that any loop sleeps before it looks at `stop` and reports progress again. */
static const double TICK_SECONDS = 0.1;

/* The search of one problem, as it begins. */
struct outline {
    const char *name, *backend, *device, *searcher;
    const json_t *problem;
    const struct task_problem *task_problem; /* NULL for a recording */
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

/* The same search, as it ends. */
struct conclusion {
    struct store *store;
    int64_t revision;
    const struct config *baseline;
    enum stop_reason reason;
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
    /* Once it is not 0, a run ends soon, and without an error. Any thread or handler may set it. */
    const atomic_int *stop;
};

/* One that ignores all that it is told. */
struct observer observer_silent(const atomic_int *stop);
