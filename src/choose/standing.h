/*
 * The one rule for what ships. A configuration may ship for a problem only if
 *
 *   - it passed on the spec as it now stands, in a search or in a check that passed,
 *   - it has passed the trials (store/verdict.h), unless it was stored without need of them,
 *   - the spec still allows it, and
 *   - it has not failed since.
 *
 * The best of those is the winner, unless the device has a dispatch: dispatched.h builds on this
 * rule, and selection.h and pick.h apply both. Every command and the library ask here.
 */
#pragma once

#include "choose/allowed.h"
#include "choose/shipping.h"

/* How one of a target's revisions stands to the spec. */
struct revision_standing {
    struct standing *standing;
    const struct stored_revision *stored;
    enum {
        REVISION_CURRENT,
        REVISION_OUTDATED,
        REVISION_FOREIGN, /* another spec made it, under the same name */
    } state;
    const char *change; /* if it is outdated: since then, as "k.cl has changed" */
};

/* What the rule says of one device and problem. It does not move. */
struct standing {
    struct shipping *shipping;
    const struct stored_target *target;
    struct version *version;             /* the spec as it now stands; NULL for a recording */
    struct allowed allowed;              /* its `problem` is NULL unless the spec has this one */
    struct revision_standing *revisions; /* in the target's order */

    struct revision_standing *source; /* the current one whose rows may ship, or NULL */
    struct measurement winner;        /* zeroed if nothing may ship */
    /* If there is no winner, but was one before an edit: the latest revision that had it. */
    struct revision_standing *outdated;

    /* Only a selection sets these. Under a dispatch, `winner` is a variant's row, or zeroed. */
    struct dispatch_standing *dispatch;  /* of its device, for its categories; or NULL */
    const struct tried_variant *variant; /* what that picks here, measured or not; or NULL */
    bool lacks_dispatch;                 /* the spec asks for one, and none ships on its device */

    struct arena arena;
    struct allowed narrowed; /* by the shipping's --set */
    struct config *baseline;
    bool has_baseline;
    struct earlier_text *earlier;
    size_t earlier_count;
};

/* Imports and replays have back ends of their own, and answer to no spec. */
bool standing_is_recording(const struct stored_target *target);

/* The target outlives the standing. Release it even if this fails. */
bool standing_judge(struct standing *standing, struct shipping *shipping,
                    const struct stored_target *target, struct error *error);
void standing_release(struct standing *standing);

/* The same for the target that a revision is stored under. `target` is NULL if there is none. */
bool standing_find(struct standing *standing, struct shipping *shipping, const char *name,
                   const char *backend, const char *device, const struct device_info *info,
                   const json_t *problem, struct error *error);

struct standings {
    struct standing *items; /* in the order of catalog_targets() */
    size_t count;
};

/* Release them even if this fails. */
bool standings_judge(struct standings *standings, struct shipping *shipping,
                     const struct target_filter *filter, struct error *error);
void standings_release(struct standings *standings);

/* Whether a row of this revision has failed in another current one since it was measured. */
bool standing_has_failed_since(const struct revision_standing *revision,
                               const struct measurement *row);

/* Whether the spec allows a configuration for this problem, which it must have. */
bool standing_allows(struct standing *standing, const struct config *config);

/* Accepts the rows of a revision that the spec allows, and that have not failed since. */
struct row_filter standing_filter(struct revision_standing *revision);

/* A configuration's row in the source, if that may ship but for its trials; else it is zeroed. */
bool standing_find_row(struct standing *standing, const struct config *config,
                       struct measurement *row, struct error *error);

/* Brings the views up to date: tells the store which of the shown revision's rows may not ship. */
bool standing_exclude(struct standing *standing, struct error *error);

/* A new configuration with the spec's present parameters. Those that `config` lacks are the
 * baseline's. */
struct config *standing_adapt(struct standing *standing, const struct config *config);

/* The spec as it now stands, with the shipping's --set; NULL if there is none that loads. */
const struct spec *standing_spec_with_sets(const struct standing *standing);

/* Of the spec as written; NULL if it has none for this problem. */
const struct config *standing_baseline(struct standing *standing);

/* The revision to draw or list in full: the one that was searched last for this spec; or NULL. */
struct revision_standing *standing_searched(const struct standing *standing);

/* Whether it is outdated, but of a problem that the spec once listed and lists no longer. */
bool standing_is_dropped(const struct standing *standing);
