/*
 * The model of how a winner, or a dispatch, compares with the spec's yardsticks. It leaves out a
 * yardstick that was passed over, has been edited or removed since, or has not met this winner.
 */
#pragma once

#include "output/dispatch_summary.h"

struct yardstick_result {
    const char *name;
    enum status status;  /* unless it is ok, all the numbers are NAN */
    const char *message; /* of a failure; it may have many lines, or be NULL */

    /*
     * The yardstick's time over the winner's, so above 1 the winner is the faster. For a dispatch,
     * it is the geometric mean by weight. Without `has_interval`, the ends equal the median.
     */
    struct estimate speed_up;
    bool has_interval;

    /* For one problem. Both times are from one round, so the winner's own row may have another. */
    double time_ms, winner_ms;
    const struct config *metrics; /* the yardstick's, such as gflops; NULL for a dispatch */

    /* For a dispatch. */
    double *speed_ups; /* for each of its sizes; NAN where the two were not timed */
    size_t size_count; /* at which they were; 0 for one problem */
    size_t worst_size; /* where the speed-up is least, or the yardstick has failed */
};

/* `winner` is one of the result's rows, or NULL, which gives none. They live in `arena`. */
bool yardsticks_read(struct arena *arena, const struct result *result,
                     const struct measurement *winner, struct yardstick_results *yardsticks,
                     struct error *error);

bool yardsticks_read_dispatch(struct arena *arena, const struct dispatch_summary *dispatch,
                              struct yardstick_results *yardsticks, struct error *error);

const struct yardstick_result *yardsticks_find(const struct yardstick_results *yardsticks,
                                               const char *name); /* or NULL */

/* What a speed-up says of the winner: "1.29x slower", "2.00x faster" or "as fast". */
const char *yardstick_factor(struct arena *arena, double speed_up);

/* "1.29x slower than cublas (95%: 1.28 to 1.30x)", of one that has not failed. */
const char *yardstick_compare(struct arena *arena, const struct yardstick_result *yardstick);

/*
 * One line without a full stop, in `arena`, that says which is the faster:
 *   "the winner is 1.29x slower than cublas (95%: 1.28 to 1.30x): 0.517 ms against 0.401 ms"
 *   "cublas has failed (wrong_result): c[3]: got 1, want 2"
 * `dispatch` is NULL for one problem.
 */
const char *yardstick_describe(struct arena *arena, const struct yardstick_result *yardstick,
                               const struct dispatch *dispatch);
