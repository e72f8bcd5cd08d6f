/*
 * Follows the speed of the devices during a search. Between the search's jobs, each device times
 * one configuration again, the gauge. That is a reading, and it is not stored. Its ratio to the
 * gauge's own row is the device's drift factor (store/drift_factor.h).
 *
 * Readings are rare and short while they agree. One that is off raises an alarm, and counts only if
 * a longer one confirms it. They then come often, until they agree again.
 */
#pragma once

#include "tune/observer.h"

/* The rows that a device has measured between two readings, and its factors at those. */
struct drift_span {
    struct drift_row {
        struct config *config;
        void *owner; /* of its job */
    } * rows;
    size_t count;
    double least, most;
};

void drift_span_release(struct drift_span *span);

/* A speed swings once it has turned so often. Two readings that agree then prove little. */
enum { REVERSALS_OF_SWING = 2 };

enum { NOISE_DIFFERENCES = 64 };

/* Starts zeroed, but for the first two members. */
struct drift_watch {
    bool is_on_cpu;
    uint64_t planned; /* how many rows the search is to have; 0 if that is open */

    struct gauge {
        const struct task_problem *problem;
        struct config *config; /* NULL until something has passed */
        double corrected_ms;
        size_t samples; /* that its time rests on */
    } gauge, fastest;   /* the second takes over from a slow gauge */
    bool is_resumed;    /* the first gauge is of an earlier run */

    struct watched_device *devices;
    size_t device_count;
    uint64_t rows;
    double search_ms, reading_ms;          /* the kernels' time, of all rows and of all readings */
    double noise;                          /* the standard deviation of a sample, as a share */
    double differences[NOISE_DIFFERENCES]; /* that it rests on, in a ring */
    size_t difference_count;
    double least, most; /* of all factors; 0 until a device has drifted */
    unsigned reversals; /* changes that went the other way than their device's last */
};

static inline bool drift_watch_has_seen(const struct drift_watch *watch)
{
    return watch->most > 0;
}

/* Makes a stored pass, read whole, the gauge. Without one, that is the search's first pass. */
void drift_watch_resume(struct drift_watch *watch, const struct task_problem *problem,
                        const struct measurement *row);

/* Gives the row of a search job its device's factor, before it is stored. */
void drift_watch_take_row(struct drift_watch *watch, struct job *job);

/*
 * A reading that is due, and takes less than `seconds`; or NULL. With `is_last`, one is due on
 * each device that has measured anything since it was last read.
 */
struct job *drift_watch_next(struct drift_watch *watch, bool is_last, double seconds);

/*
 * Takes in a reading, or any other job that has run the gauge alone. Gives the rows that it closes,
 * if the device's speed has changed among them. A gauge that has failed is given up.
 */
struct drift_span drift_watch_report(struct drift_watch *watch, const struct job *reading);

/* Call it when no job is out: readings that have not come back were withdrawn. */
void drift_watch_forget_readings(struct drift_watch *watch);

/* Gives a round's rows their device's factor or, once drift is known, that of the gauge among them.
 */
void drift_watch_take_round(struct drift_watch *watch, struct job *round);

/* The factor of the slowest device. */
double drift_watch_slowest(const struct drift_watch *watch);

/* How many samples tell a change of speed from noise, and the least ratio that they can tell. */
unsigned drift_watch_samples(const struct drift_watch *watch);
double drift_watch_resolution(const struct drift_watch *watch);

/* Whether a row's interval excludes this time. Stalls can take a median anywhere, but not that. */
bool drift_samples_rule_out(const struct measurement *row, double time_ms);

/* Tells the observer of any drift, and releases the watch. */
void drift_watch_close(struct drift_watch *watch, struct observer *observer);
