/*
 * The search behind online launches. It has a thread, so that workers compile and validate while
 * the application runs. It hands what passes to the application as a timed job, to be timed in the
 * application's own calls, and reports those times to the engine. It never touches the
 * application's context.
 */
#pragma once

#include "api/monitor.h"
#include "api/online/overhead_budget.h"
#include "api/online/timed_job.h"
#include "api/session.h"

/* It does not move. */
struct online_search {
    struct observer observer;
    struct session session;
    struct tuning tuning;
    struct problem_search setup;
    struct engine *engine;         /* while the thread searches */
    struct store_revision offline; /* what an offline run would store its results under */
    struct config *first;          /* to be tried ahead of the baseline */
    bool has_thread;
    pthread_t thread;
    bool has_committed;    /* since the leader was last looked for */
    struct effort charged; /* to the overhead budget so far */

    struct monitor monitor; /* for all below */
    struct overhead_budget overhead;
    struct measurement leader;          /* what calls are to run; zeroed while there is none */
    struct config_list have_led;        /* every configuration that has led */
    struct config_list disqualified;    /* those of them that have failed since */
    struct compiled_config *new_leader; /* until the application takes it */
    struct timed_job *timed_job;        /* the application's alone, until it is over */
    bool timed_job_is_over, ended, failed;
    struct error failure;
    json_t *notes;
};

/* Plans the spec for the device with that UUID. Close the search even if this fails. */
bool online_search_open(struct online_search *search, const struct settings *settings,
                        const struct device_info *device, struct error *error);

/* Starts the search unless the spec is tuned, and waits for a leader. None may have passed. */
bool online_search_start(struct online_search *search, struct error *error);

/* Commits a timed job that has enough samples. Free every compiled configuration before this. */
void online_search_close(struct online_search *search);

struct online_update {
    struct compiled_config *new_leader; /* now the caller's, or NULL */
    struct timed_job
        *timed_job;       /* NULL if there is none, or the budget allows no call for it now */
    bool is_disqualified; /* the application's present configuration must never run again */
    bool is_last;         /* the search has ended, and there will be no other */
};

/*
 * It waits while there is no leader yet. `current` may be NULL. Without
 * `can_act`, it hands over no compiled configuration and no timed job.
 */
struct online_update online_search_poll(struct online_search *search, const struct config *current,
                                        bool can_act);
bool online_search_has_leader(struct online_search *search);

/* Counts time that tuning took from the application, which may have ended the timed job. */
void online_search_report(struct online_search *search, double seconds, bool timed_job_is_over);

/* Ends the search because the application's own run failed. */
void online_search_abort(struct online_search *search, const struct error *cause);

/* Adds a warning for the application, once. */
void online_search_note(struct online_search *search, const char *text);

/* For first_config.c. The row is copied; NULL revokes the leader. */
bool online_search_set_leader(struct online_search *search, const struct measurement *row,
                              struct error *error);
void online_search_stop_workers(struct online_search *search);
bool online_search_start_thread(struct online_search *search, struct error *error);

static inline struct hash online_search_revision(const struct online_search *search)
{
    return plan_key_for_timing(search->offline.key, "online");
}
