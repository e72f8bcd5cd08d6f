/* The search of one problem, from what is stored already to the final round. */
#pragma once

#include "choose/standing.h"
#include "tune/advice.h"
#include "tune/budget.h"

struct campaign {
    /* Set by the caller. */
    const struct problem *problem;
    const struct space *space;
    struct runner *runner;
    struct observer *observer;
    struct store *store;
    struct shipping *shipping; /* of the spec and the store; NULL for a recording */
    int64_t run;
    struct store_revision description; /* but for what the spec tells, which the campaign adds */
    uint64_t seed;
    double seconds;        /* its share of the time budget, or 0 */
    double spare_seconds;  /* how far a final round may run past that share */
    bool keeps_to_time;    /* the final round must fit in the share too */
    bool run_has_measured; /* for an earlier problem */
    bool fresh;
    bool baseline_is_reference;
    bool doubts_leaders; /* references may have changed, so a stored final round does not stand */
    bool confined;       /* a stored leader that lies outside the space is never run again */
    const struct config *opener; /* NULL, or a configuration to be measured ahead of the baseline */

    /* When it has run. */
    bool has_winner;
    bool has_left_jobs;        /* the time was up, and the runner still holds some */
    double unbudgeted_seconds; /* that former winners took, or a first measurement ran over */

    /* The rest is for campaign.c, recall.c, formers.c, health.c and finals.c. */
    int64_t revision;
    struct search *search;
    struct advice advice;
    struct budget budget;
    struct tally tally;
    struct progress progress;
    struct measurement best; /* only its configuration, time and objective */
    struct config *baseline;
    uint32_t *config; /* scratch */
    uint64_t proposed;
    struct config_list formers; /* an array: the winners of earlier revisions */
    uint64_t unbudgeted;        /* how many of `proposed` are among those */
    bool is_at_formers;
    size_t out; /* jobs */
    double started_at, searching_seconds;
    struct health {
        struct config *known_good;
        bool needs_priming, priming, probing;
        unsigned failed_probes;
        struct suspect *suspects; /* failures on the device since it last did something right */
        size_t suspect_count;
        uint64_t mismatches;
    } health;
};

static inline uint64_t campaign_seed(const struct spec_search *search)
{
    return search->has_seed ? search->seed : 1;
}

bool campaign_run(struct campaign *campaign, struct error *error);

/* The same as a whole run of the store's. It sets `run`, `seed` and `seconds`. */
bool campaign_run_alone(struct campaign *campaign, const char *command, struct error *error);

/* As store_leaders(). With a space, it gives only those that lie in it. */
bool campaign_leaders(struct store *store, int64_t revision, const struct space *space,
                      const struct row_filter *filter, size_t limit, struct measurement **leaders,
                      size_t *count, struct error *error);

void campaign_submit(struct campaign *campaign, struct job *job);

/* Takes the job, and gives it back done; or NULL if the run was told to stop, or its time is up. */
bool campaign_carry_out(struct campaign *campaign, struct job **job, struct error *error);

/* Commits and counts a search's job. Sets `*reason` if the search cannot go on. */
bool campaign_take(struct campaign *campaign, struct job *job, const char **reason,
                   struct error *error);

/* Tells the searcher and the tally of a measurement of the configuration in `campaign->config`. */
void campaign_count(struct campaign *campaign, const struct measurement *measurement);

/* Counts what is stored, and sets `baseline`. */
bool campaign_recall(struct campaign *campaign, bool *baseline_has_failed, struct error *error);

/* As standing_find(), for the campaign's device and problem. */
bool campaign_judge(const struct campaign *campaign, struct standing *standing,
                    struct error *error);

/* Of its share of the time; infinite unless it keeps to one. */
double campaign_seconds_left(const struct campaign *campaign);

/* Lists the winners of earlier revisions that the spec still has. */
bool formers_find(struct campaign *campaign, struct error *error);

/*
 * Measures those that this revision has no row for. No other pass is committed before theirs, so a
 * run that ends early cannot put a worse configuration in a winner's place.
 */
bool formers_measure(struct campaign *campaign, const char **reason, struct error *error);

/* Scores and commits a job's measurements. */
bool campaign_commit(struct campaign *campaign, struct job *job, struct error *error);

/*
 * The default timeout scales with the first configuration to pass. If the baseline was measured by
 * an earlier run, this has a good one run first, once.
 */
void health_prime(struct campaign *campaign);

/* After a search's measurement is committed: a run of failures has a good configuration tried. */
void health_observe(struct campaign *campaign, const struct measurement *measurement);

/* As the search ends. True if that has sent a probe. */
bool health_confirm(struct campaign *campaign);

/* Fails if the device is gone. */
bool health_judge_probe(struct campaign *campaign, struct job *probe, struct error *error);

/* Hides the failures since the device last did something right. */
bool health_retract_suspects(struct campaign *campaign, struct error *error);

void health_release(struct health *health);

/*
 * For a runner whose contests take long: commits the failures that one has shown so far, which must
 * not wait for its end. Only while the campaign waits for the runner, or has stopped.
 */
bool finals_commit_failures(struct campaign *campaign, struct job *contest, struct error *error);

/* Whether a leader with this row has won its last round. */
bool finals_is_conclusive(const struct measurement *row);

/* Times the leaders again in turn, until the best of all is one that has been through that. */
bool finals_hold(struct campaign *campaign, struct error *error);
