/* The model of `ktune explain`, and its two printers. */
#pragma once

#include "output/explain/bottleneck.h"
#include "output/explain/effects.h"
#include "output/results.h"
#include "output/yardsticks.h"

enum role { ROLE_WINNER, ROLE_RUNNER_UP, ROLE_BASELINE, ROLE_COUNT };

struct compared {
    const struct measurement *row; /* NULL if none was measured; one row may have two roles */
    struct footprint footprint;
    struct share share;
    double ratio; /* of its time to the winner's, corrected for drift */
    bool is_tie;
};

/* It points into itself, and so must not be copied. */
struct explanation {
    struct result result;  /* without its `problem` if it is outdated, as that has changed since */
    size_t variant;        /* or DISPATCH_NO_VARIANT */
    const char *narrowing; /* as narrowed_options() gives it */
    struct compared compared[ROLE_COUNT];
    struct bottleneck bottleneck;
    struct yardstick_results yardsticks;
    struct effects effects;

    struct row_filter filter;
    struct summary summary;
    struct arena arena;
};

/* For a result that has a winner. Release it even if this fails. */
bool explanation_read(struct explanation *explanation, const struct result *result,
                      struct error *error);
void explanation_release(struct explanation *explanation);

/* The same without the effects, for which every row is read. */
bool explanation_read_limit(struct explanation *explanation, const struct result *result,
                            struct error *error);

/* Whether the back end has counters, and these have not all been asked for. */
bool explanation_lacks_counters(const struct explanation *explanation, enum role role);

/* How many of the results, in the order of results_read(), are on the device of the first. */
size_t results_of_first_device(const struct result *results, size_t count);

/*
 * For results that hold no winner. If a dispatch serves the one problem that --set gives: a line
 * for each device, with the variant and the nearest size at which that can be explained. Else NULL.
 */
const char *explain_unmeasured(struct arena *arena, const struct results *results);

/* Of SCOPE_LISTED_WINNERS. The text is a screen for one result, and a table for several. */
print_results explain_print_text, explain_print_json;
