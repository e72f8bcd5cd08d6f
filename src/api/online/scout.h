/*
 * The search behind online launches, on a thread of its own. It has workers compile and validate,
 * hands what passes to the application as a trial, and commits the times that come back. It never
 * touches the application's context.
 */
#pragma once

#include "api/monitor.h"
#include "api/online/ledger.h"
#include "api/online/trial.h"
#include "api/session.h"

/* It does not move. */
struct scout {
    struct runner runner;
    struct observer observer;
    struct session session;
    struct tuning tuning;
    struct campaign campaign;
    struct store_revision offline; /* what an offline run would store its results under */
    struct config *opener;
    bool has_workers, has_thread;
    pthread_t thread;
    bool has_committed; /* since the leader was last looked for */
    struct effort charged;

    struct monitor monitor; /* for all below */
    struct ledger ledger;
    struct measurement leader;         /* what calls are to run; zeroed while there is none */
    struct config_list former_leaders; /* every configuration that has led */
    struct config_list condemned;      /* those of them that have failed since */
    struct offer *promotion;           /* of the leader, until the application takes it */
    struct trial *trial;               /* the application's alone, until it is over */
    bool trial_is_over, ended, failed;
    struct error failure;
    json_t *notes;
};

/* Plans the spec for the device with that UUID. Close the scout even if this fails. */
bool scout_open(struct scout *scout, const struct settings *settings,
                const struct device_info *device, struct error *error);

/* Starts the search unless the spec is tuned, and waits for a leader. None may have passed. */
bool scout_start(struct scout *scout, struct error *error);

/* A trial with enough samples is committed first. The plan goes too, so no offer may be left. */
void scout_close(struct scout *scout);

struct news {
    struct offer *promotion; /* now the caller's, or NULL */
    struct trial *trial;     /* NULL if there is none, or the budget allows no call for it now */
    bool is_condemned;       /* the application's incumbent must never run again */
    bool is_last;            /* the search has ended, and there will be no other */
};

/*
 * It waits while there is no leader, and may yet be one. `incumbent` may be NULL. Without
 * `can_act`, it hands over no offer and no trial.
 */
struct news scout_poll(struct scout *scout, const struct config *incumbent, bool can_act);
bool scout_has_leader(struct scout *scout);

/* Counts time that tuning took from the application, which may have ended the trial. */
void scout_report(struct scout *scout, double seconds, bool trial_is_over);

/* Ends the search because the application's own run failed. */
void scout_abort(struct scout *scout, const struct error *cause);

/* Adds a warning for the application, once. */
void scout_note(struct scout *scout, const char *text);

/* For opening.c. The row is copied; NULL revokes the leader. */
bool scout_promote(struct scout *scout, const struct measurement *row, struct error *error);
void scout_stop_workers(struct scout *scout);
bool scout_start_thread(struct scout *scout, struct error *error);

static inline struct hash scout_revision(const struct scout *scout)
{
    return plan_key_for_timing(scout->offline.key, "online");
}
