/* What was measured under a revision's name for other problems, devices and revisions. */
#include "store/catalog.h"
#include "store/encode.h"
#include "store/private.h"

enum { BEST_SHARE = 32 }; /* one row in so many goes to the best */

bool store_relatives(struct store *store, const struct store_revision *present, size_t limit,
                     struct relative *relatives, size_t *count, struct error *error)
{
    struct hash problem = encode_identity(present->problem);
    struct device_shape shape = device_info_shape(present->device_info);
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT r.id, t.problem_key = ?3 AS same_problem,"
        " t.backend = coalesce(?4, '') AND t.device = coalesce(?5, '')"
        " AND t.shape = ?9 AS same_device,"
        " r.objective = ?6 AND r.maximize = ?7 AS same_objective"
        /* Of other problems only the latest are looked at, or each problem would read all. */
        " FROM (SELECT x.id FROM kt_name AS n CROSS JOIN kt_target AS t ON t.name_id = n.id"
        " CROSS JOIN kt_revision AS x ON x.target_id = t.id"
        " WHERE n.name = ?1 AND t.problem_key = ?3"
        " UNION SELECT * FROM (SELECT x.id FROM kt_revision AS x"
        " CROSS JOIN kt_target AS t ON t.id = x.target_id"
        " WHERE t.name_id = (SELECT id FROM kt_name WHERE name = ?1)"
        " ORDER BY x.id DESC LIMIT 100)) AS near"
        " CROSS JOIN kt_revision AS r USING (id) CROSS JOIN kt_target AS t ON t.id = r.target_id"
        " WHERE NOT (r.key = ?2 AND same_problem AND same_device)"
        " AND EXISTS (SELECT 1 FROM kt_current WHERE revision_id = r.id AND cost IS NOT NULL)"
        /* A short trial run tells little, and must not crowd out a thorough one. */
        " ORDER BY (SELECT count(*) FROM (SELECT 1 FROM kt_current WHERE revision_id = r.id"
        " LIMIT 20)) = 20 DESC, same_device DESC, same_problem DESC, r.id DESC LIMIT ?8",
        WITH(SQL_TEXT(present->name), SQL_HASH(present->key), SQL_HASH(problem),
             SQL_TEXT(present->backend), SQL_TEXT(present->device),
             SQL_TEXT(present->objective.text), SQL_INTEGER(present->objective.maximize),
             SQL_INTEGER(limit), SQL_TEXT(shape.text)));
    for (*count = 0; database_next(store->database, query); ++*count)
        relatives[*count] =
            (struct relative){sqlite3_column_int64(query, 0), sqlite3_column_int(query, 1),
                              sqlite3_column_int(query, 2), sqlite3_column_int(query, 3)};
    return database_check(store->database, error);
}

bool store_visit_relative(struct store *store, const struct relative *relative, size_t limit,
                          void (*visit)(const struct config *config, double cost, void *context),
                          void *context, struct error *error)
{
    /* Keys are hashes, so their order is as good as random. */
    sqlite3_stmt *query = database_query(
        store->database,
        "WITH best AS (SELECT first_id FROM kt_current WHERE revision_id = ?1"
        " AND cost IS NOT NULL ORDER BY cost, first_id LIMIT ?2),"
        " some AS (SELECT first_id FROM kt_current WHERE revision_id = ?1"
        " ORDER BY config_key LIMIT ?3)"
        " SELECT m.config, iif(?4, c.cost, m.time_ms)"
        " FROM (SELECT * FROM best UNION SELECT * FROM some) AS chosen"
        " CROSS JOIN kt_current AS c ON c.revision_id = ?1 AND c.first_id = chosen.first_id"
        " CROSS JOIN kt_measurement AS m ON m.id = c.measurement_id",
        WITH(SQL_INTEGER(relative->revision), SQL_INTEGER(limit / BEST_SHARE),
             SQL_INTEGER(limit - limit / BEST_SHARE), SQL_INTEGER(relative->same_objective)));
    while (database_next(store->database, query)) {
        struct config *config = row_config(store->database, query, 0);
        visit(config, column_real(query, 1), context);
        config_release(config);
    }
    return database_check(store->database, error);
}
