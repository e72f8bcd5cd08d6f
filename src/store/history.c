#include "store/history.h"

#include "store/private.h"

bool store_read_use(struct arena *arena, struct store *store, int64_t revision,
                    struct revision_use *use, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT coalesce(max(r.tuned_at, run.started_at), r.tuned_at, run.started_at),"
        " coalesce(run.command, ''), (SELECT scoring FROM kt_revision WHERE id = ?1)"
        " FROM kt_revision_row AS r LEFT JOIN kt_run AS run ON run.id = r.run_id WHERE r.id = ?1"
        " AND EXISTS (SELECT 1 FROM kt_measurement WHERE revision_id = ?1 AND NOT retracted)",
        WITH(SQL_INTEGER(revision)));
    *use = (struct revision_use){0};
    while (database_next(store->database, query))
        *use = (struct revision_use){column_text_in(arena, query, 0),
                                     column_text_in(arena, query, 1), column_hash(query, 2)};
    return database_check(store->database, error);
}

bool store_visit_history(struct store *store, int64_t revision,
                         void (*visit)(const struct measurement *row,
                                       const struct occasion *occasion, void *context),
                         void *context, struct error *error)
{
    /* The constants stand for the rest of ROW_WHOLE. */
    sqlite3_stmt *query = database_query(
        store->database,
        "SELECT " ROW_BRIEF ", NULL, NULL, 0, m.run_id, m.measured_at, m.device_uuid,"
        " c.measurement_id IS m.id"
        " FROM kt_measurement AS m LEFT JOIN kt_current AS c USING (revision_id, config_key)"
        " WHERE m.revision_id = ? AND NOT m.retracted ORDER BY m.run_id, m.serial",
        WITH(SQL_INTEGER(revision)));
    struct measurement row;
    while (row_next(store->database, query, &row)) {
        int first = sqlite3_column_count(query) - 4;
        struct occasion occasion = {
            sqlite3_column_int64(query, first), column_text(query, first + 1),
            hash_of_text(column_text(query, first + 2)), sqlite3_column_int(query, first + 3)};
        visit(&row, &occasion, context);
        measurement_release(&row);
    }
    return database_check(store->database, error);
}

/* A round's row for the present sources is stored just before that for the restored ones. */
bool store_find_rounds(struct arena *arena, struct store *store, const int64_t revisions[2],
                       int64_t **rows, size_t *round_count, struct error *error)
{
    sqlite3_stmt *query = database_query(
        store->database,
        "WITH checked AS (SELECT id, revision_id, run_id, status, lag(id) OVER turn AS former,"
        " lag(revision_id) OVER turn AS former_revision, lag(status) OVER turn AS former_status"
        " FROM kt_measurement WHERE revision_id IN (?1, ?2) AND phase = 'check' AND NOT retracted"
        " WINDOW turn AS (PARTITION BY run_id ORDER BY serial))"
        " SELECT iif(revision_id = ?1, c.id, former), iif(revision_id = ?1, former, c.id), run_id"
        " FROM checked AS c JOIN kt_build AS b USING (revision_id, run_id)"
        " JOIN kt_run AS run ON run.id = run_id WHERE b.spec_route IS NULL"
        " AND former_revision != revision_id AND status = 'ok' AND former_status = 'ok'"
        " ORDER BY run.started_at DESC, run_id, c.id",
        WITH(SQL_INTEGER(revisions[0]), SQL_INTEGER(revisions[1])));
    size_t count = 0;
    *rows = NULL;
    for (int64_t run = 0; database_next(store->database, query);) {
        run = count ? run : sqlite3_column_int64(query, 2);
        for (int k = 0; k < 2 && sqlite3_column_int64(query, 2) == run; k++)
            ARENA_PUSH(arena, *rows, count, sqlite3_column_int64(query, k));
    }
    *round_count = count / 2;
    return database_check(store->database, error);
}
