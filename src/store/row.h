/* Between a row of kt_measurement, called m, and a `struct measurement`. */
#pragma once

#include "store/database.h"
#include "store/measurement.h"

#define ROW_BRIEF                                                                                  \
    "m.id, m.phase, m.status, m.config, m.message, m.compile_ms, m.time_ms, m.objective, "         \
    "m.costs, m.decisive < 0"
#define ROW_OBSERVED ROW_BRIEF ", m.observed"
#define ROW_WHOLE ROW_OBSERVED ", m.metrics"

/* The rows that count for the revision ?1, from kt_current as c; and those of them that failed. */
#define OF_REVISION                                                                                \
    " FROM kt_current AS c CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id"              \
    " WHERE c.revision_id = ?1"
#define FAILURES OF_REVISION " AND c.cost IS NULL AND m.status != 'ok'"

extern const char *const PHASE_NAMES[PHASE_CHECK + 1]; /* as databases hold them */

/* Steps a query that selects one of the lists above. If true, release the measurement. */
bool row_next(struct database *database, sqlite3_stmt *query, struct measurement *measurement);

/* What is stored for each of these: a failure has no objective, whatever it was given. */
json_t *row_metrics(const struct measurement *measurement);
double row_objective(const struct measurement *measurement);
json_t *row_costs(const struct measurement *measurement);

struct config *row_config(struct database *database, sqlite3_stmt *query, int column);
