/*
 * The overhead budget. Credit builds up as a share of the time that passes, and work may start
 * whenever there is no debt, so the share is exceeded by one piece of work at most.
 */
#pragma once

/* Start from the first two members. */
struct overhead_budget {
    double share; /* 1 or more for no limit */
    double updated_at;
    double credit, spent; /* seconds */
};

void overhead_charge(struct overhead_budget *overhead, double now, double seconds);

/* How long until more work may start; 0 if it may now. */
double overhead_delay(struct overhead_budget *overhead, double now);
