/*
 * Mean power from a count of energy that advances in steps, some tens of milliseconds apart. The
 * count is exact only as it steps, so a window starts and ends on such an edge.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Set the first two members, and zero the rest. */
struct meter {
    double opens_at; /* earlier edges hold energy from before the load, and are passed over */
    double least_seconds;
    struct meter_point {
        double seconds, joules;
    } polled, first, last;
    size_t polls, edges;
};

/* Takes one reading of the count. True if it is an edge of the window. */
bool meter_add(struct meter *meter, double seconds, double joules);

/* Whether the window is long enough. */
bool meter_is_full(const struct meter *meter);
double meter_watts(const struct meter *meter);

/* Below this share of a window, the sensor's noise would swamp the power of a part. */
#define METER_LEAST_SHARE 0.1

/*
 * The power of work that took `share` of a window whose mean was `whole`, if the other work draws
 * `rest`. A share below the least gives a figure between the true one and `rest`.
 */
double meter_part_watts(double whole, double rest, double share);
