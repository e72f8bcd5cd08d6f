#include "api/online/ledger.h"

#include <math.h>

/* An application that has been idle is not made to pay for all of that time at once. */
static const double SAVED_SECONDS = 1;

static void update(struct ledger *ledger, double now, double charge)
{
    double earned = ledger->share * (now - ledger->updated_at);
    ledger->credit = fmin(ledger->credit + earned - charge, ledger->share * SAVED_SECONDS);
    ledger->updated_at = now;
}

void ledger_charge(struct ledger *ledger, double now, double seconds)
{
    update(ledger, now - seconds > ledger->updated_at ? now - seconds : ledger->updated_at, 0);
    update(ledger, now, seconds);
    ledger->spent += seconds;
}

double ledger_delay(struct ledger *ledger, double now)
{
    update(ledger, now, 0);
    return ledger->share >= 1 || ledger->credit >= 0 ? 0 : -ledger->credit / ledger->share;
}
