/*
 * A device worker under supervision. The station enforces its deadlines, decides who is to blame
 * when it dies, and replaces it. A failure that cost a worker is only handed back once a new worker
 * has shown that the device still works.
 */
#pragma once

#include "measure/plan/recipe.h"
#include "tune/compile_pool.h"
#include "tune/observer.h"

/* A job on its way through the compilers and the device. It lives in its arena. */
struct flight {
    struct arena arena;
    struct job *job;
    struct passenger {
        struct recipe recipe;
        struct binary **binaries; /* for each build */
        bool decided;             /* its measurement is complete */
    } * passengers;
    bool retried;
    bool finds_outputs;      /* it is the anchor, whose changes to inputs are meant */
    bool only_finds_outputs; /* and is run for nothing else */
};

/* Start from the first five members; `link` may hold a worker that has listed the devices. */
struct station {
    struct device_info device;
    struct link link;
    int reference_cache;
    struct observer *observer;
    struct effort *effort;

    enum { STATION_DOWN, STATION_OPENING, STATION_PLANNING, STATION_IDLE, STATION_BUSY } state;
    const struct plan *plan, *stored_plan;
    struct strbuf plan_message;
    bool has_plan, was_up;
    unsigned failed_starts;
    size_t jobs_served; /* by this worker */

    bool calibrating; /* nothing has passed yet, to scale the default timeout by */
    double timeout;
    bool *found_outputs; /* the inputs that the anchor has been seen to change, as outputs */

    struct flight *flight;
    size_t *aboard, aboard_count; /* the passengers that the worker has been sent */
    struct activity activity;
    double sent_at;
};

/* Only while it has no flight. The plan outlives its use here. */
void station_set_plan(struct station *station, const struct plan *plan,
                      const struct plan_request *request);

/* After that: another revision, whose configuration can be timed in turn with this plan's. */
void station_add_stored_plan(struct station *station, const struct plan *plan,
                             const struct plan_request *request);

/* Only while it is idle and has no flight. All the undecided passengers' binaries are sound. */
void station_board(struct station *station, struct flight *flight, double best_cost);

/* Takes in the worker's news. `*landed` is the flight if that is complete, else NULL. */
bool station_advance(struct station *station, struct flight **landed, struct error *error);

/* Ends the worker if it is at work, and gives up the flight, or NULL. */
struct flight *station_abandon(struct station *station);

void station_release(struct station *station);
