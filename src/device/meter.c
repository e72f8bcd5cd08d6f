#include "device/meter.h"

#include <math.h>

bool meter_add(struct meter *meter, double seconds, double joules)
{
    struct meter_point before = meter->polled;
    struct meter_point edge = {(before.seconds + seconds) / 2, joules};
    meter->polled = (struct meter_point){seconds, joules};
    if (!meter->polls++ || joules == before.joules || edge.seconds < meter->opens_at)
        return false;
    /* A count that falls has been reset, and the window starts again. */
    if (joules < before.joules) {
        meter->edges = 0;
        return false;
    }
    if (!meter->edges++)
        meter->first = edge;
    meter->last = edge;
    return true;
}

bool meter_is_full(const struct meter *meter)
{
    return meter->edges > 1 && meter->last.seconds - meter->first.seconds >= meter->least_seconds;
}

double meter_watts(const struct meter *meter)
{
    return (meter->last.joules - meter->first.joules) /
           (meter->last.seconds - meter->first.seconds);
}

double meter_part_watts(double whole, double rest, double share)
{
    double part = rest + (whole - rest) / fmin(1, fmax(share, METER_LEAST_SHARE));
    return part > 0 ? part : whole;
}
