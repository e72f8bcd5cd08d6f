/* What the engine's files share. */
#pragma once

#include "choose/standing.h"
#include "tune/engine/drift_watch.h"
#include "tune/engine/engine.h"
#include "tune/size_trials.h"

enum proposal_origin {
    FROM_ENGINE, /* such as the baseline; these come first, and are never dropped */
    FROM_SEARCHER,
    AS_SPARE, /* from the searcher, beyond the budget */
};

struct engine {
    struct engine_options options;
    struct engine_state state;
    struct arena arena;
    enum {
        AT_FORMER_WINNERS,
        AT_SEARCH,
        AT_DISPUTE,
        AT_FINAL_ROUNDS,
        AT_TRIAL_DISPUTE,
        AT_END
    } stage;
    enum stop_reason reason; /* once it is set, no more is proposed, and waiting jobs are dropped */
    double started_at, opening_seconds;
    bool owns_run;
    struct progress progress;

    struct search *search;
    uint32_t *point; /* scratch */
    struct config *baseline;
    struct tally tally;
    struct measurement best;      /* only its configuration, time and objective */
    uint64_t proposed;            /* stored evaluations included */
    uint64_t unbudgeted;          /* how many of those are former winners */
    unsigned wrong_results;       /* while nothing has passed */
    enum stop_reason why_no_more; /* once it is set, no more is proposed, but all jobs finish */
    size_t known_tried;           /* of the options' `first` and the baseline */
    bool has_withdrawn;
    struct config_list withdrawn; /* the proposals that were out then */

    struct drift {
        struct drift_watch watch;
        double cost_to_beat;        /* of the best, if it were measured now */
        struct config_list doubted; /* are to be retimed */
        bool is_retiming;
        int64_t first_row; /* the id of this run's first; 0 until there is one */
        bool has_added_rivals;
        bool has_recounted; /* the tally, since the search last withdrew its jobs */
    } drift;

    struct stragglers {
        struct proposed_job {
            const struct job *job;
            double proposed_at;
            enum proposal_origin origin;
        } * out; /* the search's jobs, oldest first, until it withdraws them */
        size_t out_count, returned;
        double seconds_out; /* of those that have returned, in all */
        bool is_device_idle, has_spares;
    } stragglers;

    struct config *stored_pass; /* is run once before the first job, and is then NULL */
    struct job *after_probe;    /* that first job, until it is given out */
    bool has_stored_pass_failed;

    struct former_winners {
        struct config_list configs; /* those that this revision has no row for */
        size_t next;
        struct job *baseline; /* it has passed, but waits to be committed */
    } former;

    struct job_queue queued; /* a batch of the later stages, to be given out */
    bool must_finish_batch;  /* however late: without its trials, there may be no winner */

    struct dispute {
        /* Its subject. With neither, that is the spec's own inputs. */
        enum trial trial;
        struct config *size;
        enum trial last_trial; /* that has been looked at */

        size_t agreeing, polled;       /* configurations; the first with the baseline */
        double weight;                 /* how many each one of the sample stands for */
        struct config_list dissenters; /* of the sample, those that are in no camp so far */
        struct config_list camp;       /* those that agree with the latest reference */
        unsigned references;           /* that have been tried, the baseline aside */
    } dispute;

    struct trial_stage {
        struct size_trials *sizes; /* of this batch */
        size_t size_count;
        struct config_list sized;              /* in this run */
        struct config_list asked_for_binaries; /* likewise */
        struct config *size_of_dissent; /* the first at which one gave a wrong result; or NULL */
    } trials;

    struct final_rounds {
        int held;
        int repeats;       /* rounds that were held only because the winner's row was provisional */
        int64_t first_row; /* the id of the first round's first row */
        double winner_ms;  /* the corrected time of `winner` */
        int64_t since;     /* the id of the latest round's first row */
        struct config *winner; /* of the last round, or NULL */
        struct config *gauge;  /* that has joined the present round as no finalist; or NULL */
    } rounds;

    struct engine_yardsticks {
        unsigned set; /* of those that can run, and have not failed in this run */
        bool are_compiling;
        struct config_list rivals; /* the winners that were owed a round with them */
        struct job *own_round;     /* such a round, while it is out */
    } yardsticks;
};

/* engine.c */

struct job *engine_create_job(struct engine *engine, enum job_kind kind,
                              struct config *const *configs, size_t count);

/* As engine_store_rows(). */
bool engine_commit(struct engine *engine, const struct job *job, struct measurement *rows,
                   size_t count, struct error *error);

/* Commits a search job and counts it, unless that is done already or the budget has no room. */
bool engine_record(struct engine *engine, struct job *job, struct error *error);

/* Tells the searcher and the tally of a measurement of the configuration at `engine->point`. */
void engine_count(struct engine *engine, const struct measurement *measurement);

void engine_set_best(struct engine *engine, const struct measurement *row);

/* Finds or adds the revision, and has its rows scored by the present objective. */
bool engine_begin_revision(struct engine *engine, struct error *error);

/* The time so far that counts against the budget. */
double engine_budgeted_seconds(const struct engine *engine);

/* Infinite without a strict time limit. */
double engine_seconds_left(const struct engine *engine);

