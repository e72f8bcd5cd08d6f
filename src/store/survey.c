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

bool store_survey_revisions(struct store *store, const char *name, const char *backend,
                            const char *device, int64_t **revisions, size_t *count,
                            struct error *error)
{
    *revisions = NULL;
    *count = 0;
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT t.shown_revision_id FROM kt_target AS t JOIN kt_name AS n ON n.id = t.name_id"
        " WHERE t.shown_revision_id IS NOT NULL AND (?1 IS NULL OR n.name = ?1)"
        " AND (?2 IS NULL OR t.backend = ?2 COLLATE NOCASE)"
        " AND (?3 IS NULL OR instr(lower(t.device), lower(?3)))"
        " ORDER BY n.name, t.backend, t.device, t.id",
        WITH(SQL_TEXT(name), SQL_TEXT(backend), SQL_TEXT(device)));
    while (database_next(store->database, query))
        ARRAY_PUSH(*revisions, *count, sqlite3_column_int64(query, 0));
    return database_check(store->database, error);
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
