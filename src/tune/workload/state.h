/* What the files of a workload's search share. */
#pragma once

#include "choose/allowed.h"
#include "choose/probes.h"
#include "tune/engine/drift_watch.h"
#include "tune/workload/workload.h"

/* The panel is the few sizes, spread over the workload, at which configurations are compared. */
enum { MOST_IN_PANEL = 64 };

/* A configuration at one size. */
struct cell {
    struct size *size;
    struct candidate *candidate;
    enum { CELL_UNKNOWN, CELL_OUT, CELL_MEASURED } state;
    bool is_allowed;
    bool is_exploring;  /* a searcher has proposed it */
    unsigned retimings; /* after a change in the device's speed */
    struct outcome outcome;
    double cost; /* positive, and less is better; INFINITY unless it has passed */
};

struct cells {
    struct cell **items;
    size_t count;
};

struct candidate {
    struct config *config;
    struct cells cells;     /* those that are measured */
    struct cells homes;     /* where it has passed the trials, those at other sizes too */
    struct cell **in_panel; /* NULL, or its cells by their place there, as far as they are known */
    bool is_in_space;       /* of some size, so that this run may ship it */
    bool has_failed;        /* at some size or in a trial, and so serves none */
    bool has_passed;        /* at some size */
    bool is_contender;
    bool is_pinned; /* it is a finalist, however it compares */
};

struct candidates {
    struct candidate **items;
    size_t count;
};

struct size {
    const struct workload_size *given;
    double *coordinates;    /* of its numbers */
    struct hash categories; /* of its other values */
    enum { SIZE_CLOSED, SIZE_OPEN, SIZE_PASSED_OVER } state;

    /* The rest is set once it is open. */
    struct problem_search search;
    struct allowed allowed; /* without a problem, for a recording */
    struct hash switches;   /* the same for sizes that one home stands for */
    int64_t revision;
    struct cell *baseline, *best; /* the second is NULL until something has passed */
    double best_cost;             /* as jobs want it */
    size_t place_in_panel;        /* from 1; 0 if it has none */
    struct cells cells;           /* those that are measured */
    struct explorer *explorer;    /* or NULL */
    size_t explored;              /* evaluations that searchers have proposed here */
    size_t left_out_at;           /* the fit does without it while it has just so many cells */
    size_t regressions;           /* failures of configurations that have passed elsewhere */
    bool is_exhausted;            /* its searcher has no more to propose */
    bool is_fitted;               /* the latest dispatch has it */
    bool was_home;                /* variants have been tried here */
};

struct panel {
    struct size *sizes[MOST_IN_PANEL];
    double shares[MOST_IN_PANEL];                 /* of the workload's weight that lies nearest */
    struct candidate *served_by[MOST_IN_PANEL];   /* of the leaders; or NULL */
    float likeness[MOST_IN_PANEL][MOST_IN_PANEL]; /* from 0 to 1 */
    size_t count;
};

struct workload {
    struct workload_options options;
    struct observer *observer;
    struct arena arena;
    struct rng rng;
    double started_at, unbudgeted_seconds;
    struct progress progress;
    size_t width; /* how many jobs keep the devices and the compilers busy */

    struct size *sizes;
    struct size **order; /* of all sizes: each lies where those before it stand for least */
    struct size **open;  /* in the order of opening */
    size_t open_count;
    size_t next_for_panel; /* in `order` */
    double usual_distance; /* between two sizes */
    struct panel panel;

    struct candidates candidates;
    struct table candidate_indices, cell_indices;
    struct cells cells;

    struct candidates contenders; /* those that might yet replace a leader */
    struct candidates leaders;    /* the best set of variants, as far as the panel shows */
    struct candidates former;     /* the variants of the last dispatch */
    struct cells wanted;          /* to be measured, from `next_wanted` on */
    size_t next_wanted;

    struct explorer *explorers;
    size_t explorer_count;
    bool tries_new_bests; /* as some have failed their trials */

