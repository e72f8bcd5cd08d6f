/*
 * The dispatches that ship, and the rule that picks a variant by one.
 *
 * A variant counts only while standing.h lets it ship where it had its trials, and fallback.h lets
 * it serve other sizes from there. So an edit, a failure or a new constraint drops it at once, and
 * a check that passes brings it back. Only those few sizes are judged, and those where it failed.
 */
#pragma once

#include "choose/fallback.h"
#include "store/dispatch.h"

/* A variant, at a size where it was to pass the trials. */
struct tried_variant {
    size_t variant, size;
    const struct cost_estimate *cost; /* NULL if it has none, and so serves only this size */
    struct hash category;             /* dispatch_category_key() of the size */
    struct standing *standing;        /* of that size by itself */
    struct measurement row; /* there, for the spec as it now stands; zeroed if it does not count */
    enum reach reach;
    uint64_t risk; /* fallback_risk() */
};

/* What the rule says of one dispatch. It does not move. */
struct dispatch_standing {
    struct shipping *shipping;
    const char *name;
    const struct stored_dispatch *stored;
    const struct device_info *info; /* NULL for a recording */
    struct version *version;        /* the spec as it now stands; likewise */
    struct dispatch dispatch;
    struct config *kinds; /* a size with a boolean wherever a size or the spec has one */

    /* One for each estimate, in order; then the sizes that name a variant which has none. */
    struct tried_variant *tried;
    size_t tried_count;
    size_t counting;    /* how many of the variants count; with none, it does not ship */
    const char *change; /* the edit that has dropped some, as "k.cl has changed"; or NULL */
    bool awaits_sizes;  /* some await trials at the other sizes that the spec now allows */

    struct table size_places, tried_places; /* by a size's values; the second, without estimates */
    struct standing **standings;            /* for each size; NULL until it is judged */
};

struct dispatches {
    struct dispatch_standing **items; /* by back end and device, and then the preferred first */
    size_t count;
};

/*
 * Adds a name's dispatches. A device has one for each set of --set options that it was tuned with.
 * Of those that ship, this prefers the one with the shipping's own, then the one without any, and
 * then the latest. It takes another only for categories that the preferred ones lack. Where none
 * ships, it takes in the same way those that no longer do.
 *
 * `backend` may be NULL. `only`, unless it is NULL, is the one problem that will be asked about.
 */
bool dispatches_add(struct dispatches *dispatches, struct shipping *shipping, const char *name,
                    const char *backend, const struct config *only, struct error *error);
void dispatches_release(struct dispatches *dispatches);

/* Whether its run had just these --set options. */
bool dispatch_has_sets(const struct stored_dispatch *stored, struct spec_texts sets);

bool dispatch_is_of(const struct dispatch_standing *dispatch, const struct stored_target *target);

/* Whether one of them ships on the target's device, so that no problem's own winner does. */
bool dispatches_cover(const struct dispatches *dispatches, const struct stored_target *target);

/* The index of the measured size that has these values; SIZE_MAX if there is none. */
size_t dispatch_find_size(const struct dispatch_standing *dispatch, const struct config *values);

/* A measured size, judged by itself. It lasts as the dispatch does. NULL on an error. */
struct standing *dispatch_judge_size(struct dispatch_standing *dispatch, size_t size,
                                     struct error *error);

/*
 * The same for two problems that have the same categories. As 1 and true are one value, it is
 * `kinds` that tells which are booleans.
 */
struct hash dispatch_category_key(const struct config *values, const struct config *kinds);

/* Whether it has a variant for problems of this key; if `counting`, one that counts. */
bool dispatch_has_category(const struct dispatch_standing *dispatch, struct hash category,
                           bool counting);

/* The variant that a measured size names, if that still counts; else NULL. */
const struct tried_variant *dispatch_named(const struct dispatch_standing *dispatch, size_t size);

/* A zeroed member stands for the dispatch's own device. */
struct dispatch_question {
    const struct config *values;
    struct allowed asked;             /* the same problem of the spec; zeroed for a recording */
    const struct device_info *device; /* whose limits count */
    enum { DEVICE_OWN, DEVICE_SIMILAR, DEVICE_UNLIKE } likeness;
};

/*
 * Of the variants that count and fit: the one that a measured size names, else the one with the
 * least estimate. For an unlike device, the safest comes before either. NULL if none fits. It reads
 * no database. export/dispatch.inc takes the same steps.
 */
const struct tried_variant *dispatch_choose(const struct dispatch_standing *dispatch,
                                            const struct dispatch_question *question);

/*
 * Adds the failures that keep a configuration from serving other sizes in a dispatch for this
 * device. Its sizes come and go, so a failure that may never be measured again does not count if
 *
 *   - it is from before an edit, on that device;
 *   - the spec no longer allows the configuration there; or
 *   - it lies outside the spec's ranges, and did no harm: it did not compile, launch or finish.
 */
bool dispatch_failures(struct failures *failures, struct shipping *shipping, const char *name,
                       const char *backend, const char *device, const struct config *config,
                       struct error *error);
