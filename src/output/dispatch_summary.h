/* The model of a dispatch that printers take: what it ships where, and what that gains. */
#pragma once

#include "output/result.h"
#include "store/dispatch.h"

/* A limit on one of the problem's values, which most sizes that a variant serves keep to. */
struct served_values {
    const char *name;
    struct value low, high; /* of a number; either may be unset */
    struct value *texts;    /* of text, all that it serves */
    size_t text_count;
};

struct variant_summary {
    size_t size_count;           /* of the measured sizes that it serves */
    struct served_values *where; /* only those that leave out many of the measured sizes */
    size_t where_count;
    const char *dropped; /* why it no longer ships; or NULL */
};

/* It points into itself, and so must not be copied. */
struct dispatch_summary {
    const struct dispatch *dispatch;    /* it has no sizes if the run stored none */
    struct dispatch_standing *standing; /* NULL at the end of a run */
    struct result result;               /* its heading has the values that all sizes share */
    struct summary totals;              /* only counts, causes and yardsticks, over all sizes */
    const char *outdated;               /* the edit that keeps all of it from shipping; or NULL */

    struct name_list varying; /* the problem's values in which the sizes differ */
    struct variant_summary *variants;
    struct name_list differing;  /* the parameters in which the variants differ */
    const struct config *shared; /* the others */

    double *times_ms;      /* at each size, of its variant; NAN if unknown */
    size_t unserved_count; /* of the sizes that have no variant */
    size_t first_unserved;

    const struct config *baseline;
    size_t baseline_count; /* of the sizes at which both it and the variant have a time */
    double speed_up;       /* over it, at those: the geometric mean by weight, or NAN */

    struct arena arena;
};

/*
 * The dispatch and the baseline, which may be NULL, outlive the summary. `revision` counts only if
 * the dispatch has no sizes. Release the summary even if this fails.
 */
bool dispatch_summary_read(struct dispatch_summary *summary, struct store *store,
                           const struct dispatch *dispatch, int64_t revision,
                           const struct config *baseline, struct error *error);
void dispatch_summary_release(struct dispatch_summary *summary);

/*
 * Whether a listing or a report shows the result as a part of its dispatch. It does not if --set
 * picks problems within that, or if the dispatch no longer ships and the result has a winner.
 */
bool result_is_in_dispatch(const struct result *result);

struct dispatch_summaries {
    struct dispatch_summary **items;
    size_t count;
};

/* Of the dispatches that results of results_read() are in. Release them even if this fails. */
bool dispatch_summaries_read(struct dispatch_summaries *summaries, const struct result *results,
                             size_t count, struct error *error);
void dispatch_summaries_release(struct dispatch_summaries *summaries);

/* For each size of one of those, the index of its result, or SIZE_MAX. It lasts as the summary. */
size_t *dispatch_summary_find_results(struct dispatch_summary *summary,
                                      const struct result *results, size_t count);

/* One value of one size. */
struct sized_value {
    struct value value;
    size_t variant;
};

/* The value of this name at each size, in the order below. Free it. */
struct sized_value *sized_values_sort(const struct dispatch *dispatch, const char *name);
int sized_values_compare(struct value a, struct value b); /* numbers come before text */
