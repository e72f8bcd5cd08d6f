#include "store/ties.h"

#include <math.h>

#include "store/private.h"

double measurement_sustained_ms(const struct measurement *row)
{
    const json_t *time = json_object_get(row->observed, OBSERVED_SUSTAINED);
    return json_is_number(time) ? json_number_value(time) : NAN;
}

/* The rows of the revision ?1 that count and have a back-to-back time, with both of their costs. */
#define WITH_TIMED_TWICE                                                                           \
    "WITH twice AS (SELECT c.first_id, iif(r.maximize, -1, 1) * m.objective AS own,"               \
    " iif(r.maximize, -1, 1) * m.sustained_objective AS sustained FROM kt_revision AS r"           \
    " CROSS JOIN kt_measurement AS m INDEXED BY kt_measurement_sustained"                          \
    " CROSS JOIN kt_current AS c ON (c.revision_id, c.config_key, c.measurement_id)"               \
    " = (m.revision_id, m.config_key, m.id)"                                                       \
    " WHERE r.id = ?1 AND m.revision_id = ?1 AND m.sustained_objective IS NOT NULL"                \
    " AND c.cost IS NOT NULL)"

/* A near-tie's cost becomes its back-to-back cost, which is the lower one where time matters. */
void ties_settle(struct database *database, int64_t revision)
{
    static const char UNDO[] = WITH_TIMED_TWICE
        " UPDATE kt_current SET cost = own FROM twice"
        " WHERE revision_id = ?1 AND kt_current.first_id = twice.first_id RETURNING 1";
    static const char SETTLE[] = WITH_TIMED_TWICE
        ", best AS MATERIALIZED (SELECT cost AS least FROM kt_current"
        " WHERE revision_id = ?1 AND cost IS NOT NULL AND NOT excluded ORDER BY cost LIMIT 1)"
        " UPDATE kt_current SET cost = min(own, sustained) FROM twice, best"
        " WHERE revision_id = ?1 AND kt_current.first_id = twice.first_id"
        " AND own <= least + ?2 * abs(least)";
    if (database_run(database, UNDO, WITH(SQL_INTEGER(revision))))
        database_run(database, SETTLE, WITH(SQL_INTEGER(revision), SQL_REAL(NEAR_TIE_MARGIN)));
}
