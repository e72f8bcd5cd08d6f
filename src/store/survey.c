#include "store/survey.h"

#include "store/private.h"
#include "store/row.h"

void store_begin_survey(struct store *store)
{
    database_script(store->database, "BEGIN");
}

void store_end_survey(struct store *store)
{
    sqlite3_exec(store->database->handle, "ROLLBACK", NULL, NULL, NULL);
}

bool store_survey_rows(struct store *store, int64_t revision,
                       void (*visit)(const struct measurement *row, struct debut debut,
                                     void *context),
                       void *context, struct error *error)
{
    sqlite3_stmt *query =
        database_query(store->database,
                       "SELECT " ROW_WHOLE
                       ", f.run_id, (julianday(f.measured_at) - 2440587.5) * 86400" FROM_CURRENT
                       " CROSS JOIN kt_measurement AS f ON f.id = c.first_id"
                       " WHERE c.revision_id = ? ORDER BY c.first_id",
                       WITH(SQL_INTEGER(revision)));
    struct measurement row;
    while (row_next(store->database, query, &row)) {
        int last = sqlite3_column_count(query) - 1;
        struct debut debut = {sqlite3_column_int64(query, last - 1),
                              sqlite3_column_double(query, last)};
        visit(&row, debut, context);
        measurement_release(&row);
    }
    return database_check(store->database, error);
}
