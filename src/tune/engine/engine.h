/*
 * The engine tunes one problem, one step at a time. It is given a space, an objective and a budget.
 * engine_next() gives a job, and engine_report() takes it back with its measurements. It never
 * waits, and does not know who measures: devices, a recording or an application.
 *
 * It counts what is stored already, and then goes through its stages: the winners of earlier
 * revisions, the search, a test of a baseline that many contradict, and final rounds among the
 * leaders, with the trials of all that may ship. Each result is committed as it is reported.
 */
#pragma once

#include "choose/shipping.h"
#include "tune/observer.h"

/* All that they point to outlives the engine. */
struct engine_options {
    const struct space *space;
    struct objective objective;
    struct budget budget;
    struct search_options searcher;     /* without its budget and priors, which the engine adds */
    const struct task_problem *problem; /* for the jobs to carry; or NULL */

    struct store *store;
    struct store_revision revision; /* what the results are stored under, but for the objective */
    int64_t run;                    /* 0 to have the engine begin and end a run of its own */
    const char *command;            /* of that run */
    struct shipping *shipping;      /* judges stored rows; NULL for a recording */
    struct observer *observer;

    /* The rest may be zero. */
    bool fresh;                 /* measure again what is stored */
    bool baseline_is_reference; /* so that nothing can pass if it fails */
    bool repeats_final_round;   /* even if one is stored, as references may have changed */
    bool stays_in_space;        /* a stored leader that lies outside the space is never run again */
    bool leader_sets_clocks;    /* an application runs the leader between the jobs */
    bool corrects_drift;        /* by extra jobs, which must go through a scheduler */
    enum trying trying;         /* in the search; with TRY_NOTHING, rows ship without trials */
    bool sanitizes;             /* what is to ship */
    const struct config *first; /* to be measured ahead of the baseline */
    /* In place of a search and final rounds, these stored passes are tried as what ships is. */
    const struct config_list *only_tries;
    unsigned search_samples, round_samples; /* in place of the spec's */

    /* Without `is_strict`, the budget's seconds end the search, but do not limit final rounds. */
    struct time_limit {
        bool is_strict;
        double spare_seconds;   /* how far a first final round may run past them */
        double finalist_runs;   /* the fewest runs that a final round takes of each finalist */
        bool has_made_progress; /* this run has measured something, for an earlier problem */
    } time_limit;
};

enum engine_step {
    ENGINE_JOB,      /* measure this job, and report it */
    ENGINE_WAIT,     /* there is nothing to do until a job is reported */
    ENGINE_THINKING, /* the user's searcher has not answered yet: ask again in a moment */
    ENGINE_WITHDRAW, /* the search is over: drop unstarted jobs, and call engine_withdrawn() */
    ENGINE_DONE,     /* drop any jobs that are still out, and close the engine */
    ENGINE_FAILED,
};

/* How long to wait after ENGINE_THINKING. */
static const double THINKING_SECONDS = 0.01;

/* NULL on an error. */
struct engine *engine_open(const struct engine_options *options, struct error *error);

/*
 * Ask again after every step and report, and at least every TICK_SECONDS while jobs are out, as
 * the engine also watches the time and the observer's `stop`. The searcher is only asked if
 * `has_room`.
 */
enum engine_step engine_next(struct engine *engine, bool has_room, struct job **job,
                             struct error *error);

/* Takes the job, and commits its measurements. Jobs may be reported in any order. */
bool engine_report(struct engine *engine, struct job *job, struct error *error);

/* For a round that may take long or never end: commits the failures that it has shown so far. */
bool engine_report_failures(struct engine *engine, struct job *job, struct error *error);

void engine_withdrawn(struct engine *engine, size_t count);

/*
 * How long the average device has worked for this engine. If the caller keeps that up to date, the
 * engine may give out more search jobs than the budget has evaluations, and drop those that are
 * slowest to compile.
 */
void engine_set_device_seconds(struct engine *engine, double seconds);

/* Tells the observer how far the search is, as a report also does. */
void engine_show_progress(struct engine *engine);

/* What the engine has done so far. */
struct engine_state {
    int64_t revision;
    size_t jobs_out;
    uint64_t measured;
    double searching_seconds;  /* spent in the searcher */
    double unbudgeted_seconds; /* that former winners took, or a first measurement ran over */
    bool doubts_baseline;      /* as others agree on another output */
    bool has_winner;           /* set by engine_close() */
};

const struct engine_state *engine_state(const struct engine *engine);

/*
 * Concludes for the observer, sets `*state` unless that is NULL, and frees the engine. With `ok`
 * false, `error` holds the error that ended the search, and keeps it. Gives whether all went well.
 */
bool engine_close(struct engine *engine, bool ok, struct effort effort, struct engine_state *state,
                  struct error *error);

/* What the observer is told as a search with these options begins. */
struct outline engine_outline(const struct engine_options *options, uint64_t stored);

/* Scores and commits measurements that the device of `job` has made. */
bool engine_store_rows(const struct engine_options *options, int64_t revision,
                       const struct job *job, struct measurement *rows, size_t count,
                       struct error *error);

/* As store_leader(), among the rows that lie in the space. */
bool leader_in_space(struct store *store, int64_t revision, const struct space *space,
                     const struct row_filter *filter, struct measurement *leader,
                     struct error *error);

/* Whether a leader with this row needs no further final round. */
static inline bool has_won_final_round(const struct measurement *row)
{
    return row->phase == PHASE_FINAL && !row->is_provisional;
}
