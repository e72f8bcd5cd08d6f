/* Reading all that the views show, for a report on the whole database. */
#pragma once

#include "store/store.h"

/* Between these two, every read sees the database as it was at the first of them. */
void store_begin_survey(struct store *store);
void store_end_survey(struct store *store);

/* When a configuration was first measured. */
struct debut {
    int64_t run;
    double seconds; /* since 1970 */
};

/*
 * As store_visit_current(), but the rows have their metrics. store_leaders() goes by `cost`, the
 * least first. It is NAN for a row that has no rank.
 */
bool store_survey_rows(struct store *store, int64_t revision,
                       void (*visit)(const struct measurement *row, struct debut debut, double cost,
                                     void *context),
                       void *context, struct error *error);
