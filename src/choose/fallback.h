/* Whether a stored configuration may be handed out where it was not measured. */
#pragma once

#include "choose/standing.h"
#include "measure/plan/launches.h"

/* What the failures of a configuration, at any size, leave it fit for. */
enum reach {
    REACH_OWN_PROBLEM, /* it has failed on this device, or given a wrong result on any */
    REACH_OWN_DEVICE,  /* it has not run on some other device */
    REACH_ANYWHERE,
};

/* Of the standings of one name. Zeroed at first. */
struct failures {
    struct table keys;
};

bool failures_add(struct failures *failures, const struct standing *standing, struct error *error);
void failures_release(struct failures *failures);

/* Its two halves: the rows with a status in the set, and the trials at other sizes. */
bool failures_add_rows(struct failures *failures, const struct standing *standing,
                       unsigned statuses, struct error *error);
bool failures_add_sizes(struct failures *failures, const struct standing *standing,
                        struct error *error);

enum reach fallback_reach(const struct failures *failures, const char *backend, const char *device,
                          const struct config *config);

/* Whether a row of the standing's source may serve other problems than its own. */
bool fallback_may_resize(const struct failures *failures, const struct standing *standing,
                         const struct measurement *row);

/* Whether such a row serves no other problem now, but might after another run. */
bool fallback_awaits_sizes(const struct standing *standing, const struct measurement *row);

#define FALLBACK_AWAITS_SIZES                                                                      \
    "a winner has yet to be tried at the other sizes that the spec now allows, and serves only "   \
    "its own problem until you run ktune again"

/* Whether the configuration has failed its trials at another size, beside any tuned problem. */
bool fallback_has_failed_resized(const struct failures *failures, const char *backend,
                                 const struct config *config);

/*
 * Whether the spec allows a configuration that was `tuned` for another problem or device, and its
 * launches are within the device's limits. If so, they are described in `arena`. `sources` may be
 * NULL.
 */
bool fallback_fits(struct arena *arena, const struct problem *tuned, const struct sources *sources,
                   const struct config *config, struct allowed asked,
                   const struct device_info *device, struct launches *launches);

/*
 * How likely an unknown device is to refuse a row: by the threads and then the shared memory that
 * it asks for, beyond what every device has. Among equals the baseline is the safest. It is 0 for
 * a modest baseline, and FALLBACK_MODEST for any other modest row.
 */
uint64_t fallback_risk(const struct problem *problem, const struct device_info *device,
                       const struct config *baseline, const struct measurement *row);

enum { FALLBACK_MODEST = 1 };

/* The baseline's row, if that may ship; else it is zeroed. Release it. */
bool fallback_baseline(struct standing *standing, struct measurement *row, struct error *error);
