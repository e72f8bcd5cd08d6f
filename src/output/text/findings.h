/* All that a summary says about a revision, before it is put into text or JSON. */
#pragma once

#include "base/stats.h"
#include "output/text/causes.h"

struct findings {
    json_t *revision; /* from store_describe() */
    size_t counts[STATUS_COUNT], total;
    struct measurement *leaders, *front;
    size_t leader_count, front_count;
    struct measurement baseline; /* its id is 0 if it was not measured */
    struct causes causes;
};

/* `filter` is for the leaders, and `baseline` a configuration. Each may be NULL. */
bool findings_read(struct store *store, int64_t revision, const struct row_filter *filter,
                   const struct config *baseline, struct findings *findings, struct error *error);
void findings_release(struct findings *findings);

const char *findings_objective(const struct findings *findings);

/* Whether the measurements cannot tell a row from the winner. False of the winner itself. */
bool findings_is_tie(const struct findings *findings, const struct measurement *row);

/* The baseline's time over the winner's; NAN if either is missing. */
double findings_speed_up(const struct findings *findings);

/* False if the row has too few samples for a 95% interval, which is then just its time. */
bool findings_interval(const struct measurement *row, struct estimate *interval);

size_t findings_throttled_samples(const struct measurement *row);
