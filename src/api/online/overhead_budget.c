#include "api/online/overhead_budget.h"

#include <math.h>

/* An application that has been idle is not made to pay for all of that time at once. */
static const double SAVED_SECONDS = 1;

static void update(struct overhead_budget *overhead, double now, double charge)
{
    double earned = overhead->share * (now - overhead->updated_at);
    overhead->credit = fmin(overhead->credit + earned - charge, overhead->share * SAVED_SECONDS);
    overhead->updated_at = now;
}

void overhead_charge(struct overhead_budget *overhead, double now, double seconds)
{
    update(overhead, now - seconds > overhead->updated_at ? now - seconds : overhead->updated_at,
           0);
    update(overhead, now, seconds);
    overhead->spent += seconds;
}

double overhead_delay(struct overhead_budget *overhead, double now)
{
    update(overhead, now, 0);
    return overhead->share >= 1 || overhead->credit >= 0 ? 0 : -overhead->credit / overhead->share;
}