    struct budget budget; /* the evaluations are those of all sizes */
    uint64_t evaluations; /* stored ones too */
    uint64_t reserved;    /* of the budget, for a later phase */
    uint64_t explored, compared;
    uint64_t explored_at_gain;
    double gain; /* since then, in the logarithm of the leaders' mean cost */
    struct cells out;
    size_t exploring; /* of those that are out */
    struct drift_watch drift;
    size_t extra_jobs; /* readings and retimings that are out; they are no evaluations */
    double searching_seconds;
    enum stop_reason reason;
    struct size *troubled; /* why no dispatch can be made shows there; or NULL */

    struct size *rejected_at; /* where a variant last failed its trials; or NULL */
    bool has_unusable_objective, has_left_jobs, has_held_rounds;
    bool has_yardsticks, are_yardsticks_compiling;

    struct candidates finalists;
    struct dispatch dispatch;   /* the latest that was fitted */
    struct size **fitted_sizes; /* its sizes */
    int64_t stored;             /* the id of the latest that this run has stored */
};

/* phases.c */

/* Sets the budget and the first panel, once a size is open. */
bool phases_begin(struct workload *workload, struct error *error);

/* Searches, and stores a dispatch if it finds one. */
bool phases_run(struct workload *workload, struct error *error);

/* sizes.c */

void sizes_arrange(struct workload *workload);
double sizes_distance(const struct size *a, const struct size *b);

/* How much of the budget a measurement there takes, beside the quickest: 1 or more. */
double sizes_expense(const struct workload *workload, const struct size *size);
bool sizes_share_categories(const struct size *a, const struct size *b);

/* Finds its revision, and reads what is stored. It may be passed over instead. */
bool sizes_open(struct workload *workload, struct size *size, struct error *error);

/* Those that are listed, or that earlier runs have measured. */
bool sizes_open_known(struct workload *workload, struct error *error);

/* The corners, and the first in order, until the usual count is open. */
bool sizes_open_usual(struct workload *workload, struct error *error);

/* Up to `count` more, where the last fitted rule is the least sure. */
bool sizes_open_unsure(struct workload *workload, size_t count, struct error *error);

bool sizes_grow_panel(struct workload *workload, size_t count, struct error *error);

/* For each of `among`, the share of the workload's weight that lies nearest to it. */
void sizes_share_weight(const struct workload *workload, struct size *const *among, size_t count,
                        double *shares);

/* cells.c */

struct candidate *candidate_find(struct workload *workload, const struct config *config);
struct cell *cell_find(struct workload *workload, struct candidate *candidate, struct size *size);
struct cell *cell_in_panel(struct workload *workload, struct candidate *candidate, size_t place);

/* From now on it ships nowhere, and is no size's best. */
void candidate_reject(struct candidate *candidate);

/* Takes in a row that is stored. A later one replaces an earlier one. */
void cells_add_row(struct workload *workload, struct size *size, const struct measurement *row);
bool cells_read(struct workload *workload, struct size *size, struct error *error);
bool cells_check_objective(const struct workload *workload, const struct size *size,
                           struct error *error); /* of the rows so far */
void cells_release(struct workload *workload);

/* The logarithm of a passed cell's cost over the best at its size. */
double cell_loss(const struct cell *cell);

static inline bool may_ship(const struct candidate *candidate)
{
    return candidate->is_in_space && !candidate->has_failed;
}

bool candidates_have(const struct candidates *list, const struct candidate *candidate);
void candidates_add(struct candidates *list, struct candidate *candidate); /* unless it has it */

/* jobs.c */

/* Asks for a measurement, unless it is known, on its way or not allowed. */
void jobs_want(struct workload *workload, struct cell *cell);

bool jobs_have_budget(const struct workload *workload);
bool jobs_are_halted(const struct workload *workload); /* by the user, or by a troubled size */
bool jobs_are_overdue(const struct workload *workload, double deadline);