/* Whether the time is so far past that the jobs that are out must be given up. */
bool engine_is_overdue(const struct engine *engine);

/* leaders.c: store_leaders(), of those that the engine may run again, tried or not. */
bool engine_leaders(struct engine *engine, size_t limit, struct measurement **leaders,
                    size_t *count, struct error *error);

static inline double engine_cost(const struct engine *engine, const struct measurement *row)
{
    return engine->options.objective.maximize ? -row->objective : row->objective;
}

/* resume.c: counts what is stored. `standing` is zeroed for a recording. */
bool resume_from_store(struct engine *engine, struct standing *standing, struct error *error);

/* A stage's `next` is as engine_next(), but its ENGINE_DONE only ends the stage. */

/* former_winners.c */
bool former_winners_find(struct engine *engine, struct standing *standing, struct error *error);
enum engine_step former_winners_next(struct engine *engine, struct job **job, struct error *error);
/* True if it takes the job: a baseline's pass, which is committed after the former winners. */
bool former_winners_take_baseline(struct engine *engine, struct job *job);

/* search_stage.c */
enum engine_step search_stage_next(struct engine *engine, bool has_room, struct job **job,
                                   struct error *error);

/* drift.c. Without `corrects_drift`, it only keeps `cost_to_beat`. */
bool drift_open(struct engine *engine, struct error *error);
void drift_close(struct engine *engine);
/* Call it when `best` has changed. */
bool drift_follow_best(struct engine *engine, struct error *error);
/* A reading or a retiming that is due, or NULL. It is not yet counted as out. */
struct job *drift_next(struct engine *engine, bool is_last);
bool drift_report(struct engine *engine, struct job *job, struct error *error); /* of those */
/* For any job that has run the gauge alone. */
bool drift_report_reading(struct engine *engine, struct job *reading, struct error *error);
/* Before the final rounds. A swing can come and go between two readings that agree. */
bool drift_doubt_leaders(struct engine *engine, struct error *error);
/*
 * Once drift is known, and then only once: adds to a round's list the best by their times as
 * measured, so that a false factor cannot keep them from the winner.
 */
bool drift_add_rivals(struct engine *engine, struct config_list *configs, struct error *error);
/* Gives the rows of a final round their factor. */
void drift_judge_round(struct engine *engine, struct job *round);
/* Adds the gauge to a round's list, unless it is there, or would need more than `seconds`. */
bool drift_add_gauge(struct engine *engine, struct config_list *configs, double seconds);

/* stragglers.c */
void stragglers_add(struct stragglers *self, const struct job *job, enum proposal_origin origin);
void stragglers_remove(struct stragglers *self, const struct job *job); /* if it is there */
/* Once all the evaluations are proposed: whether to propose one more. */
bool stragglers_want_spare(struct engine *engine);
/* Whether spares have filled the budget, so that no job that is still out will count. */
bool stragglers_are_surplus(const struct engine *engine);
/* Whether a measured search job counts as an evaluation. If not, it is to be forgotten. */
bool stragglers_admit(struct engine *engine, struct job *job);
/* Once the gains have stopped: whether to end without the jobs that are still out. */
bool stragglers_can_all_go(struct engine *engine);

/* The functions below fill `queued`. They are called only while it is empty, and no job is out. */

/* dispute.c. If the first two queue nothing, the matter is settled. */
bool dispute_own_inputs(struct engine *engine, struct error *error);
bool dispute_trials(struct engine *engine, struct error *error);
void dispute_release(struct dispute *dispute);
void dispute_report(struct dispute *dispute, const struct job *job);

/* final_rounds.c. It has the trials take their turns too. */
bool final_rounds_continue(struct engine *engine, struct error *error);
bool final_rounds_report(struct engine *engine, struct job *round, struct error *error);

/* yardsticks.c. The second is for each job that is given out, and the last takes every round. */
bool engine_yardsticks_open(struct engine *engine, struct error *error);
void engine_yardsticks_join(struct engine *engine, struct job *job);
bool engine_yardsticks_queue_round(struct engine *engine, struct error *error);
bool engine_yardsticks_report(struct engine *engine, struct job *round, struct error *error);

/* trials.c. The first goes on with the last batch, and the other two start one if any is due. */
bool trials_continue(struct engine *engine, struct error *error);
bool trials_queue_finalists(struct engine *engine, const struct measurement *leaders, size_t count,
                            const struct config_list *finalists, struct error *error);
bool trials_queue_rest(struct engine *engine, struct error *error);
bool trials_report(struct engine *engine, struct job *job, struct error *error);

/* Sets the round's `sized_next`, where that can save time. */
bool trials_foresee_sizes(struct engine *engine, struct job *round, struct error *error);

/* Whether this is a run with trials whose compilers can work while the device does. */
bool engine_compiles_beside_trials(const struct engine *engine);

void trials_release(struct trial_stage *stage);

/* to_ship.c. Release the lists even if this fails. */
struct to_ship {
    /* The winner first; then those that serve other sizes and devices, or this run's --set. */
    struct config_list needed;
    struct config_list runners_up; /* with the Pareto front */
};

bool to_ship_find(struct engine *engine, struct to_ship *to_ship, struct error *error);
void to_ship_release(struct to_ship *to_ship);
