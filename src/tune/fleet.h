/*
 * One runner over several devices of one kind.
 *
 * Each member runs the first good configuration before any other, as it learns its outputs and its
 * timeout from that. A failure is handed back only once its device has shown that it still works. A
 * device that has not, or that is lost, leaves its jobs to the others. Contests go to one device.
 */
#pragma once

#include "tune/member.h"
#include "tune/observer.h"

struct fleet {
    struct runner runner;
    struct observer *observer;
    /* Sleeps until some member may have news, `seconds` pass, or a signal comes. */
    void (*idle)(void *context, double seconds);
    void *context;

    struct berth *berths;
    size_t berth_count;
    struct queue {
        struct job **jobs;
        size_t count;
    } backlog, done;
    uint64_t last_ticket;
    struct config *known_good; /* the first configuration to pass, or NULL */
    enum {
        FLEET_FRESH,
        FLEET_OPENING,
        FLEET_OPEN
    } stage; /* opening, until the first job is back */
    bool failed;
    struct error failure;
};

void fleet_init(struct fleet *fleet, struct observer *observer,
                void (*idle)(void *context, double seconds), void *context);

/* Takes the member, and copies the texts. `label` names it to the user. */
void fleet_add(struct fleet *fleet, struct member *member, const char *uuid, const char *label);

/* Only while none of its user's jobs is out. The plan outlives its use here. */
void fleet_set_plan(struct fleet *fleet, const struct plan *plan,
                    const struct plan_request *request);

/* Frees the jobs that are out, so that another plan can be set. The members drop theirs then. */
void fleet_recover(struct fleet *fleet);

/* Closes the members, and frees the jobs that are out. A zeroed fleet may be released. */
void fleet_release(struct fleet *fleet);
