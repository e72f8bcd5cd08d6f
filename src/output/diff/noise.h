/*
 * Telling noise from change. Times of two runs differ for two reasons that are no change: each row
 * has an error of its own, and a whole run is a little faster or slower than another. Samples show
 * only the first, and no number of configurations averages out the second. So an interval is the
 * sum of both. All amounts here are logarithms of ratios, which for small ones are fractions.
 */
#pragma once

#include "device/info.h"
#include "output/diff/diff.h"

struct amounts {
    double *items;
    size_t count;
};

/* The evidence. Start from the first member. */
struct noise {
    const struct device_info *device; /* NULL for a recording */
    bool has_other_device;            /* the rows are not all from one device of that kind */

    struct amounts steps; /* from each sample to the next */
    /* From a configuration's first row to a later one in the same revision. */
    struct amounts time_repeats, objective_repeats;
    struct amounts shifts;  /* see noise_end_sitting() */
    size_t sitting_start;   /* in `time_repeats` */
    struct amounts drifts;  /* of the device's speed during a search, at the time of each row */
    struct amounts changes; /* of the time of each configuration, from one revision to the other */
    struct arena arena;
};

/* Adds log(later / earlier), unless one of them is not positive. Says whether it did. */
bool noise_add(struct noise *noise, struct amounts *amounts, double earlier, double later);
void noise_add_row(struct noise *noise, const struct measurement *row); /* it is ok and whole */

/* The repeats since the last call were made at one go. What they share is a shift of the device. */
void noise_end_sitting(struct noise *noise);

/* These give RATIO_NONE if the values are not positive. The rows are ok and whole. */
struct ratio noise_compare_times(const struct noise *noise, const struct measurement rows[2]);

/* An exact one, as in output/objective.h, may have any sign. */
struct ratio noise_compare_objectives(const struct noise *noise, const struct measurement rows[2],
                                      bool maximize, bool is_exact);

/* With fewer values, an interval of their median rests on too little. */
enum { NOISE_FEWEST_VALUES = 6 };

/*
 * The median of `changes`. If they are fewer than NOISE_FEWEST_VALUES, `each` has the comparison of
 * each one's rows. `times` are typical of them.
 */
struct ratio noise_compare_all(const struct noise *noise, const struct ratio *each,
                               const double times[2]);

/* Of samples that were taken in turns, and so share the state of the device. */
struct ratio noise_compare_pairs(struct noise *noise, const struct amounts samples[2]);
