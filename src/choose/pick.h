/*
 * What ships for a device and a problem, tuned or not. An exported header takes the same steps, in
 * export/pick.inc:
 *
 *   1. the winner of this very problem and device;
 *   2. of this device, else of its architecture, else of its vendor: the nearest problem's winner
 *      that fits or, if none does, the nearest problem's best configuration that does;
 *   3. of any device, the configuration that fits and that a device is least likely to refuse.
 *
 * A device that has a dispatch offers just its variants, as dispatched.h chooses among them. At
 * each step it comes before the devices that have none. Where a spec asks for a dispatch and none
 * ships, the three steps still hold here, but an export has nothing.
 */
#pragma once

#include "choose/standing.h"
#include "store/dispatch.h"

/* The values are those of ktune_match. */
enum match { MATCH_NONE, MATCH_VENDOR, MATCH_ARCH, MATCH_NEAREST_PROBLEM, MATCH_EXACT };

struct pick_request {
    const char *name, *backend, *device;
    const struct device_info *info; /* NULL if the device has only a name */
    const struct problem *problem;  /* of the spec as it now stands; NULL for a recording */
    const struct config *values; /* of a recording's problem, for which only a dispatch can pick */
};

struct pick {
    struct measurement row;             /* zeroed if nothing may ship; its time is of `target` */
    enum match match;                   /* MATCH_NONE for the third step too */
    const struct stored_target *target; /* where it was measured; the shipping owns it */
    size_t variant;                     /* its index in a dispatch, or DISPATCH_NO_VARIANT */

    bool awaits_sizes;        /* some neighbour does; see fallback_awaits_sizes() */
    bool baseline_has_failed; /* if nothing may ship: at some size */
};

/* Release the row even if this fails. */
bool pick_find(struct shipping *shipping, const struct pick_request *request, struct pick *pick,
               struct error *error);

/*
 * The factor by which two problems differ: 1 only if they are the same, and 0 if they differ in
 * text or, in a spec that asks for a dispatch, in any category.
 */
double pick_distance(const struct problem *asked, const struct problem *tuned);
