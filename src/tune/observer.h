/* How a run tells of itself, and is told to stop. All that it passes lasts for the call only. */
#pragma once

#include <stdatomic.h>

#include "search/space/space.h"
#include "store/store.h"
#include "tune/engine/budget.h"
#include "tune/executor.h"

/* The longest that any loop sleeps before it looks at `stop` and reports progress again. */
static const double TICK_SECONDS = 0.1;

struct share;

/* The search of one problem, or of all for a dispatch, as it begins. */
struct outline {
    const char *name, *backend, *device, *searcher;
    const json_t *problem;
    const struct task_problem *task_problem; /* NULL for a recording */
    struct space_size size;
    struct budget budget;
    bool in_groups;
    uint64_t stored; /* evaluations that earlier runs have made */

    /* For a dispatch, the members above are of its first size, but `stored` is of all. */
    size_t most_variants; /* 0 for one problem */
    size_t size_count;
    bool adds_sizes; /* as the spec has a range */
};

struct progress {
    enum { STAGE_SEARCH, STAGE_FINAL } stage;
    uint64_t done, failed;                   /* in this run */
    uint64_t planned;                        /* for this run; 0 if open-ended */
    double seconds, seconds_left;            /* the second may be NAN */
    const struct measurement *best, *latest; /* each may be NULL */
    size_t size_count; /* that a dispatch has measured so far; it has no `best` */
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

    /* For a dispatch, `revision` and `baseline` are of its first size. */
    bool is_of_dispatch;
    int64_t dispatch; /* the one that this run has stored; 0 if it has none */
    uint64_t failed;  /* of `done` */

    /* The winner's share of the limit, or one for each size of a dispatch; only those that exist.
     */
    const struct share *shares;
    size_t share_count;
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