/* Halts the search if nothing can pass at the size. */
void jobs_judge_size(struct workload *workload, struct size *size);

void jobs_submit(struct workload *workload, struct cell *cell);

/* Submits wanted cells while there is room. */
void jobs_feed(struct workload *workload);

/* Waits for at most `seconds`, and commits the job that comes back, if one does. */
bool jobs_wait(struct workload *workload, double seconds, struct error *error);

/* Measures what is wanted, until a time of clock_seconds(). Afterwards, nothing is out. */
bool jobs_finish(struct workload *workload, double deadline, struct error *error);

/* Times configurations that have passed at a size again, in turn. */
bool jobs_hold_round(struct workload *workload, struct size *size,
                     const struct config_list *configs, double seconds, struct error *error);

/* drift.c */

bool workload_drift_open(struct workload *workload, struct error *error); /* once a size is */

/* Sets the size's `best_cost` to what its best would cost now. */
void workload_drift_aim(const struct workload *workload, struct size *size);

/* Submits the readings that are due, as drift_watch_next(). Says whether any extra job is out. */
bool workload_drift_read(struct workload *workload, bool is_last, double seconds);

/* Takes in a reading, and has the cells retimed that it puts in doubt. */
void workload_drift_report(struct workload *workload, const struct job *reading);

/* former.c */
bool former_measure(struct workload *workload, struct error *error);

/* compare.c */

/* Chooses the leaders from what is known now and, with `asks`, what to measure next. */
void compare_update(struct workload *workload, bool asks);

/* The leaders, and the best of the rest up to `count` in all, then those that are pinned. */
struct candidates compare_finalists(struct workload *workload, size_t count);

/* explore.c */

/* PROPOSAL_MADE if it has submitted a job, and PROPOSAL_DONE if no searcher has more. */
enum proposal explore_next(struct workload *workload, struct error *error);
void explore_tell(const struct cell *cell); /* that it is out, or measured */
void explore_close(struct workload *workload);

/* unserved.c */

struct probes unserved_probes(const struct workload *workload);

/* Pins a configuration like the first leader that is allowed at more probes than any leader. */
void unserved_pin(struct workload *workload, const struct probes *probes);

/* fitting.c */

/* The cell of the leader that serves the panel's nearest size; NULL unless a spec lists `size`. */
struct cell *fitting_likeliest(struct workload *workload, struct size *size);

/* Sets the workload's dispatch, which has no variants if no finalist is left. */
void fitting_run(struct workload *workload, const struct candidates *finalists,
                 const struct probes *probes);

/* finish.c */

/*
 * Measures the finalists at all open sizes, or those of the panel, until `deadline`, and fits the
 * workload's dispatch.
 */
bool finish_fit(struct workload *workload, bool is_interim, double deadline, struct error *error);

/* Has the dispatch's variants tried, replaces those that fail, and stores it. */
bool finish_store(struct workload *workload, bool is_interim, double deadline, struct error *error);

/* The evaluations that finish_fit() would take now. */
uint64_t finish_evaluations(const struct workload *workload);

/* binaries.c: for the stored dispatch. */
bool binaries_fetch(struct workload *workload, struct error *error);

/* yardsticks.c: likewise, until a time of clock_seconds(). */
bool workload_time_yardsticks(struct workload *workload, double deadline, struct error *error);

/* vet.c. The first two reject those that may not be variants. */

/* By failures that this run has not read: at other sizes, on other devices or in the trials. */
bool vet_by_database(struct workload *workload, const struct candidates *candidates,
                     struct error *error);

/* By the trials. `*failed` counts them. */
bool vet_by_trials(struct workload *workload, const struct candidates *candidates, size_t *failed,
                   struct error *error);

/* Where it has passed the trials, among the sizes with the categories of `like`; or NULL. */
struct size *vet_home(const struct candidate *candidate, const struct size *like);
